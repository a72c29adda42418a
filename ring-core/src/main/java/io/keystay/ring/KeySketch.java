package io.keystay.ring;

import io.keystay.ring.internal.Hashes;

/**
 * Estimates how often each key came recently, in memory that does not depend on the number of keys.
 * Not thread-safe.
 *
 * <p>This is a count-min sketch (Cormode and Muthukrishnan, 2005) with two counters a key. It may
 * overestimate a key, when both its counters are shared with hotter ones, and never underestimates.
 */
final class KeySketch {
  private static final int COUNTERS_PER_OWNER = 512;
  private static final int MIN_COUNTERS = 1 << 12;
  private static final int MAX_COUNTERS = 1 << 18;

  private final int[] counters;

  KeySketch(int owners) {
    long wanted =
        Math.max(MIN_COUNTERS, Long.highestOneBit((long) COUNTERS_PER_OWNER * owners) * 2);
    counters = new int[(int) Math.min(wanted, MAX_COUNTERS)];
  }

  /** Counts more records of a key, and returns the key's count. */
  int add(long hash, int records) {
    // Keys with one home share some bits of their hashes, and a short hash may leave others unset.
    long spread = (hash ^ (hash >>> 32)) * Hashes.GOLDEN_RATIO;
    int mask = counters.length - 1;
    int first = (int) (spread >>> 46) & mask;
    int second = (int) (spread >>> 28) & mask;
    int count =
        Math.min(Math.min(counters[first], counters[second]), Integer.MAX_VALUE - records)
            + records;
    counters[first] = Math.max(counters[first], count);
    counters[second] = Math.max(counters[second], count);
    return count;
  }

  /** Halves every count, up to 31 times. */
  void halve(int times) {
    for (int i = 0; i < counters.length; i++) {
      counters[i] >>= times;
    }
  }
}
