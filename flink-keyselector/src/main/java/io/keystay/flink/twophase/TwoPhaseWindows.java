package io.keystay.flink.twophase;

import java.time.Duration;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.java.typeutils.TypeExtractor;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.datastream.WindowedStream;
import org.apache.flink.streaming.api.functions.windowing.ProcessWindowFunction;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;
import org.apache.flink.util.OutputTag;

/**
 * A windowed {@link TwoPhase} aggregation. Its methods mean what they do on {@link WindowedStream}.
 *
 * <p>There are no triggers or evictors, because those would see parts in place of records.
 *
 * @param <T> the type of the records
 * @param <K> the type of their keys
 */
public final class TwoPhaseWindows<T, K> {
  private final TwoPhase<T, K> phases;
  private Windowing<T> windowing;

  TwoPhaseWindows(TwoPhase<T, K> phases, Windowing<T> windowing) {
    this.phases = phases;
    this.windowing = windowing;
  }

  /**
   * Keeps each window open for late records. It then fires again for each late part, where Flink's
   * own would for each late record; the last results are the same.
   */
  public TwoPhaseWindows<T, K> allowedLateness(Duration lateness) {
    windowing = windowing.withLateness(lateness.toMillis());
    return this;
  }

  /** Sends records that are too late for all their windows to a side output of the result. */
  public TwoPhaseWindows<T, K> sideOutputLateData(OutputTag<T> tag) {
    windowing = windowing.withLateData(phases.environment().clean(tag));
    return this;
  }

  /** Emits the function's result for each key and window. */
  public <A, R> SingleOutputStreamOperator<R> aggregate(AggregateFunction<T, A, R> function) {
    return aggregate(
        function, new Unchanged<>(), phases.accumulatorType(function), phases.resultType(function));
  }

  /** Hands the function's result for each key and window to a window function. */
  public <A, V, R> SingleOutputStreamOperator<R> aggregate(
      AggregateFunction<T, A, V> function,
      ProcessWindowFunction<V, R, K, TimeWindow> windowFunction) {
    TypeInformation<R> resultType =
        TypeExtractor.getUnaryOperatorReturnType(
            windowFunction,
            ProcessWindowFunction.class,
            0,
            1,
            TypeExtractor.NO_INDEX,
            phases.resultType(function),
            null,
            true);
    return aggregate(function, windowFunction, phases.accumulatorType(function), resultType);
  }

  /** The same, for functions whose types Flink cannot infer. */
  public <A, V, R> SingleOutputStreamOperator<R> aggregate(
      AggregateFunction<T, A, V> function,
      ProcessWindowFunction<V, R, K, TimeWindow> windowFunction,
      TypeInformation<A> accumulatorType,
      TypeInformation<R> resultType) {
    var merge =
        new WindowMerge<K, A, V, R>(
            windowing.ofParts(),
            windowing.lateness(),
            phases.serializer(phases.keyType()),
            phases.merging(function, accumulatorType),
            phases.environment().clean(windowFunction));
    return phases.connect(
        function, accumulatorType, windowing.isEventTime() ? windowing : null, merge, resultType);
  }

  private static final class Unchanged<R, K> extends ProcessWindowFunction<R, R, K, TimeWindow> {
    private static final long serialVersionUID = 1L;

    @Override
    public void process(K key, Context context, Iterable<R> results, Collector<R> out) {
      results.forEach(out::collect);
    }
  }
}
