package io.keystay.kafka.internal.audit;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import java.util.function.Predicate;

/**
 * Tests whether a key sits where Keystay put it at the present partition count or an earlier one.
 *
 * <p>Keys only move to new partitions. So a partition was ever a key's home if and only if it was
 * so at the first count that had the partition, and one placement answers for all earlier counts.
 * The last such placement is kept, so give the keys in partition order.
 *
 * <p>A ring for every count would take time quadratic in the partitions. So above 64, only 32
 * counts are tried in each doubling, and the keys that they leave in doubt pass. No rightly placed
 * key fails, and a stray record's chance of passing rises by at most one in 32.
 */
final class PastOrPresentHome implements Predicate<SampledKey> {
  private static final int COUNTS_PER_DOUBLING = 32;

  private final Placement now;
  private Placement then;

  PastOrPresentHome(Placement now) {
    this.now = now;
    this.then = now;
  }

  @Override
  public boolean test(SampledKey key) {
    Base base = now.base();
    int firstCount = Math.max(key.partition + 1, base.isNew() ? 1 : base.partitions());
    int home = now.partitionOf(key.bytes);
    if (home < firstCount) {
      return home == key.partition;
    }
    int count = Math.min(roundUp(firstCount), now.partitions());
    if (then.partitions() != count) {
      then = Placement.of(base, count);
    }
    home = then.partitionOf(key.bytes);
    return home == key.partition || home >= firstCount;
  }

  private int roundUp(int count) {
    int step = Math.max(1, Integer.highestOneBit(count) / COUNTS_PER_DOUBLING);
    return count == now.base().partitions() ? count : (count + step - 1) / step * step;
  }
}
