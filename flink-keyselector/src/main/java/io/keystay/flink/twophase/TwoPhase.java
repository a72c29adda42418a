package io.keystay.flink.twophase;

import static org.apache.flink.util.Preconditions.checkArgument;

import io.keystay.flink.internal.compat.FlinkVersion;
import io.keystay.flink.internal.edge.KeyTypes;
import io.keystay.ring.BoundedLoad;
import java.time.Duration;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.functions.RichFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.api.java.typeutils.TypeExtractor;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.windowing.assigners.WindowAssigner;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.jspecify.annotations.Nullable;

/**
 * Aggregates by key in two phases, so that a celebrity key does not overload one subtask.
 *
 * <pre>{@code
 * TwoPhase.keyBy(orders, Order::customerId).aggregate(new Revenue());
 * }</pre>
 *
 * <p>The first phase receives records with bounded load: a key stays at home unless that subtask is
 * overloaded. It adds them into short-lived accumulators, the parts. The second phase is keyed, and
 * merges each part into the key's state.
 *
 * <p>The final results are those of a plain {@code keyBy}, provided that the function's result does
 * not depend on the order of records and that {@link AggregateFunction#merge} of two accumulators
 * equals adding all their records to one. It works on any state backend; in a job that has
 * Keystay's, the merged state also stays where it is on a rescale. Instances are immutable.
 *
 * @param <T> the type of the records
 * @param <K> the type of their keys
 */
public final class TwoPhase<T, K> {
  private static final Duration DEFAULT_MAX_DELAY = Duration.ofMillis(100);

  private final DataStream<T> input;
  private final KeySelector<T, K> key;
  private final TypeInformation<K> keyType;
  private final double loadFactor;
  private final Duration maxDelay;

  private TwoPhase(
      DataStream<T> input,
      KeySelector<T, K> key,
      TypeInformation<K> keyType,
      double loadFactor,
      Duration maxDelay) {
    this.input = input;
    this.key = key;
    this.keyType = keyType;
    this.loadFactor = loadFactor;
    this.maxDelay = maxDelay;
  }

  /** Takes the place of {@link DataStream#keyBy(KeySelector)}, and accepts the same keys. */
  public static <T, K> TwoPhase<T, K> keyBy(DataStream<T> input, KeySelector<T, K> key) {
    return keyBy(input, key, TypeExtractor.getKeySelectorTypes(key, input.getType()));
  }

  /** Takes the place of {@link DataStream#keyBy(KeySelector, TypeInformation)}. */
  public static <T, K> TwoPhase<T, K> keyBy(
      DataStream<T> input, KeySelector<T, K> key, TypeInformation<K> keyType) {
    FlinkVersion.check();
    KeyTypes.requireStableHash(keyType);
    return new TwoPhase<>(
        input,
        input.getExecutionEnvironment().clean(key),
        keyType,
        BoundedLoad.DEFAULT_FACTOR,
        DEFAULT_MAX_DELAY);
  }

  /** Caps each first-phase subtask at this multiple of the mean load. The default is 1.25. */
  public TwoPhase<T, K> loadFactor(double factor) {
    BoundedLoad.checkFactor(factor);
    return new TwoPhase<>(input, key, keyType, factor, maxDelay);
  }

  /**
   * Sets how long the first phase may hold a part. A longer delay leaves fewer parts to merge. The
   * default is 100 ms.
   */
  public TwoPhase<T, K> maxDelay(Duration delay) {
    checkArgument(delay.toMillis() > 0, "maxDelay must be at least 1 ms, but is %s", delay);
    return new TwoPhase<>(input, key, keyType, loadFactor, delay);
  }

  /**
   * Aggregates in windows.
   *
   * @throws UnsupportedOperationException if two phases cannot give this assigner's results
   *     exactly, as with session windows
   */
  public TwoPhaseWindows<T, K> window(WindowAssigner<? super T, TimeWindow> assigner) {
    return new TwoPhaseWindows<>(this, Windowing.of(assigner));
  }

  /**
   * Keeps a running aggregate for each key, and emits the key with its result whenever a part has
   * been merged. An update carries the latest timestamp among the records that it adds.
   */
  public <A, R> SingleOutputStreamOperator<Tuple2<K, R>> aggregate(
      AggregateFunction<T, A, R> function) {
    return aggregate(function, accumulatorType(function), resultType(function));
  }

  /** Keeps a running aggregate with a function whose types Flink cannot infer. */
  public <A, R> SingleOutputStreamOperator<Tuple2<K, R>> aggregate(
      AggregateFunction<T, A, R> function,
      TypeInformation<A> accumulatorType,
      TypeInformation<R> resultType) {
    var merge = new RunningMerge<K, A, R>(merging(function, accumulatorType));
    return connect(function, accumulatorType, null, merge, Types.TUPLE(keyType, resultType));
  }

  <A> TypeInformation<A> accumulatorType(AggregateFunction<T, A, ?> function) {
    return TypeExtractor.getAggregateFunctionAccumulatorType(
        function, input.getType(), null, false);
  }

  <R> TypeInformation<R> resultType(AggregateFunction<T, ?, R> function) {
    return TypeExtractor.getAggregateFunctionReturnType(function, input.getType(), null, false);
  }

  TypeInformation<K> keyType() {
    return keyType;
  }

  StreamExecutionEnvironment environment() {
    return input.getExecutionEnvironment();
  }

  <X> TypeSerializer<X> serializer(TypeInformation<X> type) {
    return type.createSerializer(input.getExecutionConfig().getSerializerConfig());
  }

  /** Returns the second phase's view of the user's function. */
  <A, R> Parts.Merging<K, A, R> merging(
      AggregateFunction<T, A, R> function, TypeInformation<A> accumulatorType) {
    if (function instanceof RichFunction) {
      throw new UnsupportedOperationException(
          "As in Flink's own windows, the aggregate function cannot be a RichFunction.");
    }
    return new Parts.Merging<>(environment().clean(function), serializer(accumulatorType));
  }

  /** Adds both phases to the job. Without a windowing, the first phase groups by key alone. */
  <A, R> SingleOutputStreamOperator<R> connect(
      AggregateFunction<T, A, ?> function,
      TypeInformation<A> accumulatorType,
      @Nullable Windowing<T> eventTime,
      OneInputStreamOperator<Tuple3<K, long[], A>, R> merge,
      TypeInformation<R> resultType) {
    var check =
        new MergeCheck<>(function, serializer(input.getType()), serializer(accumulatorType));
    var combiner =
        new Combiner<>(key, serializer(keyType), function, check, eventTime, maxDelay.toMillis());
    SingleOutputStreamOperator<Tuple3<K, long[], A>> parts =
        SpillingEdge.from(input, key, loadFactor)
            .transform("Pre-aggregate", Parts.type(keyType, accumulatorType), combiner);
    return new BothPhases<>(
        parts,
        HomeEdge.from(parts, keyType).transform("Merge", resultType, merge),
        eventTime == null ? null : eventTime.lateData());
  }
}
