package io.keystay.kafka.streams.internal.compat;

import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.streams.processor.StreamPartitioner;
import org.jspecify.annotations.Nullable;

/**
 * Stands where Keystay has replaced a sink's partitioner, and remembers the original. An
 * application may start a second instance from the same topology, which must be read as it was
 * built.
 *
 * @param replacement null to leave the choice to the producer
 */
record ReplacedPartitioner(Object original, @Nullable StreamPartitioner<Object, Object> replacement)
    implements StreamPartitioner<Object, Object> {
  @Override
  public Optional<Set<Integer>> partitions(
      String topic, Object key, Object value, Headers headers, int partitions) {
    return replacement == null
        ? Optional.empty()
        : replacement.partitions(topic, key, value, headers, partitions);
  }

  @Override
  @SuppressWarnings("removal") // Still abstract, and the only form before Kafka 4.4.
  public Optional<Set<Integer>> partitions(String topic, Object key, Object value, int partitions) {
    return replacement == null
        ? Optional.empty()
        : replacement.partitions(topic, key, value, partitions);
  }
}
