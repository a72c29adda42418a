package io.keystay.testkit;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Waits for a condition. The deadline only ends a hang, so it is far above any honest wait. */
public final class Await {
  private static final Duration DEADLINE = Duration.ofMinutes(3);
  private static final Duration PAUSE = Duration.ofMillis(25);

  private Await() {}

  /** Polls until the condition holds, or fails naming what it waited for. */
  public static void until(String what, BooleanSupplier condition) {
    long start = System.nanoTime();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - start > DEADLINE.toNanos()
          || Thread.currentThread().isInterrupted()) {
        throw new AssertionError("Gave up waiting for " + what);
      }
      LockSupport.parkNanos(PAUSE.toNanos());
    }
  }
}
