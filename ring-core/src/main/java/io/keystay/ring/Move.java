package io.keystay.ring;

/**
 * An arc that changes hands between two rings. A key is in it if its {@linkplain
 * HashRing#pointOf(String) point} is. An arc never wraps round the end of the circle.
 *
 * @param <T> what holds an arc: a node, or a list of replicas
 * @param first the arc's first point, at least 0
 * @param last the arc's last point, below 2^32
 * @param from the holder in the old ring
 * @param to the holder in the new ring
 */
public record Move<T>(long first, long last, T from, T to) {
  /** Returns whether a point is in this arc. */
  public boolean contains(long point) {
    return first <= point && point <= last;
  }

  /** Returns the fraction of all keys that this arc holds. */
  public double share() {
    return (double) (last - first + 1) / NodeCircle.POINTS;
  }
}
