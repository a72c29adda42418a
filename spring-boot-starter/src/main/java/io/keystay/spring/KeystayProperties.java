package io.keystay.spring;

import io.keystay.kafka.KeystayConfig;
import io.keystay.kafka.gate.GateConfig;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The properties under {@code keystay}. The clients' settings keep their dotted names, so that a
 * line from one of Keystay's messages can be pasted as it is.
 */
@ConfigurationProperties(prefix = "keystay", ignoreUnknownFields = false)
record KeystayProperties(
    @DefaultValue Producer producer,
    @DefaultValue Gate gate,
    @DefaultValue Streams streams,
    @DefaultValue Base base,
    @DefaultValue Bounded bounded,
    @DefaultValue Health health) {

  /**
   * Returns Keystay's settings for a client of any kind, which ignores those of the other kinds.
   * They are checked here, because Spring makes a producer only for its first record.
   */
  Map<String, Object> clientSettings() {
    Map<String, Object> settings = new HashMap<>();
    if (!base.partitions().isEmpty()) {
      settings.put(KeystayConfig.BASE_PARTITIONS_CONFIG, String.join(",", base.partitions()));
    }
    if (!bounded.topics().isEmpty()) {
      settings.put(KeystayConfig.BOUNDED_TOPICS_CONFIG, String.join(",", bounded.topics()));
    }
    if (bounded.load().factor() != null) {
      settings.put(KeystayConfig.LOAD_FACTOR_CONFIG, bounded.load().factor().toString());
    }
    settings.put(
        GateConfig.ON_MISPLACED_CONFIG, gate.on().misplaced().name().toLowerCase(Locale.ROOT));
    KeystayConfig.configDef().parse(settings);
    return settings;
  }

  /** Takes a switch out of one client's own settings, where it beats the application's. */
  static boolean takeSwitch(Map<?, ?> settings, String name, boolean otherwise) {
    Object given = ConfigDef.parseType(name, settings.remove(name), ConfigDef.Type.BOOLEAN);
    return given instanceof Boolean enabled ? enabled : otherwise;
  }

  /**
   * Producers.
   *
   * @param enabled Whether producer factories get Keystay's partitioner and interceptor.
   */
  record Producer(@DefaultValue("true") boolean enabled) {}

  /**
   * Listeners.
   *
   * @param enabled Whether listeners get the gate, and the sticky assignor unless they name one.
   */
  record Gate(@DefaultValue("true") boolean enabled, @DefaultValue On on) {
    /**
     * What the gate does on an event.
     *
     * @param misplaced Whether a record that is not in its key's partition stops the listener, or
     *     is only logged and counted.
     */
    record On(@DefaultValue("fail") Reaction misplaced) {}
  }

  enum Reaction {
    FAIL,
    WARN
  }

  /**
   * Kafka Streams.
   *
   * @param enabled Whether each StreamsBuilderFactoryBean runs its topology on KeystayStreams.
   */
  record Streams(@DefaultValue("true") boolean enabled) {}

  /**
   * Bases.
   *
   * @param partitions The bases of topics that have not been adopted, such as "orders:12,
   *     clicks-*:new, *:default". Never change a topic's base.
   */
  record Base(@DefaultValue List<String> partitions) {}

  /**
   * Bounded topics.
   *
   * @param topics The topics whose hot keys may spill to other partitions, and so lose their order.
   */
  record Bounded(@DefaultValue List<String> topics, @DefaultValue Load load) {
    /**
     * The bound.
     *
     * @param factor The most that a partition of a bounded topic may take, as a multiple of the
     *     mean. Above 1, and 1.25 unless set.
     */
    record Load(@Nullable Double factor) {}
  }

  /**
   * The health indicator.
   *
   * @param heldTooLong How long a gate may hold a partition before the health details show it.
   */
  record Health(@DefaultValue("15m") Duration heldTooLong) {}
}
