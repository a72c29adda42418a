package io.keystay.kafka.streams.internal.compat;

import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.apache.kafka.streams.errors.StreamsException;
import org.jspecify.annotations.Nullable;

/** Reaches the private fields of Kafka Streams, and fails clearly on a build that lacks one. */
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

  /** Returns the values of a lambda's captured variables, or of an object's own fields. */
  static List<Object> captured(Object owner) {
    return Arrays.stream(owner.getClass().getDeclaredFields())
        .map(field -> require(owner, field.getName()))
        .toList();
  }

  private static StreamsException unsupported(Throwable cause) {
    return new StreamsException(
        "This build of Kafka Streams differs from Apache's release of its version.", cause);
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
