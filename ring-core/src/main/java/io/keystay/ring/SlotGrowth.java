package io.keystay.ring;

import io.keystay.ring.internal.Hashes;

/**
 * Builds a {@link SlotRing}'s table by adding its slots one at a time. The result is a stored
 * format, specified in {@code docs/placement.md}: nothing that this class computes may change.
 *
 * <p>Picture the arcs dealt like cards to the n slots: card c lies in hand {@code c % n}, at place
 * {@code c / n}. A new slot takes back the cards that were dealt last, and those always lie in the
 * fullest hands, so balance needs neither counts nor a search. A hand gives up a pseudo-random card
 * in place of its last one. That mixes the neighbours on the circle, which in turn spreads one
 * slot's spill over many others.
 *
 * <p>Each new slot takes 256 to 511 arcs, and all the splits together touch each final arc less
 * than twice, so the work is linear in the size of the table.
 */
final class SlotGrowth {
  private static final int MIN_ARCS_PER_SLOT = 256;

  private final int[][] hands;
  private int slots = 1;
  private int arcs = MIN_ARCS_PER_SLOT;
  private long random;

  private SlotGrowth(int finalSlots) {
    hands = new int[finalSlots][];
    hands[0] = new int[arcs];
    for (int arc = 0; arc < arcs; arc++) {
      hands[0][arc] = arc;
    }
  }

  /** Returns the owner of each arc in the ring with so many slots. */
  static char[] replay(int slots) {
    var growth = new SlotGrowth(slots);
    while (growth.slots < slots) {
      growth.addSlot();
    }
    return growth.owners();
  }

  private void addSlot() {
    if (arcs == MIN_ARCS_PER_SLOT * slots) {
      splitArcs();
    }
    int[] taken = new int[arcs / (slots + 1)];
    for (int i = 0; i < taken.length; i++) {
      int card = arcs - 1 - i;
      int last = card / slots;
      int[] hand = hands[card - last * slots];
      int pick = draw(last + 1);
      taken[i] = hand[pick];
      hand[pick] = hand[last];
    }
    hands[slots++] = taken;
  }

  /** Halves every arc. This happens only when each hand holds exactly the minimum. */
  private void splitArcs() {
    for (int slot = 0; slot < slots; slot++) {
      int[] halves = new int[2 * MIN_ARCS_PER_SLOT];
      for (int i = 0; i < halves.length; i++) {
        halves[i] = 2 * hands[slot][i / 2] + i % 2;
      }
      hands[slot] = halves;
    }
    arcs *= 2;
  }

  /** Returns the next number below the bound from a SplitMix64 generator with seed zero. */
  private int draw(int bound) {
    random += Hashes.GOLDEN_RATIO;
    return (int) (((Hashes.mix(random) >>> 32) * bound) >>> 32);
  }

  private char[] owners() {
    char[] owners = new char[arcs];
    for (int slot = 0; slot < slots; slot++) {
      int held = (arcs - 1 - slot) / slots + 1;
      for (int i = 0; i < held; i++) {
        owners[hands[slot][i]] = (char) slot;
      }
    }
    return owners;
  }
}
