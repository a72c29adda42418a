package io.keystay.ring;

import java.util.function.IntPredicate;

/**
 * A ring as a walker sees it: positions in clockwise order, each with a numbered owner. Both rings
 * offer this view, so spills, leases and replicas all take the same walk.
 */
interface Circle {
  /** What a walk returns when it finds nothing. */
  int NONE = -1;

  /** Returns the number of owners, which are numbered from zero. */
  int owners();

  /** Returns the number of positions, which are numbered clockwise from zero. */
  int positions();

  /** Returns the position whose arc holds the hash. */
  int positionOf(long hash);

  int ownerAt(int position);

  /** Walks at most so many steps clockwise, and returns the first position with a fit owner. */
  default int firstPosition(int from, int steps, IntPredicate accepts) {
    int positions = positions();
    int position = from;
    for (int step = 0; step < steps; step++) {
      if (accepts.test(ownerAt(position))) {
        return position;
      }
      position = position + 1 == positions ? 0 : position + 1;
    }
    return NONE;
  }

  /** Walks at most one lap clockwise, and returns the first fit owner. */
  default int firstOwner(int from, IntPredicate accepts) {
    int position = firstPosition(from, positions(), accepts);
    return position == NONE ? NONE : ownerAt(position);
  }
}
