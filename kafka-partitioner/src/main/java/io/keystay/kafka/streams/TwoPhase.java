package io.keystay.kafka.streams;

import io.keystay.kafka.streams.internal.compat.StreamsVersion;
import io.keystay.kafka.streams.internal.twophase.Aggregation;
import io.keystay.kafka.streams.internal.twophase.FirstPhase;
import io.keystay.ring.BoundedLoad;
import java.time.Duration;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.kstream.Aggregator;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.Initializer;
import org.apache.kafka.streams.kstream.KGroupedStream;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Merger;
import org.apache.kafka.streams.kstream.Named;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.VersionedBytesStoreSupplier;

/**
 * Aggregates by key in two phases, so that a celebrity key does not overload one task.
 *
 * <pre>{@code
 * KTable<String, Long> views =
 *     TwoPhase.groupByKey(clicks, "views", Serdes.String(), Serdes.String()).count();
 * }</pre>
 *
 * <p>The first phase adds records into short-lived aggregates, the parts. While that is cheap, it
 * does so in the task that reads them. Otherwise it first sends them through a repartition topic of
 * its own, with bounded load: a key stays at home unless that partition is overloaded. The second
 * phase merges each part into an ordinary table, at its key's ordinary partition.
 *
 * <p>The table ends as {@link KStream#groupByKey} would leave it, under the application's own
 * processing guarantee, provided that the aggregate does not depend on the order of records. There
 * are no windows, because what a window drops as late depends on the order in one partition.
 * Instances are immutable.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public final class TwoPhase<K, V> {
  private static final Duration DEFAULT_MAX_DELAY = Duration.ofMillis(100);

  private final KStream<K, V> input;
  private final String name;
  private final Serde<K> keys;
  private final Serde<V> values;
  private final double loadFactor;
  private final Duration maxDelay;

  private TwoPhase(
      KStream<K, V> input,
      String name,
      Serde<K> keys,
      Serde<V> values,
      double loadFactor,
      Duration maxDelay) {
    this.input = input;
    this.name = name;
    this.keys = keys;
    this.values = values;
    this.loadFactor = loadFactor;
    this.maxDelay = maxDelay;
  }

  /**
   * Takes the place of {@link KStream#groupByKey}, and like it skips null keys and values.
   *
   * @param name names the table's store and the two repartition topics, so each aggregation needs
   *     its own, and keeps it for the life of the application
   */
  public static <K, V> TwoPhase<K, V> groupByKey(
      KStream<K, V> input, String name, Serde<K> keys, Serde<V> values) {
    StreamsVersion.requireSupported();
    return new TwoPhase<>(input, name, keys, values, BoundedLoad.DEFAULT_FACTOR, DEFAULT_MAX_DELAY);
  }

  /** Caps each first-phase partition at this multiple of the mean load. The default is 1.25. */
  public TwoPhase<K, V> loadFactor(double factor) {
    BoundedLoad.checkFactor(factor);
    return new TwoPhase<>(input, name, keys, values, factor, maxDelay);
  }

  /**
   * Sets how long the first phase may hold a part; every commit sends it on in any case. A longer
   * delay leaves fewer parts to merge. The default is 100 ms.
   */
  public TwoPhase<K, V> maxDelay(Duration delay) {
    if (delay.toMillis() < 1) {
      throw new IllegalArgumentException("maxDelay must be at least 1 ms, but is " + delay);
    }
    return new TwoPhase<>(input, name, keys, values, loadFactor, delay);
  }

  /** Counts each key's records, like {@link KGroupedStream#count()}. */
  public KTable<K, Long> count() {
    return aggregate(
        () -> 0L, (key, value, count) -> count + 1, (key, a, b) -> a + b, Serdes.Long());
  }

  /**
   * Aggregates each key's values, like {@link KGroupedStream#aggregate}.
   *
   * @param initializer returns an empty aggregate: each part starts from one
   * @param aggregator adds a value, and never returns null
   * @param merger returns what adding the values of both its arguments to one aggregate would
   */
  public <A> KTable<K, A> aggregate(
      Initializer<A> initializer,
      Aggregator<? super K, ? super V, A> aggregator,
      Merger<? super K, A> merger,
      Serde<A> aggregates) {
    return aggregate(
        initializer,
        aggregator,
        merger,
        aggregates,
        Materialized.<K, A, KeyValueStore<Bytes, byte[]>>as(name)
            .withKeySerde(keys)
            .withValueSerde(aggregates));
  }

  /**
   * Aggregates each key's values into a store of the caller's choice.
   *
   * @throws IllegalArgumentException if the store is versioned
   */
  public <A> KTable<K, A> aggregate(
      Initializer<A> initializer,
      Aggregator<? super K, ? super V, A> aggregator,
      Merger<? super K, A> merger,
      Serde<A> aggregates,
      Materialized<K, A, KeyValueStore<Bytes, byte[]>> store) {
    if (new StoreChoice<>(store).isVersioned()) {
      throw new IllegalArgumentException(
          "The two-phase aggregation "
              + name
              + " cannot be exact in a versioned store, which would drop the parts of a task that lags. Use a plain key-value store, or groupByKey.");
    }
    var aggregation = new Aggregation<K, V, A>(name, initializer, aggregator, merger, aggregates);
    return new FirstPhase<>(aggregation, keys, values, maxDelay)
        .parts(input, loadFactor)
        .groupByKey(Grouped.with(keys, aggregates))
        .aggregate(() -> null, aggregation::merge, Named.as(name + "-merge-parts"), store);
  }

  /** Only a subclass can see which store a {@link Materialized} asks for. */
  private static final class StoreChoice<K, A>
      extends Materialized<K, A, KeyValueStore<Bytes, byte[]>> {
    StoreChoice(Materialized<K, A, KeyValueStore<Bytes, byte[]>> choice) {
      super(choice);
    }

    boolean isVersioned() {
      return storeSupplier instanceof VersionedBytesStoreSupplier;
    }
  }
}
