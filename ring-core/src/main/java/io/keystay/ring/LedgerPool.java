package io.keystay.ring;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * Lends each calling thread a {@link Ledger} for the length of one call. Thread-safe.
 *
 * <p>If every ledger keeps its own records under the cap, so does their sum. Threads therefore need
 * not share one, and a thread that finds a ledger taken uses the next. One shared ledger judges
 * best though, because it sees the whole stream, and a thread's own share may look skewed when the
 * whole is not. So all threads try the first ledger first, until they collide so often that passing
 * its cache lines around costs more than the routing. Then each thread starts at its own, and after
 * a second of that they try sharing again.
 */
final class LedgerPool {
  private static final int SIZE =
      Math.min(64, 4 * Integer.highestOneBit(Runtime.getRuntime().availableProcessors() + 1));
  private static final long EPOCH_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final int COLLISIONS_TO_DISPERSE = 1 << 15;
  private static final int CALLS_PER_CLOCK_READING = 1 << 10;

  private final AtomicReferenceArray<Seat> seats = new AtomicReferenceArray<>(SIZE);
  private final Supplier<Ledger> factory;
  private final LongSupplier clock;
  private final Seat first;

  // Races on these three can only make threads disperse or regroup a little early or late.
  private int collisions;
  private volatile long epochStart;
  private volatile boolean dispersed;

  LedgerPool(Supplier<Ledger> factory, LongSupplier clock) {
    this.factory = factory;
    this.clock = clock;
    this.first = seat(0);
    this.epochStart = clock.getAsLong();
  }

  /** Routes one record in whichever ledger is free. */
  int route(long hash, int home) {
    Seat seat = !dispersed && first.tryTake() ? first : takeAnother();
    try {
      if (seat.ledger.records() % CALLS_PER_CLOCK_READING == 0) {
        regroupIfDue();
      }
      return seat.ledger.route(hash, home);
    } finally {
      seat.release();
    }
  }

  /** Visits each ledger in use, while no other thread has it. */
  void forEach(Consumer<Ledger> visitor) {
    for (int index = 0; index < SIZE; index++) {
      Seat seat = seats.get(index);
      if (seat != null) {
        while (!seat.tryTake()) {
          pause();
        }
        try {
          visitor.accept(seat.ledger);
        } finally {
          seat.release();
        }
      }
    }
  }

  @SuppressWarnings("deprecation") // Thread.threadId() needs Java 19.
  private Seat takeAnother() {
    int start = 1;
    if (dispersed) {
      start = (int) Thread.currentThread().getId();
    } else if (++collisions >= COLLISIONS_TO_DISPERSE) {
      dispersed = true;
    }
    while (true) {
      for (int step = 0; step < SIZE; step++) {
        Seat seat = seat((start + step) & (SIZE - 1));
        if (seat.tryTake()) {
          return seat;
        }
      }
      pause();
    }
  }

  /** A ledger is held for nanoseconds, so a long wait means that its holder has lost its core. */
  private static void pause() {
    LockSupport.parkNanos(1);
  }

  private Seat seat(int index) {
    if (seats.get(index) == null) {
      seats.compareAndSet(index, null, new Seat(factory.get()));
    }
    return seats.get(index);
  }

  private void regroupIfDue() {
    long now = clock.getAsLong();
    if (now - epochStart >= EPOCH_NANOS) {
      epochStart = now;
      collisions = 0;
      dispersed = false;
    }
  }

  /** A ledger and its lock, which sits in the middle of an array to have a cache line to itself. */
  private static final class Seat {
    private static final VarHandle LOCK = MethodHandles.arrayElementVarHandle(int[].class);
    private static final int MIDDLE = 16;

    final Ledger ledger;
    private final int[] lock = new int[2 * MIDDLE];

    Seat(Ledger ledger) {
      this.ledger = ledger;
    }

    boolean tryTake() {
      return LOCK.compareAndSet(lock, MIDDLE, 0, 1);
    }

    void release() {
      LOCK.setRelease(lock, MIDDLE, 0);
    }
  }
}
