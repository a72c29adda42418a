package io.keystay.kafka.internal.producer;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.ConfigDef;

/**
 * Those of a producer's own settings that bear on a cutover.
 *
 * @param metadataAge how long the producer may go without refreshing its metadata
 * @param transactionalId empty if it has none
 */
record ProducerSettings(
    String clientId,
    Duration metadataAge,
    Duration deliveryTimeout,
    Duration maxBlock,
    String transactionalId,
    String acks) {
  /** Kafka's own back-off stretches any shorter age, and an endless one overflows nanoseconds. */
  private static final Duration MIN_AGE = Duration.ofSeconds(1);

  private static final Duration FOREVER = Duration.ofDays(3_650);

  static ProducerSettings of(Map<String, ?> settings) {
    Duration age = millis(settings, ProducerConfig.METADATA_MAX_AGE_CONFIG);
    return new ProducerSettings(
        Objects.toString(settings.get(ProducerConfig.CLIENT_ID_CONFIG), ""),
        Collections.max(List.of(age, MIN_AGE)),
        millis(settings, ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG),
        millis(settings, ProducerConfig.MAX_BLOCK_MS_CONFIG),
        Objects.toString(settings.get(ProducerConfig.TRANSACTIONAL_ID_CONFIG), "").strip(),
        Objects.toString(settings.get(ProducerConfig.ACKS_CONFIG), "all").strip());
  }

  /**
   * Returns whether a record is acknowledged before every replica has it, and so before a cut
   * would.
   */
  boolean isAcknowledgedEarly() {
    return acks.equals("1");
  }

  /** Returns whether the producer never learns that a record has landed, and so cannot drain. */
  boolean isUnacknowledged() {
    return acks.equals("0");
  }

  boolean isTransactional() {
    return !transactionalId.isEmpty();
  }

  private static Duration millis(Map<String, ?> settings, String name) {
    Object given = settings.get(name);
    Object value = given == null ? ProducerConfig.configDef().defaultValues().get(name) : given;
    long millis = (Long) ConfigDef.parseType(name, String.valueOf(value), ConfigDef.Type.LONG);
    return Duration.ofMillis(Math.min(millis, FOREVER.toMillis()));
  }
}
