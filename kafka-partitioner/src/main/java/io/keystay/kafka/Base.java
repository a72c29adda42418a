package io.keystay.kafka;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * How a topic came to Keystay: empty, or holding data that Kafka's default partitioner had placed
 * in some number of partitions. A topic keeps its base for life. Immutable.
 */
public final class Base {
  /** The base of a topic that only Keystay has written. */
  public static final Base NEW = new Base(0);

  /**
   * The base of a topic that stays on Kafka's default placement at every partition count. Nearly
   * all its keys move when it grows.
   */
  public static final Base DEFAULT = new Base(-1);

  private final int partitions;

  private Base(int partitions) {
    this.partitions = partitions;
  }

  /** Returns the base of a topic that had so many partitions when it was adopted. */
  public static Base of(int partitions) {
    if (partitions < 1) {
      throw notABase(String.valueOf(partitions));
    }
    return new Base(partitions);
  }

  /**
   * Reads {@code new}, {@code default} or a partition count.
   *
   * @throws IllegalArgumentException if the text is none of them
   */
  public static Base parse(String text) {
    String word = text.strip();
    try {
      return switch (word.toLowerCase(Locale.ROOT)) {
        case "new" -> NEW;
        case "default" -> DEFAULT;
        default -> of(Integer.parseInt(word));
      };
    } catch (NumberFormatException e) {
      throw notABase(word);
    }
  }

  /** Returns whether only Keystay has written the topic. */
  public boolean isNew() {
    return partitions == 0;
  }

  /** Returns whether the topic stays on Kafka's default placement. */
  public boolean isDefault() {
    return partitions < 0;
  }

  /** Returns the partition count at adoption, or zero for {@link #NEW} and {@link #DEFAULT}. */
  public int partitions() {
    return Math.max(0, partitions);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Base base && base.partitions == partitions;
  }

  @Override
  public int hashCode() {
    return partitions;
  }

  /** Returns the text that {@link #parse} reads. */
  @Override
  public String toString() {
    return isNew() ? "new" : isDefault() ? "default" : String.valueOf(partitions);
  }

  private static IllegalArgumentException notABase(String text) {
    return new IllegalArgumentException(
        "A base is 'new', 'default' or a partition count of 1 or more, not '" + text + "'");
  }
}
