package io.keystay.kafka.streams.internal.twophase;

import io.keystay.ring.BoundedLoad;
import io.keystay.ring.SlotRing;
import io.keystay.ring.internal.Hashes;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.streams.processor.StreamPartitioner;

/**
 * Writes the first repartition topic of a {@code TwoPhase} with bounded load. It is bound to that
 * one topic in code, so no setting can make another spill. All threads of an instance share it.
 */
final class SpillingPartitioner<K, V> implements StreamPartitioner<K, V> {
  private final Serializer<K> keys;
  private final double loadFactor;
  private final Map<Integer, BoundedLoad> byPartitionCount = new ConcurrentHashMap<>();

  SpillingPartitioner(Serializer<K> keys, double loadFactor) {
    this.keys = keys;
    this.loadFactor = loadFactor;
  }

  @Override
  public Optional<Set<Integer>> partitions(
      String topic, K key, V value, Headers headers, int partitions) {
    return route(keys.serialize(topic, headers, key), partitions);
  }

  @Override
  @SuppressWarnings("removal") // Still abstract, and the only form before Kafka 4.4.
  public Optional<Set<Integer>> partitions(String topic, K key, V value, int partitions) {
    return route(keys.serialize(topic, key), partitions);
  }

  private Optional<Set<Integer>> route(byte[] key, int partitions) {
    BoundedLoad load = byPartitionCount.get(partitions);
    if (load == null) {
      load =
          byPartitionCount.computeIfAbsent(
              partitions, count -> BoundedLoad.over(SlotRing.of(count), loadFactor));
    }
    // Without the mix, an instance that reads one partition placed by Keystay would find the same
    // home for all its keys, and spill most of them.
    return Optional.of(Set.of(load.route(Hashes.mix(Hashes.of(key)))));
  }
}
