package io.keystay.kafka.audit;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import java.util.function.Predicate;

/**
 * Tests whether a key sits where Keystay put it at the present partition count or an earlier one.
 *
 * <p>Keys only move to new partitions. So a partition was ever a key's home if and only if it was
 * so at the first count that had the partition, and one placement answers for all earlier counts.
 * The last such placement is kept, so give the sightings in partition order.
 */
final class EverHome implements Predicate<Sighting> {
  private final Placement now;
  private Placement then;

  EverHome(Placement now) {
    this.now = now;
    this.then = now;
  }

  @Override
  public boolean test(Sighting sighting) {
    Base base = now.base();
    int firstCount = Math.max(sighting.partition + 1, base.isNew() ? 1 : base.partitions());
    int home = now.partitionOf(sighting.key);
    if (home < firstCount) {
      return home == sighting.partition;
    }
    if (then.partitions() != firstCount) {
      then = Placement.of(base, firstCount);
    }
    return sighting.isAtHome(then);
  }
}
