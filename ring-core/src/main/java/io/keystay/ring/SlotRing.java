package io.keystay.ring;

import io.keystay.ring.internal.Hashes;
import java.lang.ref.SoftReference;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import org.jspecify.annotations.Nullable;

/**
 * Places keys in numbered slots, so that adding a slot moves only the keys that it must take.
 *
 * <pre>{@code
 * int partition = SlotRing.of(12).slotOf(keyBytes);
 * }</pre>
 *
 * <p>The circle is cut into equal arcs, at least 256 for each slot, and no slot has two arcs more
 * than another, so the fullest has at most 1.004 times the mean. A lookup is one hash and one table
 * read, and allocates nothing. The table takes 512 to 1,024 bytes a slot.
 *
 * <p>A ring depends on its number of slots alone, and where it places a key never changes: {@code
 * docs/placement.md} is the specification. Instances are immutable and shared.
 */
public final class SlotRing {
  /** The largest number of slots. */
  public static final int MAX_SLOTS = 32_768;

  private static final ConcurrentMap<Integer, Shared> RINGS = new ConcurrentHashMap<>();

  private final int slots;
  private final char[] owners;
  private final int shift;

  private SlotRing(int slots) {
    this.slots = slots;
    this.owners = SlotGrowth.replay(slots);
    this.shift = Long.SIZE - Integer.numberOfTrailingZeros(owners.length);
  }

  /**
   * Returns the ring with so many slots. The first call for a size builds its table, in time linear
   * in the size; calls that come meanwhile wait for that one.
   *
   * @throws IllegalArgumentException unless {@code slots} is from 1 to {@link #MAX_SLOTS}
   */
  public static SlotRing of(int slots) {
    if (slots < 1 || slots > MAX_SLOTS) {
      throw new IllegalArgumentException("A ring has 1 to " + MAX_SLOTS + " slots, not " + slots);
    }
    return RINGS.computeIfAbsent(slots, Shared::new).get();
  }

  /** Returns the number of slots. */
  public int slots() {
    return slots;
  }

  /** Returns the key's slot, from zero to {@code slots() - 1}. */
  public int slotOf(byte[] key) {
    return slotOfHash(Hashes.of(key));
  }

  /** Returns the slot of the key's UTF-8 bytes. */
  public int slotOf(String key) {
    return slotOfHash(Hashes.of(key));
  }

  /** Returns the slot of a hash of your own. Its top bits must be uniform; the rest are unused. */
  public int slotOfHash(long hash) {
    return owners[arcOf(hash)];
  }

  /** Returns the number of equal arcs that the circle is cut into, a power of two. */
  public int arcs() {
    return owners.length;
  }

  /** Returns the slot that owns an arc. Arcs are numbered clockwise from zero. */
  public int ownerOf(int arc) {
    return owners[arc];
  }

  @Override
  public String toString() {
    return "SlotRing[" + slots + "]";
  }

  Circle circle() {
    return new Circle() {
      @Override
      public int owners() {
        return slots;
      }

      @Override
      public int positions() {
        return arcs();
      }

      @Override
      public int positionOf(long hash) {
        return arcOf(hash);
      }

      @Override
      public int ownerAt(int position) {
        return ownerOf(position);
      }
    };
  }

  private int arcOf(long hash) {
    return (int) (hash >>> shift);
  }

  /** The one ring of a size. The collector may take it back once nobody uses it. */
  private static final class Shared {
    private final int slots;
    private volatile SoftReference<@Nullable SlotRing> reference = new SoftReference<>(null);

    Shared(int slots) {
      this.slots = slots;
    }

    SlotRing get() {
      SlotRing ring = reference.get();
      return ring != null ? ring : build();
    }

    private synchronized SlotRing build() {
      SlotRing ring = reference.get();
      if (ring == null) {
        ring = new SlotRing(slots);
        reference = new SoftReference<>(ring);
      }
      return ring;
    }
  }
}
