package io.keystay.flink.internal;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import org.apache.flink.util.FlinkRuntimeException;
import org.jspecify.annotations.Nullable;

/** Reaches the few members of Flink that are not public. Each caller says why it must. */
public final class Hidden {
  private Hidden() {}

  /** Reads a field that {@code owner} declares. */
  public static Object get(Class<?> owner, String name, Object target) {
    try {
      return field(owner, name).get(target);
    } catch (ReflectiveOperationException e) {
      throw failure(owner, name, e);
    }
  }

  /** Calls a method that {@code owner} declares, with arguments of exactly its parameter types. */
  public static Object call(
      Class<?> owner, String name, @Nullable Object target, Object... arguments) {
    try {
      Class<?>[] types = new Class<?>[arguments.length];
      for (int i = 0; i < types.length; i++) {
        types[i] = arguments[i].getClass();
      }
      Method method = owner.getDeclaredMethod(name, types);
      method.setAccessible(true);
      return method.invoke(target, arguments);
    } catch (ReflectiveOperationException e) {
      throw failure(owner, name, e);
    }
  }

  static void set(Class<?> owner, String name, Object target, Object value) {
    try {
      field(owner, name).set(target, value);
    } catch (ReflectiveOperationException e) {
      throw failure(owner, name, e);
    }
  }

  private static Field field(Class<?> owner, String name) throws NoSuchFieldException {
    Field field = owner.getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }

  private static RuntimeException failure(Class<?> owner, String name, Exception cause) {
    return new FlinkRuntimeException(
        "Keystay could not use " + owner.getName() + "." + name, cause);
  }
}
