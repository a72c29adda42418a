package io.keystay.kafka.gate;

import static org.apache.kafka.clients.consumer.ConsumerConfig.CLIENT_ID_CONFIG;
import static org.apache.kafka.clients.consumer.ConsumerConfig.GROUP_ID_CONFIG;
import static org.apache.kafka.clients.consumer.ConsumerConfig.GROUP_PROTOCOL_CONFIG;
import static org.apache.kafka.clients.consumer.ConsumerConfig.GROUP_REMOTE_ASSIGNOR_CONFIG;
import static org.apache.kafka.clients.consumer.ConsumerConfig.ISOLATION_LEVEL_CONFIG;
import static org.apache.kafka.clients.consumer.ConsumerConfig.KEY_DESERIALIZER_CLASS_CONFIG;
import static org.apache.kafka.clients.consumer.ConsumerConfig.PARTITION_ASSIGNMENT_STRATEGY_CONFIG;
import static org.apache.kafka.common.config.ConfigDef.Importance.HIGH;
import static org.apache.kafka.common.config.ConfigDef.Importance.MEDIUM;

import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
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

  /** Ends the client id of every gated consumer, which is how a growth knows that it has a gate. */
  public static final String CLIENT_ID_SUFFIX = ".keystay-gate";

  private static final String ON_MISPLACED_DOC =
      "Whether a record that a late producer misplaced fails the poll, or is only logged.";

  private static final ConfigDef DEFINITION =
      new ConfigDef()
          .define(
              ON_MISPLACED_CONFIG,
              ConfigDef.Type.STRING,
              "fail",
              ValidString.in("fail", "warn"),
              MEDIUM,
              ON_MISPLACED_DOC)
          .define(GROUP_ID_CONFIG, ConfigDef.Type.STRING, "", HIGH, "As in Kafka.")
          .define(CLIENT_ID_CONFIG, ConfigDef.Type.STRING, "", HIGH, "As in Kafka.")
          .define(GROUP_PROTOCOL_CONFIG, ConfigDef.Type.STRING, "classic", HIGH, "As in Kafka.")
          .define(
              ISOLATION_LEVEL_CONFIG,
              ConfigDef.Type.STRING,
              ConsumerConfig.DEFAULT_ISOLATION_LEVEL,
              HIGH,
              "As in Kafka.")
          .define(KEY_DESERIALIZER_CLASS_CONFIG, ConfigDef.Type.CLASS, null, HIGH, "As in Kafka.");

  private static final AtomicInteger CONSUMERS = new AtomicInteger();

  private final AbstractConfig parsed;
  private final Map<String, Object> consumerConfig = new HashMap<>();

  GateConfig(Map<?, ?> settings) {
    parsed = new AbstractConfig(DEFINITION, settings, false);
    if (parsed.getString(GROUP_ID_CONFIG) == null || group().isEmpty()) {
      throw new ConfigException(
          "A gated consumer needs a group.id, because the gate opens on its group's commits.");
    }
    settings.forEach((name, value) -> consumerConfig.put(name.toString(), value));
    consumerConfig.remove(ON_MISPLACED_CONFIG);
    consumerConfig.put(CLIENT_ID_CONFIG, clientId() + CLIENT_ID_SUFFIX);
    // The default, the range assignor, would deal the old partitions out afresh.
    if (isClassic()) {
      consumerConfig.putIfAbsent(
          PARTITION_ASSIGNMENT_STRATEGY_CONFIG, CooperativeStickyAssignor.class.getName());
    } else {
      consumerConfig.putIfAbsent(GROUP_REMOTE_ASSIGNOR_CONFIG, "uniform");
    }
  }

  /** Takes the defaults of the properties too, as Kafka's consumer does. */
  static GateConfig of(Properties properties) {
    Map<Object, Object> settings = new HashMap<>();
    properties.stringPropertyNames().forEach(n -> settings.put(n, properties.getProperty(n)));
    settings.putAll(properties);
    return new GateConfig(settings);
  }

  private String clientId() {
    String given = parsed.getString(CLIENT_ID_CONFIG);
    return given == null || given.isEmpty()
        ? "consumer-" + group() + "-" + CONSUMERS.incrementAndGet()
        : given;
  }

  /** Returns the settings for Kafka's consumer. */
  Map<String, Object> consumerConfig() {
    return consumerConfig;
  }

  String group() {
    return parsed.getString(GROUP_ID_CONFIG);
  }

  boolean isClassic() {
    return "classic".equalsIgnoreCase(parsed.getString(GROUP_PROTOCOL_CONFIG));
  }

  /** Returns the setting that makes another consumer see the same records as this one. */
  Map<String, String> isolation() {
    return Map.of(ISOLATION_LEVEL_CONFIG, parsed.getString(ISOLATION_LEVEL_CONFIG));
  }

  String isolationLevel() {
    return parsed.getString(ISOLATION_LEVEL_CONFIG);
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
    deserializer.configure(
        parsed.originals(Map.of(CLIENT_ID_CONFIG, consumerConfig.get(CLIENT_ID_CONFIG))), true);
    return deserializer;
  }
}
