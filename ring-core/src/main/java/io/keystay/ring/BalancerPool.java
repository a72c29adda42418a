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
 * Lends each calling thread a {@link Balancer} for the length of one call. Thread-safe.
 *
 * <p>If every balancer keeps its own records under the cap, so does their sum. Threads therefore
 * need not share one, and a thread that finds a balancer taken uses the next. One shared balancer
 * judges best though, because it sees the whole stream, and a thread's own share may look skewed
 * when the whole is not. So all threads try the first balancer first, until they collide so often
 * that passing its cache lines around costs more than the routing. Then each thread starts at its
 * own, and after a second of that they try sharing again.
 *
 * <p>Taking a balancer costs as much as routing with it, and most routers only ever meet one
 * thread. So the first caller has a balancer with no lock, which it leaves for good once a second
 * caller appears.
 */
final class BalancerPool {
  private static final int SIZE =
      Math.min(64, 4 * Integer.highestOneBit(Runtime.getRuntime().availableProcessors() + 1));
  private static final long NOBODY = -1;
  private static final long SEVERAL = -2;
  private static final long EPOCH_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final int COLLISIONS_TO_DISPERSE = 1 << 15;
  private static final int CALLS_PER_CLOCK_READING = 1 << 10;

  private final AtomicReferenceArray<Entry> entries = new AtomicReferenceArray<>(SIZE);
  private final Supplier<Balancer> factory;
  private final LongSupplier clock;
  private final AtomicLong soleCaller = new AtomicLong(NOBODY);
  private final Balancer solo;

  // Races on these three can only make threads disperse or regroup a little early or late.
  private int collisions;
  private volatile long epochStart;
  private volatile boolean dispersed;

  BalancerPool(Supplier<Balancer> factory, LongSupplier clock) {
    this.factory = factory;
    this.clock = clock;
    this.solo = factory.get();
    this.epochStart = clock.getAsLong();
  }

  /** Routes one record in whichever balancer is free. */
  int route(long hash, int home) {
    return soleCaller.get() == threadId() ? solo.route(hash, home) : routeShared(hash, home);
  }

  /** Returns the balancers in use, which other threads may be changing. */
  List<Balancer> balancers() {
    Stream<Entry> inUse = IntStream.range(0, SIZE).mapToObj(entries::get).filter(Objects::nonNull);
    return Stream.concat(Stream.of(solo), inUse.map(entry -> entry.balancer)).toList();
  }

  private int routeShared(long hash, int home) {
    if (soleCaller.get() != SEVERAL) {
      if (soleCaller.compareAndSet(NOBODY, threadId())) {
        return solo.route(hash, home);
      }
      soleCaller.set(SEVERAL);
    }
    Entry entry = take();
    try {
      if (entry.balancer.records() % CALLS_PER_CLOCK_READING == 0) {
        regroupIfDue();
      }
      return entry.balancer.route(hash, home);
    } finally {
      entry.release();
    }
  }

  private Entry take() {
    int start = dispersed ? (int) threadId() : 0;
    for (int step = 0; ; step++) {
      Entry entry = entry((start + step) & (SIZE - 1));
      if (entry.tryTake()) {
        return entry;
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

  private Entry entry(int index) {
    if (entries.get(index) == null) {
      entries.compareAndSet(index, null, new Entry(factory.get()));
    }
    return entries.get(index);
  }

  private void regroupIfDue() {
    long now = clock.getAsLong();
    if (now - epochStart >= EPOCH_NANOS) {
      epochStart = now;
      collisions = 0;
      dispersed = false;
    }
  }

  /**
   * A balancer and its lock, which sits in the middle of an array to have a cache line to itself.
   */
  private static final class Entry {
    private static final VarHandle LOCK = MethodHandles.arrayElementVarHandle(int[].class);
    private static final int MIDDLE = 16;

    final Balancer balancer;
    private final int[] lock = new int[2 * MIDDLE];

    Entry(Balancer balancer) {
      this.balancer = balancer;
    }

    boolean tryTake() {
      return LOCK.compareAndSet(lock, MIDDLE, 0, 1);
    }

    void release() {
      LOCK.setRelease(lock, MIDDLE, 0);
    }
  }
}
