package io.keystay.kafka.gate;

import java.nio.ByteBuffer;
import java.util.IdentityHashMap;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the bytes of the keys that pass through a deserializer, since placement is defined on
 * bytes. A deserializer is told neither partition nor offset, but it is given the very {@code
 * Headers} object that the record will carry, and that links the two. For the polling thread.
 */
final class KeyTap<K> implements Deserializer<K> {
  private final Deserializer<K> deserializer;
  private final IdentityHashMap<Headers, byte[]> keys = new IdentityHashMap<>();
  private Set<String> topics = Set.of();

  KeyTap(Deserializer<K> deserializer) {
    this.deserializer = deserializer;
  }

  /** Taps these topics, and lets the others pass at no cost. */
  void tap(Set<String> topics) {
    this.topics = topics;
  }

  /** Returns the key of a record of a tapped topic, from a poll since the last {@link #clear}. */
  byte @Nullable [] keyOf(ConsumerRecord<?, ?> record) {
    return keys.get(record.headers());
  }

  void clear() {
    if (!keys.isEmpty()) {
      keys.clear();
    }
  }

  @Override
  public K deserialize(String topic, Headers headers, ByteBuffer data) {
    if (data != null && topics.contains(topic)) {
      byte[] key = new byte[data.remaining()];
      data.get(data.position(), key);
      keys.put(headers, key);
    }
    return deserializer.deserialize(topic, headers, data);
  }

  @Override
  public K deserialize(String topic, byte[] data) {
    return deserializer.deserialize(topic, data);
  }

  @Override
  public void close() {
    deserializer.close();
  }
}
