package io.keystay.kafka.streams.internal.compat;

import org.apache.kafka.common.header.Headers;
import org.apache.kafka.streams.kstream.SessionWindowedSerializer;
import org.apache.kafka.streams.kstream.TimeWindowedSerializer;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.kstream.internals.WindowedSerializer;
import org.jspecify.annotations.Nullable;

/** The keys of a sink that Kafka Streams places by the key inside each window. Thread-safe. */
public final class WindowedKeys {
  private final WindowedSerializer<Object> serializer;

  WindowedKeys(WindowedSerializer<Object> serializer) {
    this.serializer = serializer;
  }

  public byte @Nullable [] innerKey(String topic, Headers headers, Windowed<Object> key) {
    return StreamsVersion.runsAtLeast(4, 3)
        ? serializer.serializeBaseKey(topic, headers, key)
        : serializer.serializeBaseKey(topic, key);
  }

  /**
   * Returns how many bytes follow the inner key in a serialized key, or zero if that is unknown.
   */
  public int windowBytes() {
    if (serializer.getClass() == TimeWindowedSerializer.class) {
      return Long.BYTES;
    }
    return serializer.getClass() == SessionWindowedSerializer.class ? 2 * Long.BYTES : 0;
  }
}
