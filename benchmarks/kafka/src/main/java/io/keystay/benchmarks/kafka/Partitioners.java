package io.keystay.benchmarks.kafka;

import io.keystay.kafka.KeystayConfig;
import io.keystay.kafka.KeystayPartitioner;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerConfig;

/** The producer settings that the comparisons choose between. */
final class Partitioners {
  private Partitioners() {}

  static Map<String, Object> stock() {
    return Map.of();
  }

  /** Returns the settings for new topics, of which those named are bounded. */
  static Map<String, Object> keystay(String... boundedTopics) {
    return Map.of(
        ProducerConfig.PARTITIONER_CLASS_CONFIG,
        KeystayPartitioner.class,
        KeystayConfig.BASE_PARTITIONS_CONFIG,
        "new",
        KeystayConfig.BOUNDED_TOPICS_CONFIG,
        String.join(",", boundedTopics));
  }
}
