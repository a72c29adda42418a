package io.keystay.ring;

import io.keystay.ring.internal.Hashes;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.LongSupplier;

/**
 * Routes records over a ring so that no slot takes more than a set multiple of the mean.
 *
 * <pre>{@code
 * BoundedLoad load = BoundedLoad.over(SlotRing.of(12), 1.25);
 * int slot = load.route(keyBytes); // once for each record
 * }</pre>
 *
 * <p>A record goes to its key's home while the home has room, and otherwise spills clockwise. The
 * hottest keys spill first, so the keys that share a home with a celebrity stay put. A key returns
 * home when it cools, and light traffic never spills. A key that spills is in several slots at once
 * and loses its order.
 *
 * <p>The cap applies to recent records: the last few thousand for each slot, or the last few
 * seconds if that is less. A slot may take 32 records over the cap at the start, and while traffic
 * is light, 16 more every 5 seconds.
 *
 * <p>Thread-safe. A caller waits only when more threads are inside a call than the machine has
 * cores, or than 64. Memory depends on the number of slots and not on the number of keys.
 */
public final class BoundedLoad {
  /** A cap that evens out most skew and splits few keys. */
  public static final double DEFAULT_FACTOR = 1.25;

  private final Circle circle;
  private final double[] recordWeights;
  private final BalancerPool balancers;

  BoundedLoad(Circle circle, double[] weights, double factor, LongSupplier clock) {
    checkFactor(factor);
    double meanWeight = Arrays.stream(weights).average().orElseThrow();
    this.recordWeights = Arrays.stream(weights).map(weight -> meanWeight / weight).toArray();
    this.circle = circle;
    this.balancers =
        new BalancerPool(() -> new Balancer(circle, recordWeights, factor, clock), clock);
  }

  /**
   * Returns a router that has seen no records.
   *
   * @param factor the cap, as a multiple of the mean
   * @throws IllegalArgumentException unless the factor is finite and above 1
   */
  public static BoundedLoad over(SlotRing ring, double factor) {
    return over(ring, factor, System::nanoTime);
  }

  static BoundedLoad over(SlotRing ring, double factor, LongSupplier clock) {
    double[] weights = new double[ring.slots()];
    Arrays.fill(weights, 1);
    return new BoundedLoad(ring.circle(), weights, factor, clock);
  }

  /**
   * Returns the factor, so that a setting can be checked before any router is built.
   *
   * @throws IllegalArgumentException unless the factor is finite and above 1
   */
  public static double checkFactor(double factor) {
    if (!(factor > 1 && Double.isFinite(factor))) {
      throw new IllegalArgumentException(
          "The load factor must be finite and above 1, not " + factor);
    }
    return factor;
  }

  /** Returns the slot for one record of the key, and counts the record. */
  public int route(byte[] key) {
    return route(Hashes.of(key));
  }

  /** Routes one record by a hash of your own, whose top bits must be uniform. */
  public int route(long hash) {
    return balancers.route(hash, circle.ownerAt(circle.positionOf(hash)));
  }

  /** Routes one record whose home you choose. It spills clockwise from the hash's arc. */
  public int route(long hash, int home) {
    return balancers.route(hash, Objects.checkIndex(home, circle.owners()));
  }

  /** Returns what has been routed so far. It takes time linear in the number of slots. */
  public Stats stats() {
    double[] loads = new double[circle.owners()];
    long records = 0;
    long spills = 0;
    for (Balancer balancer : balancers.balancers()) {
      balancer.addLoadsTo(loads);
      spills += balancer.spills();
      records += balancer.records();
    }
    double peak = 0;
    double total = 0;
    for (int owner = 0; owner < loads.length; owner++) {
      peak = Math.max(peak, loads[owner]);
      total += loads[owner] / recordWeights[owner];
    }
    return new Stats(records, spills, total == 0 ? 1 : peak * loads.length / total);
  }

  /**
   * What a router has done.
   *
   * @param records the records routed
   * @param spilled the records that went elsewhere than their home
   * @param peakOverMean the recent load of the fullest slot over the mean; 1 before any record
   */
  public record Stats(long records, long spilled, double peakOverMean) {}
}
