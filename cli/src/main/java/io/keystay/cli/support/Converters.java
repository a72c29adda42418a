package io.keystay.cli.support;

import io.keystay.ring.SlotRing;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** The kinds of option value that several commands take. */
public final class Converters {
  private Converters() {}

  /** A name that Kafka allows, and that is therefore safe to paste into settings. */
  public static final class Topic implements ITypeConverter<String> {
    @Override
    public String convert(String text) {
      if (!text.matches("[a-zA-Z0-9._-]{1,249}")) {
        throw new TypeConversionException(
            "'" + text + "' is no topic name, which has only letters, digits, '.', '_' and '-'");
      }
      return text;
    }
  }

  /** A whole number of 1 or more. */
  public static final class Count implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      return parse(text, Long.MAX_VALUE, "a whole number of 1 or more");
    }
  }

  /** A partition count that Keystay can place keys in. */
  public static final class Partitions implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) {
      int max = SlotRing.MAX_SLOTS;
      return (int) parse(text, max, "a partition count from 1 to " + max);
    }
  }

  private static long parse(String text, long max, String expected) {
    long number = text.matches("[0-9]{1,18}") ? Long.parseLong(text) : 0;
    if (number < 1 || number > max) {
      throw new TypeConversionException("'" + text + "' is not " + expected);
    }
    return number;
  }
}
