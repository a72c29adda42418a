package io.keystay.flink.internal.edge;

import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.InvalidProgramException;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.java.typeutils.ListTypeInfo;
import org.apache.flink.api.java.typeutils.MapTypeInfo;
import org.apache.flink.api.java.typeutils.RowTypeInfo;
import org.apache.flink.api.java.typeutils.TupleTypeInfoBase;

/**
 * Refuses keys that two JVMs would hash differently. Enums and arrays hash by identity, and so does
 * whatever builds its hash from theirs. Flink's own check does not look into records or
 * collections.
 */
public final class KeyTypes {
  private KeyTypes() {}

  /** Throws {@link InvalidProgramException} if the type's hash is known to differ between JVMs. */
  public static void requireStableHash(TypeInformation<?> keyType) {
    Set<Type> seen = new HashSet<>();
    hashedClasses(keyType)
        .flatMap(type -> hashedClasses(type, seen))
        .filter(type -> type.isArray() || Enum.class.isAssignableFrom(type))
        .findFirst()
        .ifPresent(
            type -> {
              throw new InvalidProgramException(
                  "Keystay cannot key by %s: the hashCode of %s differs between JVMs, so one key"
                          .formatted(keyType, type.getSimpleName())
                      + " would reach several subtasks. Key by an enum's name(), and by a String"
                      + " or List in place of an array.");
            });
  }

  private static Stream<Class<?>> hashedClasses(TypeInformation<?> type) {
    if (type instanceof TupleTypeInfoBase<?> tuple) {
      return IntStream.range(0, tuple.getArity())
          .<TypeInformation<?>>mapToObj(tuple::getTypeAt)
          .flatMap(KeyTypes::hashedClasses)
          // A Row hashes an array by its contents.
          .map(field -> tuple instanceof RowTypeInfo ? elementOf(field) : field);
    } else if (type instanceof ListTypeInfo<?> list) {
      return hashedClasses(list.getElementTypeInfo());
    } else if (type instanceof MapTypeInfo<?, ?> map) {
      return Stream.concat(
          hashedClasses(map.getKeyTypeInfo()), hashedClasses(map.getValueTypeInfo()));
    }
    return Stream.of(type.getTypeClass());
  }

  private static Stream<Class<?>> hashedClasses(Type type, Set<Type> seen) {
    if (!seen.add(type)) {
      return Stream.empty();
    } else if (type instanceof ParameterizedType generic) {
      return Stream.concat(
              Stream.of(generic.getRawType()), Arrays.stream(generic.getActualTypeArguments()))
          .flatMap(part -> hashedClasses(part, seen));
    } else if (type instanceof Class<?> plain) {
      return hasGeneratedHash(plain)
          ? Arrays.stream(plain.getRecordComponents())
              .map(RecordComponent::getGenericType)
              .flatMap(part -> hashedClasses(part, seen))
          : Stream.of(plain);
    }
    return Stream.empty();
  }

  private static Class<?> elementOf(Class<?> type) {
    return type.isArray() ? elementOf(type.getComponentType()) : type;
  }

  /** The compiler marks the hashCode that it writes for a record as final; people hardly do. */
  private static boolean hasGeneratedHash(Class<?> type) {
    return type.isRecord()
        && Arrays.stream(type.getDeclaredMethods())
            .anyMatch(m -> m.getName().equals("hashCode") && Modifier.isFinal(m.getModifiers()));
  }
}
