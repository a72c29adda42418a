package io.keystay.benchmarks.ring;

import io.keystay.ring.SlotRing;
import io.keystay.ring.internal.Hashes;

/**
 * Bounded load as Mirrokni, Thorup and Zadimoghaddam (2018) give it: a record goes to the first
 * slot clockwise that holds less than ⌈factor × mean⌉. Not thread-safe.
 */
final class TextbookBound {
  private final SlotRing ring;
  private final double factor;
  private final long[] loads;
  private long records;

  TextbookBound(SlotRing ring, double factor) {
    this.ring = ring;
    this.factor = factor;
    this.loads = new long[ring.slots()];
  }

  int route(byte[] key) {
    double cap = Math.ceil(factor * ++records / loads.length);
    int arc = (int) (Hashes.of(key) >>> Long.numberOfLeadingZeros(ring.arcs() - 1));
    while (loads[ring.ownerOf(arc)] >= cap) {
      arc = (arc + 1) % ring.arcs();
    }
    loads[ring.ownerOf(arc)]++;
    return ring.ownerOf(arc);
  }
}
