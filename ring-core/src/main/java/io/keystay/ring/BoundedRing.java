package io.keystay.ring;

import java.util.function.LongSupplier;

/**
 * Routes requests over a {@link HashRing} so that no node takes more than a set multiple of its
 * part, by weight, of the recent traffic. Thread-safe.
 *
 * <pre>{@code
 * BoundedRing<String> bounded = BoundedRing.over(ring, 1.25);
 * String node = bounded.route("user:42"); // once for each request
 * }</pre>
 *
 * <p>The rule is {@link BoundedLoad}'s: the hottest keys spill first, and return home when they
 * cool. It counts requests sent. To count those in flight, use {@link Leases}.
 *
 * @param <N> the type of the nodes
 */
public final class BoundedRing<N> {
  private final HashRing<N> ring;
  private final BoundedLoad load;

  BoundedRing(HashRing<N> ring, double factor, LongSupplier clock) {
    this.ring = ring;
    double[] weights = ring.members().stream().mapToDouble(Member::weight).toArray();
    load = new BoundedLoad(ring.circle(), weights, factor, clock);
  }

  /**
   * Returns a router that has seen no requests. When the nodes change, make another.
   *
   * @param factor the cap, as a multiple of the mean
   * @throws IllegalArgumentException unless the factor is finite and above 1
   */
  public static <N> BoundedRing<N> over(HashRing<N> ring, double factor) {
    return new BoundedRing<>(ring, factor, System::nanoTime);
  }

  /** Returns the node for one request of the key, and counts the request. */
  public N route(String key) {
    return ring.node(load.route(ring.layout().hash(key)));
  }

  /** Returns the node for one request of the key, and counts the request. */
  public N route(byte[] key) {
    return ring.node(load.route(ring.layout().hash(key)));
  }

  /** Returns the ring that gives each key its home. */
  public HashRing<N> ring() {
    return ring;
  }

  /** Returns what has been routed so far. */
  public BoundedLoad.Stats stats() {
    return load.stats();
  }
}
