package io.keystay.kafka.streams;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.streams.processor.StreamPartitioner;
import org.jspecify.annotations.Nullable;

/** Places a record by some bytes of its key. Thread-safe. */
final class KeyPartitioner<K, V> implements StreamPartitioner<K, V> {
  /** Returns the bytes that place a key. */
  interface KeyBytes<K> {
    byte @Nullable [] of(String topic, Headers headers, K key);
  }

  private record Size(Base base, int partitions) {}

  private final KeyBytes<K> keyBytes;
  private final Function<String, Base> bases;
  private final int activeCount;
  private final Map<Size, Placement> placements = new ConcurrentHashMap<>();

  KeyPartitioner(KeyBytes<K> keyBytes, Function<String, Base> bases) {
    this(keyBytes, bases, Integer.MAX_VALUE);
  }

  /** Uses no more than the first so many partitions. */
  KeyPartitioner(KeyBytes<K> keyBytes, Function<String, Base> bases, int activeCount) {
    this.activeCount = activeCount;
    this.keyBytes = keyBytes;
    this.bases = bases;
  }

  Base baseOf(String topic) {
    return bases.apply(topic);
  }

  @Override
  public Optional<Set<Integer>> partitions(
      String topic, @Nullable K key, @Nullable V value, Headers headers, int partitions) {
    byte[] bytes = key == null ? null : keyBytes.of(topic, headers, key);
    if (bytes == null) {
      return Optional.empty();
    }
    Placement placement =
        placements.computeIfAbsent(
            new Size(baseOf(topic), Math.min(partitions, activeCount)),
            size -> Placement.of(size.base(), size.partitions()));
    return Optional.of(Set.of(placement.partitionOf(bytes)));
  }

  @Override
  @SuppressWarnings("removal") // Still abstract, and the only form before Kafka 4.4.
  public Optional<Set<Integer>> partitions(
      String topic, @Nullable K key, @Nullable V value, int partitions) {
    return partitions(topic, key, value, new RecordHeaders(), partitions);
  }
}
