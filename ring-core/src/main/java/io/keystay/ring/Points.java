package io.keystay.ring;

import java.util.List;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * The points of a ring's nodes in clockwise order. Equal points are in the order of the nodes.
 *
 * <p>Sorting takes 16 bytes a point, twice what the finished ring keeps. So a large ring's circle
 * is cut into equal sectors, and only one sector's points are held at a time: the others are made
 * again when their turn comes.
 */
final class Points {
  private static final int POINTS_PER_SECTOR = 1 << 22;
  private static final int DIGIT_BITS = 11;
  private static final int DIGITS = 1 << DIGIT_BITS;

  private final Layout layout;
  private final List<? extends Member<?>> members;
  private final long[] counts;
  private final int size;
  private final int[] sectorSizes;

  private long[] held = {};
  private int heldSector = -1;
  private int filled;

  Points(Layout layout, List<? extends Member<?>> members) {
    this(layout, members, POINTS_PER_SECTOR);
  }

  Points(Layout layout, List<? extends Member<?>> members, int pointsPerSector) {
    this.layout = layout;
    this.members = members;
    counts = layout.pointCounts(members);
    double total = LongStream.of(counts).asDoubleStream().sum();
    if (total > HashRing.MAX_POINTS) {
      throw tooMany(total, "a ring holds at most " + HashRing.MAX_POINTS);
    }
    size = (int) total;
    sectorSizes = new int[(size + pointsPerSector - 1) / pointsPerSector];
    if (sectors() == 1) {
      sectorSizes[0] = size;
    } else {
      generate(entry -> sectorSizes[sectorOf(entry)]++);
    }
  }

  /** Returns the refusal of a ring of so many points, given the limit that they are past. */
  static IllegalArgumentException tooMany(double points, String limit) {
    return new IllegalArgumentException(
        ("These nodes and weights need %.0f points, and %s;"
                + " scale the weights down so that a typical one is 1, or lower pointsPerNode")
            .formatted(points, limit));
  }

  static long point(long entry) {
    return entry >>> 32;
  }

  static int owner(long entry) {
    return (int) entry;
  }

  int size() {
    return size;
  }

  int owners() {
    return counts.length;
  }

  int sectors() {
    return sectorSizes.length;
  }

  /** Returns a sector's entries in order. Each holds a {@link #point} and its {@link #owner}. */
  long[] sector(int sector) {
    if (sector != heldSector) {
      held = new long[sectorSizes[sector]];
      heldSector = sector;
      filled = 0;
      generate(
          entry -> {
            if (sectorOf(entry) == sector) {
              held[filled++] = entry;
            }
          });
      held = sorted(held);
    }
    return held;
  }

  /** Returns the owners that got no point, as ketama's rounding can leave a very light one. */
  int[] ownersWithoutPoints() {
    return IntStream.range(0, counts.length).filter(owner -> counts[owner] == 0).toArray();
  }

  private void generate(LongConsumer entries) {
    for (int i = 0; i < counts.length; i++) {
      int owner = i;
      layout.points(
          layout.label(members.get(owner).name()),
          (int) counts[owner],
          point -> entries.accept((long) point << 32 | owner));
    }
  }

  private int sectorOf(long entry) {
    return (int) ((point(entry) * sectors()) >>> 32);
  }

  /** A stable radix sort on the points, since a comparison sort would be most of a build's time. */
  private static long[] sorted(long[] entries) {
    long[] from = entries;
    long[] to = new long[entries.length];
    for (int shift = 32; shift < Long.SIZE; shift += DIGIT_BITS) {
      int[] next = new int[DIGITS + 1];
      for (long entry : from) {
        next[digit(entry, shift) + 1]++;
      }
      for (int digit = 1; digit < DIGITS; digit++) {
        next[digit] += next[digit - 1];
      }
      for (long entry : from) {
        to[next[digit(entry, shift)]++] = entry;
      }
      long[] spare = from;
      from = to;
      to = spare;
    }
    return from;
  }

  private static int digit(long entry, int shift) {
    return (int) (entry >>> shift) & (DIGITS - 1);
  }
}
