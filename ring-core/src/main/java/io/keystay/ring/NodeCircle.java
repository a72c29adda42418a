package io.keystay.ring;

/**
 * A circle of 2^32 points, cut into arcs that are found without a search.
 *
 * <p>Each node's point ends an arc. A sorted array of those ends would need a binary search, and an
 * index into it a second cache miss. Instead the circle is also divided into equal cells, two for
 * each point, and the array is laid out so that the arc that ends in cell i is at position i, or a
 * little later if other arcs crowd it. A position that would stay empty gets an extra cut at the
 * end of its cell, which splits an arc and changes no owner. A lookup multiplies to find its cell,
 * and then steps over the few arcs that end before its point: usually none or one.
 *
 * <p>An arc is one int: its end, shifted left to make room for its owner. That loses the end's top
 * bits, which the position implies. Two ends are compared by the sign of their difference, as TCP
 * compares sequence numbers, and the constructor uses enough cells for that always to be right.
 *
 * <p>Where points collide the later ones end arcs of no length. No key is found there, but the walk
 * meets their owners, so the next node clockwise is always the one that a removal would promote.
 */
final class NodeCircle implements Circle {
  static final long POINTS = 1L << 32;
  static final long LAST_POINT = POINTS - 1;

  private static final int CELLS_PER_POINT = 2;
  private static final long BYTES_PER_POINT = (long) Integer.BYTES * CELLS_PER_POINT;

  /** How many arcs a lookup compares at once, without a branch that it could mispredict. */
  private static final int WINDOW = 4;

  private final int owners;
  private final int ownerBits;
  private final int ownerMask;
  private final int cells;
  private final int[] arcs;

  /** Returns the circle of some points, or refuses them if the heap cannot hold it. */
  static NodeCircle of(Points points) {
    if (BYTES_PER_POINT * points.size() > Runtime.getRuntime().maxMemory()) {
      throw tooLargeForTheHeap(points);
    }
    try {
      return new NodeCircle(points);
    } catch (OutOfMemoryError e) {
      // How much of a heap one array can take is known only by asking for it.
      IllegalArgumentException refusal = tooLargeForTheHeap(points);
      refusal.initCause(e);
      throw refusal;
    }
  }

  private NodeCircle(Points points) {
    owners = points.owners();
    ownerBits = Integer.SIZE - Integer.numberOfLeadingZeros(owners - 1);
    ownerMask = (1 << ownerBits) - 1;

    int enough = CELLS_PER_POINT * points.size();
    long crowding = crowding(points, enough);
    while ((crowding + WINDOW + 2) << (ownerBits + 1) > enough) {
      enough = Math.multiplyExact(enough, 2);
      crowding = crowding(points, enough);
    }
    cells = enough;

    int[] withoutPoints = points.ownersWithoutPoints();
    arcs = new int[cells + (int) crowding + WINDOW + withoutPoints.length];
    int position = 0;
    for (int sector = 0; sector < points.sectors(); sector++) {
      for (long entry : points.sector(sector)) {
        for (int cell = cellOf(Points.point(entry), cells); position < cell; position++) {
          arcs[position] = arc(endOfCell(position), Points.owner(entry));
        }
        arcs[position++] = arc(Points.point(entry), Points.owner(entry));
      }
    }
    // What follows the last point wraps round to the first.
    for (; position < arcs.length - withoutPoints.length; position++) {
      arcs[position] = arc(endOfCell(position), arcs[0] & ownerMask);
    }
    for (int owner : withoutPoints) {
      arcs[position++] = arc(LAST_POINT, owner);
    }
  }

  @Override
  public int owners() {
    return owners;
  }

  @Override
  public int positions() {
    return arcs.length;
  }

  @Override
  public int positionOf(long hash) {
    long point = hash >>> 32;
    int sought = (int) point << ownerBits;
    int position = cellOf(point, cells);
    position +=
        ((arcs[position] - sought) >>> 31)
            + ((arcs[position + 1] - sought) >>> 31)
            + ((arcs[position + 2] - sought) >>> 31)
            + ((arcs[position + 3] - sought) >>> 31);
    while (arcs[position] - sought < 0) {
      position++;
    }
    return position;
  }

  @Override
  public int ownerAt(int position) {
    return arcs[position] & ownerMask;
  }

  /** Returns the last point of the arc at a position. */
  long endAt(int position) {
    long near = endOfCell(position);
    return near + ((arcs[position] - ((int) near << ownerBits)) >> ownerBits);
  }

  /** Returns the fraction of the circle that each owner has. */
  double[] shares() {
    double[] shares = new double[owners];
    long previous = -1;
    for (int position = 0; position < arcs.length; position++) {
      long end = endAt(position);
      shares[ownerAt(position)] += (double) (end - previous) / POINTS;
      previous = end;
    }
    return shares;
  }

  private int arc(long end, int owner) {
    return (int) end << ownerBits | owner;
  }

  private long endOfCell(int cell) {
    return Math.min(LAST_POINT, ((cell + 1) * POINTS - 1) / cells);
  }

  private static int cellOf(long point, int cells) {
    return (int) ((point * cells) >>> 32);
  }

  /** Returns the farthest that any point would be pushed past its cell. */
  private static int crowding(Points points, int cells) {
    int farthest = 0;
    int position = -1;
    for (int sector = 0; sector < points.sectors(); sector++) {
      for (long entry : points.sector(sector)) {
        int cell = cellOf(Points.point(entry), cells);
        position = Math.max(position + 1, cell);
        farthest = Math.max(farthest, position - cell);
      }
    }
    return farthest;
  }

  private static IllegalArgumentException tooLargeForTheHeap(Points points) {
    long megabytes = (BYTES_PER_POINT * points.size()) >> 20;
    return Points.tooMany(
        points.size(), "the heap (-Xmx) has no room for their %d MiB".formatted(megabytes));
  }
}
