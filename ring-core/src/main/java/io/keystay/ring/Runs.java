package io.keystay.ring;

import io.keystay.ring.internal.Hashes;
import java.util.Arrays;

/**
 * Sends the next few records of a hot key after the one that spilled. Not thread-safe.
 *
 * <p>Deciding afresh for each record is slow, not for the arithmetic but because the CPU cannot
 * predict the outcome. So a hot key spills in runs, and following a run takes no branch. Two keys
 * may end each other's runs, which only costs them the decision.
 */
final class Runs {
  private static final int MIN_ENTRIES = 1 << 8;
  private static final int MAX_ENTRIES = 1 << 13;

  private final long[] hashes;
  private final int[] hosts;
  private final int[] recordsLeft;
  private boolean any;

  Runs(int owners) {
    int entries = Math.min(Math.max(MIN_ENTRIES, 8 * Integer.highestOneBit(owners)), MAX_ENTRIES);
    hashes = new long[entries];
    hosts = new int[entries];
    recordsLeft = new int[entries];
  }

  /**
   * Returns the host of the key's run, which gets one record shorter, or the home if it has none.
   */
  int follow(long hash, int home) {
    if (!any) {
      return home;
    }
    int entry = entryOf(hash);
    long difference = hashes[entry] ^ hash;
    int sameKey = ~(int) ((difference | -difference) >> 63);
    int running = sameKey & (-recordsLeft[entry] >> 31); // All ones, or zero.
    recordsLeft[entry] += running;
    return (hosts[entry] & running) | (home & ~running);
  }

  /** Starts a run, in place of any that the key had. */
  void start(long hash, int host, int records) {
    int entry = entryOf(hash);
    hashes[entry] = hash;
    hosts[entry] = host;
    recordsLeft[entry] = records;
    any = true;
  }

  void endAll() {
    Arrays.fill(recordsLeft, 0);
    any = false;
  }

  private int entryOf(long hash) {
    return (int) ((hash * Hashes.GOLDEN_RATIO) >>> 48) & (hashes.length - 1);
  }
}
