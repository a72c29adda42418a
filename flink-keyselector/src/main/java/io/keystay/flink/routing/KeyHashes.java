package io.keystay.flink.routing;

import io.keystay.ring.internal.Hashes;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.function.IntFunction;
import org.apache.flink.api.java.tuple.Tuple;
import org.jspecify.annotations.Nullable;

/**
 * Hashes a key by its value. {@code hashCode} will not do: that of an enum or an array differs
 * between JVMs, and so does that of anything that holds one.
 */
final class KeyHashes {
  private static final ClassValue<Method[]> ACCESSORS =
      new ClassValue<>() {
        @Override
        protected Method[] computeValue(Class<?> record) {
          if (hasOwnEquals(record)) {
            throw refusal(record, "it has an equals of its own, so equal keys may hash apart");
          }
          Method[] accessors =
              Arrays.stream(record.getRecordComponents())
                  .map(RecordComponent::getAccessor)
                  .toArray(Method[]::new);
          Method.setAccessible(accessors, true);
          return accessors;
        }
      };

  private KeyHashes() {}

  static long of(@Nullable Object key) {
    if (key == null) {
      return 0;
    } else if (key instanceof String text) {
      return Hashes.of(text);
    } else if (key instanceof Integer || key instanceof Long) {
      return ((Number) key).longValue();
    } else if (key instanceof byte[] bytes) {
      return Hashes.of(bytes);
    } else if (key instanceof Enum<?> constant) {
      return Hashes.of(constant.name());
    } else if (hasSpecifiedHashCode(key)) {
      return key.hashCode();
    } else if (key instanceof UUID id) {
      return Hashes.mix(id.getMostSignificantBits()) + id.getLeastSignificantBits();
    } else if (key instanceof Tuple tuple) {
      return ofSequence(tuple.getArity(), tuple::getField);
    } else if (key instanceof Record) {
      Method[] accessors = ACCESSORS.get(key.getClass());
      return ofSequence(accessors.length, i -> component(key, accessors[i]));
    } else if (key instanceof List<?> list) {
      return of(list.toArray());
    } else if (key.getClass().isArray()) {
      return ofSequence(Array.getLength(key), i -> Array.get(key, i));
    } else if (hasSpecifiedText(key)) {
      return Hashes.of(key.toString());
    }
    throw refusal(key.getClass(), "its hashCode may differ between JVMs");
  }

  private static boolean hasSpecifiedHashCode(Object key) {
    return key instanceof Short
        || key instanceof Byte
        || key instanceof Character
        || key instanceof Boolean
        || key instanceof Double
        || key instanceof Float;
  }

  private static boolean hasSpecifiedText(Object key) {
    return key instanceof BigInteger
        || key instanceof BigDecimal
        || key.getClass().getPackageName().equals("java.time");
  }

  private static long ofSequence(int length, IntFunction<@Nullable Object> elements) {
    long hash = length;
    for (int i = 0; i < length; i++) {
      hash = Hashes.mix(hash) + of(elements.apply(i));
    }
    return hash;
  }

  /** The compiler's own {@code equals} is final. */
  private static boolean hasOwnEquals(Class<?> record) {
    try {
      return !Modifier.isFinal(record.getMethod("equals", Object.class).getModifiers());
    } catch (NoSuchMethodException e) {
      throw new LinkageError("Every class has equals", e);
    }
  }

  private static @Nullable Object component(Object record, Method accessor) {
    try {
      return accessor.invoke(record);
    } catch (ReflectiveOperationException e) {
      throw new IllegalArgumentException("Could not call " + accessor, e);
    }
  }

  private static IllegalArgumentException refusal(Class<?> type, String why) {
    return new IllegalArgumentException(
        "RingPartitioner cannot route a key that is or holds a "
            + type.getName()
            + ": "
            + why
            + ". Select the fields that identify it, as a string, number, enum, tuple or record.");
  }
}
