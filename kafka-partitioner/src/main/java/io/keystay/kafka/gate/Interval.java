package io.keystay.kafka.gate;

import java.time.Duration;

/** Lets something happen at once, and then at most once in a period. For one thread. */
final class Interval {
  private final long periodNanos;
  private long due = System.nanoTime();

  Interval(Duration period) {
    periodNanos = period.toNanos();
  }

  /** Returns whether it is time, and if so begins the next period. */
  boolean elapse() {
    long now = System.nanoTime();
    if (now - due < 0) {
      return false;
    }
    due = now + periodNanos;
    return true;
  }

  /** Ends the present period early. */
  void expire() {
    due = System.nanoTime();
  }

  Duration remaining() {
    return Duration.ofNanos(Math.max(0, due - System.nanoTime()));
  }
}
