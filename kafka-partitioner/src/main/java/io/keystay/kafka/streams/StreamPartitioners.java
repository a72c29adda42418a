package io.keystay.kafka.streams;

import io.keystay.kafka.Base;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.streams.kstream.TableJoined;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.processor.StreamPartitioner;

/**
 * Keystay's placement for the parts of Kafka Streams that bypass the producer's partitioner. All
 * are thread-safe.
 *
 * <p>{@link KeystayStreams#create} covers those parts by itself. These serve an application that
 * builds its own {@code KafkaStreams}, and a sink whose base differs from the configured one.
 */
public final class StreamPartitioners {
  private StreamPartitioners() {}

  /** Places a record by its key, for a sink or for {@code KafkaStreams.queryMetadataForKey}. */
  public static <K, V> StreamPartitioner<K, V> byKey(Serializer<K> keys, Base base) {
    return new KeyPartitioner<>(keys::serialize, topic -> base);
  }

  /** Places all windows of a key at that key's home, for a sink of windowed results. */
  public static <K, V> StreamPartitioner<Windowed<K>, V> windowed(Serializer<K> keys, Base base) {
    return new KeyPartitioner<>(
        (topic, headers, window) -> keys.serialize(topic, headers, window.key()), topic -> base);
  }

  /** Routes a foreign-key join between two tables, given the key serializer and base of each. */
  public static <K, F> TableJoined<K, F> foreignKey(
      Serializer<K> keys, Base base, Serializer<F> foreignKeys, Base foreignBase) {
    return TableJoined.with(byKey(keys, base), byKey(foreignKeys, foreignBase));
  }
}
