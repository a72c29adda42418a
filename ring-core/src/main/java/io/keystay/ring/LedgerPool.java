package io.keystay.ring;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Lends each calling thread a {@link Ledger} for the length of one call. Thread-safe.
 *
 * <p>If every ledger keeps its own records under the cap, so does their sum. Threads therefore need
 * not share one, and a thread that finds a ledger taken uses the next. One shared ledger judges
 * best though, because it sees the whole stream, and a thread's own share may look skewed when the
 * whole is not. So all threads try the first ledger first, until they collide so often that passing
 * its cache lines around costs more than the routing. Then each thread starts at its own, and after
 * a second of that they try sharing again.
 *
 * <p>Taking a ledger costs as much as routing with it, and most routers only ever meet one thread.
 * So the first caller has a ledger with no lock, which it leaves for good once a second caller
 * appears.
 */
final class LedgerPool {
  private static final int SIZE =
      Math.min(64, 4 * Integer.highestOneBit(Runtime.getRuntime().availableProcessors() + 1));
  private static final long NOBODY = -1;
  private static final long SEVERAL = -2;
  private static final long EPOCH_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final int COLLISIONS_TO_DISPERSE = 1 << 15;
  private static final int CALLS_PER_CLOCK_READING = 1 << 10;

  private final AtomicReferenceArray<Seat> seats = new AtomicReferenceArray<>(SIZE);
  private final Supplier<Ledger> factory;
  private final LongSupplier clock;
  private final AtomicLong soleCaller = new AtomicLong(NOBODY);
  private final Ledger solo;

  // Races on these three can only make threads disperse or regroup a little early or late.
  private int collisions;
  private volatile long epochStart;
  private volatile boolean dispersed;

  LedgerPool(Supplier<Ledger> factory, LongSupplier clock) {
    this.factory = factory;
    this.clock = clock;
    this.solo = factory.get();
    this.epochStart = clock.getAsLong();
  }

  /** Routes one record in whichever ledger is free. */
  int route(long hash, int home) {
    return soleCaller.get() == threadId() ? solo.route(hash, home) : routeShared(hash, home);
  }

  /** Returns the ledgers in use, which other threads may be changing. */
  List<Ledger> ledgers() {
    Stream<Seat> inUse = IntStream.range(0, SIZE).mapToObj(seats::get).filter(Objects::nonNull);
    return Stream.concat(Stream.of(solo), inUse.map(seat -> seat.ledger)).toList();
  }

  private int routeShared(long hash, int home) {
    if (soleCaller.get() != SEVERAL) {
      if (soleCaller.compareAndSet(NOBODY, threadId())) {
        return solo.route(hash, home);
      }
      soleCaller.set(SEVERAL);
    }
    Seat seat = take();
    try {
      if (seat.ledger.records() % CALLS_PER_CLOCK_READING == 0) {
        regroupIfDue();
      }
      return seat.ledger.route(hash, home);
    } finally {
      seat.release();
    }
  }

  private Seat take() {
    int start = dispersed ? (int) threadId() : 0;
    for (int step = 0; ; step++) {
      Seat seat = seat((start + step) & (SIZE - 1));
      if (seat.tryTake()) {
        return seat;
      }
      if (step == 0 && !dispersed && ++collisions >= COLLISIONS_TO_DISPERSE) {
        dispersed = true;
      }
      if (step >= SIZE) {
        LockSupport.parkNanos(1); // Every holder has lost its core in the middle of a call.
      }
    }
  }

  @SuppressWarnings("deprecation") // Thread.threadId() needs Java 19.
  private static long threadId() {
    return Thread.currentThread().getId();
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
