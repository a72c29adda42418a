package io.keystay.kafka.streams;

import java.lang.reflect.Field;
import java.util.Objects;
import org.apache.kafka.streams.errors.StreamsException;
import org.jspecify.annotations.Nullable;

/** Reaches the private fields of Kafka Streams, and fails clearly on a version that lacks one. */
final class Fields {
  private Fields() {}

  static Object require(Object owner, String name) {
    return Objects.requireNonNull(get(owner, name), name);
  }

  static @Nullable Object get(Object owner, String name) {
    try {
      return find(owner, name).get(owner);
    } catch (ReflectiveOperationException e) {
      throw unsupported(e);
    }
  }

  static void set(Object owner, String name, @Nullable Object value) {
    try {
      find(owner, name).set(owner, value);
    } catch (ReflectiveOperationException e) {
      throw unsupported(e);
    }
  }

  static StreamsException unsupported(Throwable cause) {
    return new StreamsException(
        "Keystay cannot read a topology of this version of Kafka Streams. Use version 4.4.", cause);
  }

  private static Field find(Object owner, String name) throws NoSuchFieldException {
    for (Class<?> type = owner.getClass(); type != null; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (field.getName().equals(name)) {
          field.setAccessible(true);
          return field;
        }
      }
    }
    throw new NoSuchFieldException(owner.getClass().getName() + "." + name);
  }
}
