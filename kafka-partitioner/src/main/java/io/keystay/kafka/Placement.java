package io.keystay.kafka;

import io.keystay.ring.SlotRing;
import io.keystay.ring.internal.Hashes;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * Where a topic's keys belong, given its base and its partition count. Immutable.
 *
 * <p>A new topic follows the {@link SlotRing}. An adopted topic asks the ring only whether one of
 * the partitions added since has taken the key; if not, the key stays where Kafka's default
 * partitioner put it. Both rules are frozen, and specified in {@code docs/placement.md}.
 */
public final class Placement {
  private static final int MURMUR_BITS = Integer.MAX_VALUE;

  private final int base;
  private final int partitions;
  private final SlotRing ring;

  private Placement(int base, int partitions) {
    this.base = base;
    this.partitions = partitions;
    // Until an adopted topic grows, no answer of the ring stands, so the smallest ring will do.
    this.ring = SlotRing.of(partitions == base ? 1 : partitions);
  }

  /**
   * Returns the placement of a topic. With {@link Base#DEFAULT} that is {@link #stock}, whose base
   * is its partition count.
   *
   * @throws IllegalArgumentException if the topic has fewer partitions than its base, or more than
   *     {@link SlotRing#MAX_SLOTS}
   */
  public static Placement of(Base base, int partitions) {
    if (base.isDefault() && partitions > 0) {
      return new Placement(partitions, partitions);
    }
    if (partitions < 1 || partitions > SlotRing.MAX_SLOTS) {
      throw new IllegalArgumentException(
          "Keystay places keys in 1 to " + SlotRing.MAX_SLOTS + " partitions, not " + partitions);
    }
    if (partitions < base.partitions()) {
      throw new IllegalArgumentException(
          "A topic with base "
              + base
              + " cannot have only "
              + partitions
              + " partitions: the base is"
              + " the count that it had when Keystay was switched on");
    }
    return new Placement(base.partitions(), partitions);
  }

  /** Returns the placement of Kafka's default partitioner: murmur2 mod N. */
  public static Placement stock(int partitions) {
    return of(Base.DEFAULT, partitions);
  }

  /** Returns the topic's base. */
  public Base base() {
    return base == 0 ? Base.NEW : Base.of(base);
  }

  /** Returns the topic's partition count. */
  public int partitions() {
    return partitions;
  }

  /** Returns the partition of a serialized key. */
  public int partitionOf(byte[] key) {
    return partitionOfHash(hash(key));
  }

  /**
   * Returns the key's point on the circle. It depends only on whether the base is new, so one hash
   * serves a topic at every size. Do not store it: only its partition is frozen.
   */
  public long hash(byte[] key) {
    if (base == 0) {
      return Hashes.of(key);
    }
    // The ring reads only the top bits, which leaves the bottom ones to carry the murmur2 hash.
    long murmur = Utils.murmur2(key) & MURMUR_BITS;
    return ((murmur * Hashes.GOLDEN_RATIO) & ~(long) MURMUR_BITS) | murmur;
  }

  /** Returns the partition of a key, given its {@link #hash}. */
  public int partitionOfHash(long hash) {
    int slot = ring.slotOfHash(hash);
    if (base == 0) {
      return slot;
    }
    int stock = ((int) hash & MURMUR_BITS) % base;
    // This is slot < base ? stock : slot, without a branch that the CPU cannot predict.
    int stays = (slot - base) >> 31;
    return (stock & stays) | (slot & ~stays);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Placement that && that.base == base && that.partitions == partitions;
  }

  @Override
  public int hashCode() {
    return 31 * base + partitions;
  }

  @Override
  public String toString() {
    return partitions + " partitions, base " + base();
  }
}
