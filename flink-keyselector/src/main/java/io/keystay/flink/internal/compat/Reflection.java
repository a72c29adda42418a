package io.keystay.flink.internal.compat;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.flink.util.FlinkRuntimeException;

/**
 * Reaches members of Flink by name. A member is looked up from the target's class upwards, so the
 * caller need not name a class that has moved between releases.
 */
final class Reflection {
  private Reflection() {}

  static Object get(Object target, String field) {
    try {
      return fieldOf(target, field).get(target);
    } catch (ReflectiveOperationException e) {
      throw failure(target, field, e);
    }
  }

  static void set(Object target, String field, Object value) {
    try {
      fieldOf(target, field).set(target, value);
    } catch (ReflectiveOperationException e) {
      throw failure(target, field, e);
    }
  }

  /** Calls a method, which may be static, with arguments of exactly its parameter types. */
  static Object call(Object target, String name, Object... arguments) {
    Class<?>[] types = Stream.of(arguments).map(Object::getClass).toArray(Class<?>[]::new);
    try {
      Method method =
          classesOf(target)
              .flatMap(type -> Stream.of(type.getDeclaredMethods()))
              .filter(m -> m.getName().equals(name) && Arrays.equals(m.getParameterTypes(), types))
              .findFirst()
              .orElseThrow(NoSuchMethodException::new);
      method.setAccessible(true);
      return method.invoke(target, arguments);
    } catch (ReflectiveOperationException e) {
      throw failure(target, name, e);
    }
  }

  private static Field fieldOf(Object target, String name) throws NoSuchFieldException {
    Field field =
        classesOf(target)
            .flatMap(type -> Stream.of(type.getDeclaredFields()))
            .filter(candidate -> candidate.getName().equals(name))
            .findFirst()
            .orElseThrow(NoSuchFieldException::new);
    field.setAccessible(true);
    return field;
  }

  /** Leaves out a user's subclasses, whose members may have the same names or missing types. */
  static Stream<Class<?>> classesOf(Object target) {
    return Stream.<Class<?>>iterate(target.getClass(), Objects::nonNull, Class::getSuperclass)
        .filter(type -> type.getName().startsWith("org.apache.flink."));
  }

  private static RuntimeException failure(Object target, String name, Exception cause) {
    return new FlinkRuntimeException(
        "Keystay could not use %s of %s".formatted(name, target.getClass().getName()), cause);
  }
}
