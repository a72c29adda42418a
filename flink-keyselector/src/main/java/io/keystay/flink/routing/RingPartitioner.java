package io.keystay.flink.routing;

import io.keystay.ring.BoundedLoad;
import io.keystay.ring.SlotRing;
import io.keystay.ring.internal.Hashes;
import java.util.function.LongToIntFunction;
import org.apache.flink.api.common.functions.Partitioner;
import org.jspecify.annotations.Nullable;

/**
 * Sends each key to its home on a ring of subtasks, for an operator that gains from seeing the same
 * keys again but has no keyed state: one with a cache, a batch or a connection for each key.
 *
 * <pre>{@code
 * orders.partitionCustom(RingPartitioner.bounded(), Order::customerId).map(new LookUpCustomer());
 * }</pre>
 *
 * <p>It has no key groups, so keys spread evenly at any parallelism, and one more subtask takes its
 * share of keys and moves no others.
 *
 * <p>A key may be a string, a boxed primitive, an enum, a {@code UUID}, a big number, a {@code
 * java.time} value or null; or an array, list, tuple or record of those. It has the same home in
 * every JVM. Any other key is refused. Not thread-safe: Flink gives each sender a copy.
 *
 * @param <K> the type of the keys
 */
public final class RingPartitioner<K> implements Partitioner<K> {
  private static final long serialVersionUID = 1L;

  private final @Nullable Double loadFactor;
  private transient @Nullable LongToIntFunction route;
  private transient int subtasks;

  private RingPartitioner(@Nullable Double loadFactor) {
    this.loadFactor = loadFactor;
  }

  /** Returns a partitioner that always sends a key home, so its records stay in order. */
  public static <K> RingPartitioner<K> strict() {
    return new RingPartitioner<>(null);
  }

  /** Returns a partitioner that caps each subtask at 1.25 times the mean load. */
  public static <K> RingPartitioner<K> bounded() {
    return bounded(BoundedLoad.DEFAULT_FACTOR);
  }

  /**
   * Returns a partitioner that spills what an overloaded subtask cannot take, hot keys first. A key
   * that spills loses its order.
   *
   * @param loadFactor the cap over the mean load, above 1
   */
  public static <K> RingPartitioner<K> bounded(double loadFactor) {
    BoundedLoad.checkFactor(loadFactor);
    return new RingPartitioner<>(loadFactor);
  }

  @Override
  public int partition(@Nullable K key, int numPartitions) {
    if (route == null || subtasks != numPartitions) {
      SlotRing ring = SlotRing.of(numPartitions);
      route = loadFactor == null ? ring::slotOfHash : BoundedLoad.over(ring, loadFactor)::route;
      subtasks = numPartitions;
    }
    // Each sender bounds only its own records. Without the mix, one that reads a Kafka partition
    // placed by Keystay would find the same home for all its keys, and spill most of them.
    return route.applyAsInt(Hashes.mix(KeyHashes.of(key)));
  }
}
