package io.keystay.kafka;

import io.keystay.ring.BoundedLoad;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/** The settings of {@link KeystayPartitioner}, which go among the producer's own. */
public final class KeystayConfig {
  /** <code>keystay.base.partitions</code> */
  public static final String BASE_PARTITIONS_CONFIG = "keystay.base.partitions";

  private static final String BASE_PARTITIONS_DOC =
      "For each topic, `new` if it has never held data, its partition count when Keystay was"
          + " switched on, or `default` to leave it on Kafka's placement: `orders:12, clicks-*:new,"
          + " *:default`. A name beats a prefix and a longer prefix beats a shorter. A base with no"
          + " name covers every topic. Never change a topic's base.";

  /** <code>keystay.bounded.topics</code> */
  public static final String BOUNDED_TOPICS_CONFIG = "keystay.bounded.topics";

  private static final String BOUNDED_TOPICS_DOC =
      "The topics whose hot keys may spill to other partitions. Full names only, because a key that"
          + " spills loses its order.";

  /** <code>keystay.bounded.load.factor</code> */
  public static final String LOAD_FACTOR_CONFIG = "keystay.bounded.load.factor";

  private static final String LOAD_FACTOR_DOC =
      "The most that a partition of a bounded topic may take, as a multiple of the mean. Above 1.";

  private static final Pattern TOPIC_NAME = Pattern.compile("[a-zA-Z0-9._-]+");
  private static final Pattern STREAMS_TOPIC = Pattern.compile(".*-(repartition|changelog)");

  /** Leaves out the settings of Keystay's other parts, which a service may give to all clients. */
  private static final Pattern OUR_SETTINGS =
      Pattern.compile("keystay\\.(?!(gate|internal)\\.).*", Pattern.CASE_INSENSITIVE);

  private final boolean coordinated;
  private final Optional<Bases> bases;
  private final Set<String> boundedTopics;
  private final double loadFactor;
  private final boolean ignoreKeys;
  private final int batchSize;
  private final String clientId;

  KeystayConfig(Map<String, ?> settings) {
    refuseMisspelt(settings.keySet());
    coordinated = namesInterceptor(settings.get(ProducerConfig.INTERCEPTOR_CLASSES_CONFIG));
    Object setting = settings.get(BASE_PARTITIONS_CONFIG);
    bases = coordinated && setting == null ? Optional.empty() : Optional.of(Bases.parse(setting));

    ConfigDef definition = configDef();
    Map<String, ConfigDef.ConfigKey> producer = ProducerConfig.configDef().configKeys();
    definition.define(producer.get(ProducerConfig.PARTITIONER_IGNORE_KEYS_CONFIG));
    definition.define(producer.get(ProducerConfig.BATCH_SIZE_CONFIG));
    definition.define(producer.get(ProducerConfig.CLIENT_ID_CONFIG));

    // Reading each setting from the producer's own map also tells it that the setting is in use.
    Map<String, Object> given = new HashMap<>();
    definition.names().stream()
        .filter(settings::containsKey)
        .forEach(name -> given.put(name, settings.get(name)));
    given.remove(BASE_PARTITIONS_CONFIG);

    var config = new AbstractConfig(definition, given, /* doLog= */ false);
    boundedTopics = Set.copyOf(config.getList(BOUNDED_TOPICS_CONFIG));
    loadFactor = config.getDouble(LOAD_FACTOR_CONFIG);
    ignoreKeys = config.getBoolean(ProducerConfig.PARTITIONER_IGNORE_KEYS_CONFIG);
    batchSize = config.getInt(ProducerConfig.BATCH_SIZE_CONFIG);
    clientId = Objects.toString(config.getString(ProducerConfig.CLIENT_ID_CONFIG), "");
    if (!coordinated) {
      boundedTopics.forEach(bases()::require);
    }
  }

  /** Returns a new definition of Keystay's settings, for tools that validate or document them. */
  public static ConfigDef configDef() {
    return new ConfigDef()
        .define(
            BASE_PARTITIONS_CONFIG,
            ConfigDef.Type.LIST,
            null,
            (name, value) -> Optional.ofNullable(value).ifPresent(Bases::parse),
            Importance.HIGH,
            BASE_PARTITIONS_DOC)
        .define(
            BOUNDED_TOPICS_CONFIG,
            ConfigDef.Type.LIST,
            "",
            KeystayConfig::checkBoundedTopics,
            Importance.MEDIUM,
            BOUNDED_TOPICS_DOC)
        .define(
            LOAD_FACTOR_CONFIG,
            ConfigDef.Type.DOUBLE,
            BoundedLoad.DEFAULT_FACTOR,
            KeystayConfig::checkLoadFactor,
            Importance.LOW,
            LOAD_FACTOR_DOC);
  }

  boolean isCoordinated() {
    return coordinated;
  }

  /** Returns the setting of a producer that is not coordinated, and so must have it. */
  Bases bases() {
    return bases.orElseThrow();
  }

  Optional<Bases> givenBases() {
    return bases;
  }

  boolean isBounded(String topic) {
    return boundedTopics.contains(topic);
  }

  double loadFactor() {
    return loadFactor;
  }

  boolean ignoreKeys() {
    return ignoreKeys;
  }

  int batchSize() {
    return batchSize;
  }

  String clientId() {
    return clientId;
  }

  private static boolean namesInterceptor(@Nullable Object setting) {
    Object classes =
        ConfigDef.parseType(
            ProducerConfig.INTERCEPTOR_CLASSES_CONFIG, setting, ConfigDef.Type.LIST);
    return classes instanceof List<?> list
        && (list.contains(KeystayInterceptor.class)
            || list.contains(KeystayInterceptor.class.getName()));
  }

  private static void refuseMisspelt(Set<String> names) {
    Set<String> known = configDef().names();
    for (String name : names) {
      if (OUR_SETTINGS.matcher(name).matches() && !known.contains(name)) {
        throw new ConfigException(
            "There is no setting " + name + ". The partitioner's are " + known);
      }
    }
  }

  private static void checkBoundedTopics(String name, @Nullable Object value) {
    if (!(value instanceof List<?> topics)) {
      throw new ConfigException(name, value, "Expected a list of topics");
    }
    for (Object entry : topics) {
      if (!(entry instanceof String topic) || !TOPIC_NAME.matcher(topic).matches()) {
        throw new ConfigException(
            name, entry, "Name each topic in full: a key that spills loses its order");
      }
      if (STREAMS_TOPIC.matcher(topic).matches()) {
        throw new ConfigException(
            name,
            entry,
            "Kafka Streams needs each key of this topic in one partition. Aggregate hot keys in two phases instead");
      }
    }
  }

  private static void checkLoadFactor(String name, @Nullable Object value) {
    try {
      BoundedLoad.checkFactor(value instanceof Double factor ? factor : Double.NaN);
    } catch (IllegalArgumentException e) {
      throw new ConfigException(name, value, e.getMessage());
    }
  }
}
