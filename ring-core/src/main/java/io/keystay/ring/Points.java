package io.keystay.ring;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The points of a ring's nodes in clockwise order. Equal points are in the order of the nodes. */
final class Points {
  private static final int DIGIT_BITS = 11;
  private static final int DIGITS = 1 << DIGIT_BITS;

  private final long[] counts;

  /** Each entry is a point in the high half and its owner in the low half. */
  private long[] entries;

  private int size;

  Points(Layout layout, List<? extends Member<?>> members) {
    counts = layout.pointCounts(members);
    double total = LongStream.of(counts).asDoubleStream().sum();
    if (total > HashRing.MAX_POINTS) {
      throw new IllegalArgumentException(
          ("These nodes and weights need %.0f points, and a ring holds at most %d;"
                  + " scale the weights down so that a typical one is 1, or lower pointsPerNode")
              .formatted(total, HashRing.MAX_POINTS));
    }
    entries = new long[(int) total];
    for (int i = 0; i < counts.length; i++) {
      int owner = i;
      layout.points(
          layout.label(members.get(owner).name()),
          (int) counts[owner],
          point -> entries[size++] = (long) point << 32 | owner);
    }
    sort();
  }

  int size() {
    return size;
  }

  int owners() {
    return counts.length;
  }

  long point(int index) {
    return entries[index] >>> 32;
  }

  int owner(int index) {
    return (int) entries[index];
  }

  /** Returns the owners that got no point, as ketama's rounding can leave a very light one. */
  int[] ownersWithoutPoints() {
    return IntStream.range(0, counts.length).filter(owner -> counts[owner] == 0).toArray();
  }

  /** A stable radix sort on the points, since a comparison sort would be most of a build's time. */
  private void sort() {
    long[] from = entries;
    long[] to = new long[size];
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
      entries = to;
      to = from;
      from = entries;
    }
  }

  private static int digit(long entry, int shift) {
    return (int) (entry >>> shift) & (DIGITS - 1);
  }
}
