package io.keystay.kafka.gate;

import java.nio.ByteBuffer;
import java.util.IdentityHashMap;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the bytes of the keys that pass through a deserializer. A deserializer is told neither
 * partition nor offset, but it is given the very {@code Headers} object that the record will carry,
 * and that links the two. For the polling thread.
 */
final class KeyTap<K> implements Deserializer<K>, KeyBytes {
  private final Deserializer<K> deserializer;
  private final IdentityHashMap<Headers, byte[]> keys = new IdentityHashMap<>();
  private boolean wanted;

  KeyTap(Deserializer<K> deserializer) {
    this.deserializer = deserializer;
  }

  @Override
  public byte @Nullable [] of(ConsumerRecord<?, ?> record) {
    return keys.get(record.headers());
  }

  @Override
  public void expect(boolean wanted) {
    this.wanted = wanted;
    if (!keys.isEmpty()) {
      keys.clear();
    }
  }

  @Override
  public K deserialize(String topic, Headers headers, ByteBuffer data) {
    if (wanted && data != null) {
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
