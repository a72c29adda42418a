package io.keystay.kafka.gate;

import java.nio.ByteBuffer;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;

/** Finds the stored form of a deserialized key, since placement is defined on bytes. */
interface KeyBytes {
  /** Returns the key of a record of the last poll, or null if it has none or that is not known. */
  byte @Nullable [] of(ConsumerRecord<?, ?> record);

  /** Tells, before a poll, whether any of its keys will be asked for. */
  default void expect(boolean wanted) {}

  default boolean isGuess() {
    return false;
  }

  /** Serializes a key again as Kafka would, which is a guess if it was deserialized otherwise. */
  final class Reserialized implements KeyBytes {
    private static final ClassValue<Optional<Serializer<Object>>> SERIALIZERS =
        new ClassValue<>() {
          @Override
          @SuppressWarnings("unchecked") // It is given only keys of this class.
          protected Optional<Serializer<Object>> computeValue(Class<?> type) {
            try {
              return Optional.of((Serializer<Object>) Serdes.serdeFrom(type).serializer());
            } catch (IllegalArgumentException notOneOfKafkas) {
              return Optional.empty();
            }
          }
        };

    @Override
    public byte @Nullable [] of(ConsumerRecord<?, ?> record) {
      Object key = record.key();
      // Kafka's serializer would change the position of a buffer.
      return key == null || key instanceof ByteBuffer
          ? null
          : SERIALIZERS
              .get(key.getClass())
              .map(serializer -> serializer.serialize(record.topic(), key))
              .orElse(null);
    }

    @Override
    public boolean isGuess() {
      return true;
    }
  }
}
