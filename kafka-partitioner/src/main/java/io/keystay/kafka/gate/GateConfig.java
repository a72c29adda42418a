package io.keystay.kafka.gate;

import static org.apache.kafka.clients.consumer.ConsumerConfig.AUTO_OFFSET_RESET_CONFIG;
import static org.apache.kafka.clients.consumer.ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG;
import static org.apache.kafka.clients.consumer.ConsumerConfig.GROUP_ID_CONFIG;
import static org.apache.kafka.clients.consumer.ConsumerConfig.GROUP_PROTOCOL_CONFIG;
import static org.apache.kafka.clients.consumer.ConsumerConfig.ISOLATION_LEVEL_CONFIG;
import static org.apache.kafka.clients.consumer.ConsumerConfig.KEY_DESERIALIZER_CLASS_CONFIG;
import static org.apache.kafka.clients.consumer.ConsumerConfig.PARTITION_ASSIGNMENT_STRATEGY_CONFIG;
import static org.apache.kafka.common.config.ConfigDef.Importance.MEDIUM;

import io.keystay.kafka.KeystayConfig;
import io.keystay.kafka.internal.client.CutProbe;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.ValidString;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.serialization.Deserializer;

/** The settings of a {@link GatedConsumer}: Kafka's own, and one more. */
public final class GateConfig {
  /**
   * What a poll does about a misplaced record: {@code fail}, the default, throws a {@link
   * MisplacedRecordException}, and {@code warn} logs it.
   */
  public static final String ON_MISPLACED_CONFIG = "keystay.gate.on.misplaced";

  private static final String ON_MISPLACED_DOC =
      "Whether a record that a late producer misplaced fails the poll, or is only logged.";

  private static final Pattern KEYSTAY_SETTING =
      Pattern.compile("keystay\\.(?!internal\\.).*", Pattern.CASE_INSENSITIVE);

  /**
   * A group runs the first assignor that all its members list. So it stays on range while a member
   * has Kafka's default, and on cooperative-sticky while one has only that.
   */
  private static final List<Class<?>> ASSIGNORS =
      List.of(KeystayAssignor.class, RangeAssignor.class, CooperativeStickyAssignor.class);

  private static final ConfigDef DEFINITION = definition();

  private final Map<String, Object> settings = new HashMap<>();
  private final AbstractConfig parsed;

  /** Takes the settings of a consumer that someone else made. */
  GateConfig(Map<?, ?> given) {
    given.forEach((name, value) -> settings.put(name.toString(), value));
    settings.keySet().forEach(GateConfig::refuseIfMisspelt);
    parsed = new AbstractConfig(DEFINITION, settings, false);
    settings.remove(ON_MISPLACED_CONFIG);
  }

  /** Takes the defaults of the properties too, as Kafka's consumer does. */
  static GateConfig of(Properties properties) {
    Map<Object, Object> settings = new HashMap<>();
    properties.stringPropertyNames().forEach(n -> settings.put(n, properties.getProperty(n)));
    settings.putAll(properties);
    return of(settings);
  }

  /** Takes the settings of a consumer that is yet to be made, where Kafka's defaults hold. */
  static GateConfig of(Map<?, ?> given) {
    Map<Object, Object> settings = new HashMap<>(given);
    settings.putIfAbsent(ENABLE_AUTO_COMMIT_CONFIG, true);
    return new GateConfig(settings);
  }

  private static ConfigDef definition() {
    var definition =
        new ConfigDef()
            .define(
                ON_MISPLACED_CONFIG,
                ConfigDef.Type.STRING,
                "fail",
                ValidString.in("fail", "warn"),
                MEDIUM,
                ON_MISPLACED_DOC)
            .define(KeystayConfig.BOUNDED_TOPICS_CONFIG, ConfigDef.Type.LIST, "", MEDIUM, "")
            .define(KEY_DESERIALIZER_CLASS_CONFIG, ConfigDef.Type.CLASS, null, MEDIUM, "");
    Map<String, ConfigDef.ConfigKey> kafkas = ConsumerConfig.configDef().configKeys();
    List.of(
            GROUP_ID_CONFIG,
            GROUP_PROTOCOL_CONFIG,
            ISOLATION_LEVEL_CONFIG,
            ENABLE_AUTO_COMMIT_CONFIG,
            AUTO_OFFSET_RESET_CONFIG)
        .forEach(name -> definition.define(kafkas.get(name)));
    return definition;
  }

  /** The partitioner's settings pass, since a service may give one set to all its clients. */
  private static void refuseIfMisspelt(String name) {
    if (KEYSTAY_SETTING.matcher(name).matches()
        && !name.equals(ON_MISPLACED_CONFIG)
        && !KeystayConfig.configDef().names().contains(name)) {
      throw new ConfigException(
          "There is no setting " + name + ". The gate has only " + ON_MISPLACED_CONFIG + ".");
    }
  }

  static ConfigException noGroup() {
    return new ConfigException(
        "A gated consumer needs a group.id, because the gate opens on its group's commits.");
  }

  /** Returns the settings of the consumer inside a {@link GatedConsumer}. */
  Map<String, Object> forNewConsumer() {
    String group = parsed.getString(GROUP_ID_CONFIG);
    if (group == null || group.isEmpty()) {
      throw noGroup();
    }
    Map<String, Object> all = new HashMap<>(settings);
    if (isClassic()) {
      all.putIfAbsent(PARTITION_ASSIGNMENT_STRATEGY_CONFIG, ASSIGNORS);
    }
    return all;
  }

  /** Returns the settings from which the gate's own clients take how to connect. */
  Map<String, Object> forConnecting() {
    return settings;
  }

  boolean isClassic() {
    return "classic".equalsIgnoreCase(parsed.getString(GROUP_PROTOCOL_CONFIG));
  }

  /**
   * Kafka's default is to auto-commit, but frameworks turn that off behind the user's back. So only
   * a setting that says so counts.
   */
  boolean autoCommits() {
    return settings.containsKey(ENABLE_AUTO_COMMIT_CONFIG)
        && parsed.getBoolean(ENABLE_AUTO_COMMIT_CONFIG);
  }

  /** Returns whether the application wants an exception if its position has expired. */
  boolean refusesResets() {
    return "none".equalsIgnoreCase(parsed.getString(AUTO_OFFSET_RESET_CONFIG));
  }

  String isolation() {
    return parsed.getString(ISOLATION_LEVEL_CONFIG);
  }

  /** A producer with the partitioner alone leaves no stamp that would explain its spills. */
  boolean isBounded(String topic) {
    return parsed.getList(KeystayConfig.BOUNDED_TOPICS_CONFIG).contains(topic);
  }

  boolean skipsMoveTombstones() {
    return settings.containsKey(CutProbe.SKIPS_MOVE_TOMBSTONES_CONFIG);
  }

  boolean failsOnMisplaced() {
    return parsed.getString(ON_MISPLACED_CONFIG).equals("fail");
  }

  @SuppressWarnings("unchecked") // As in Kafka, nothing checks the type of a class named in text.
  <K> Deserializer<K> newKeyDeserializer() {
    Deserializer<K> deserializer =
        parsed.getConfiguredInstance(KEY_DESERIALIZER_CLASS_CONFIG, Deserializer.class);
    if (deserializer == null) {
      throw new ConfigException(KEY_DESERIALIZER_CLASS_CONFIG, null, "must be non-null.");
    }
    deserializer.configure(parsed.originals(), true);
    return deserializer;
  }
}
