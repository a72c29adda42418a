package io.keystay.kafka;

import io.keystay.ring.BoundedLoad;
import io.keystay.ring.SlotRing;

/** A placement whose hot keys spill from their partitions. Thread-safe. */
final class BoundedPlacement {
  private final Placement placement;
  private final BoundedLoad load;

  /** Creates one that has seen no records. */
  BoundedPlacement(Placement placement, double factor) {
    this.placement = placement;
    this.load = BoundedLoad.over(SlotRing.of(placement.partitions()), factor);
  }

  /** Returns the placement that gives each key's home. */
  Placement placement() {
    return placement;
  }

  /** Returns the partition for one record of the key, and counts the record. */
  int partitionOf(byte[] key) {
    long hash = placement.hash(key);
    return load.route(hash, placement.partitionOfHash(hash));
  }

  /** Returns what has been routed so far. */
  BoundedLoad.Stats stats() {
    return load.stats();
  }
}
