package io.keystay.kafka.internal.producer;

import io.keystay.kafka.internal.control.Registration;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * How old a producer's metadata can be at most. Thread-safe.
 *
 * <p>A growth waits until every producer must have seen its partitions. But a producer that was
 * frozen or cut off wakes with its old metadata and uses that at once, so its age has to be known.
 * Kafka reports each update, without saying whether it covered all topics. It does cover them at
 * least once in {@code metadata.max.age.ms}, so the earliest update within that time is a bound.
 */
final class MetadataAge {
  /** Updates that follow each other more closely than this share of the age count as one. */
  private static final int RESOLUTION = 100;

  /** An update, and the time from which its contents are at the earliest. */
  private record Update(long at, long from) {}

  private final long age;
  private final Deque<Update> recent = new ArrayDeque<>();
  private long last;

  /** All times are those of {@link System#nanoTime}. */
  MetadataAge(Duration age, long now) {
    this.age = age.toNanos();
    this.last = now;
    recent.add(new Update(now, now));
  }

  synchronized void updated(long now) {
    // An update that is overdue may be an answer that lay unread while the process was frozen.
    long from = now - last > age + margin() ? last : now;
    last = now;
    long resolution = age / RESOLUTION;
    recent.removeIf(update -> now - update.at() > age - resolution);
    if (recent.isEmpty() || now - recent.getLast().at() > resolution) {
      recent.add(new Update(now, from));
    }
  }

  /** Returns a time at or after which the producer's partition counts were true. */
  synchronized long countsFrom() {
    return recent.getFirst().from();
  }

  /**
   * Returns how long after they were true counts may be used. A growth waits this long at least.
   */
  long lifetime() {
    return age + margin();
  }

  /** Returns how late a refresh may be, so that one on time never delays a send. */
  long margin() {
    return age / Registration.MARGIN_DIVISOR;
  }
}
