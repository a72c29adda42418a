package io.keystay.flink.twophase;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * The parts that a {@link Combiner} holds. A key's records share a part if they count in the same
 * windows, so sliding windows cost one {@code add} for each record however much they overlap.
 */
final class PartBuffer<T, K, A> {
  /** Bounds the memory held, and the time that a checkpoint waits for a flush. */
  static final int CAPACITY = 8_192;

  private final AggregateFunction<T, A, ?> function;
  private final TypeSerializer<K> keys;
  private final Map<List<TimeWindow>, Map<K, Part<A>>> panes = new HashMap<>();

  /** Counts the parts, and the windows that they name. */
  private int size;

  PartBuffer(AggregateFunction<T, A, ?> function, TypeSerializer<K> keys) {
    this.function = function;
    this.keys = keys;
  }

  void add(K key, List<TimeWindow> windows, StreamRecord<T> record) {
    Map<K, Part<A>> parts = panes.get(windows);
    if (parts == null) {
      parts = new HashMap<>();
      panes.put(windows, parts);
      size += windows.size();
    }
    Part<A> part = parts.get(key);
    if (part == null) {
      part = new Part<>(function.createAccumulator());
      // The key may be a piece of the record, which the function is free to change.
      parts.put(keys.copy(key), part);
      size++;
    }
    part.accumulator = function.add(record.getValue(), part.accumulator);
    part.timestamp = Math.max(part.timestamp, record.getTimestamp());
  }

  boolean isFull() {
    return size >= CAPACITY;
  }

  void drainTo(Consumer<StreamRecord<Tuple3<K, long[], A>>> output) {
    panes.forEach(
        (windows, parts) -> {
          long[] bounds = Parts.bounds(windows);
          parts.forEach(
              (key, part) -> {
                if (part.accumulator != null) {
                  output.accept(part.stamp(Tuple3.of(key, bounds, part.accumulator)));
                }
              });
        });
    panes.clear();
    size = 0;
  }

  private static final class Part<A> {
    /** Null if the function has had nothing to keep yet. */
    A accumulator;

    /** The latest among its records. Flink reports a missing one as the lowest value. */
    long timestamp = Long.MIN_VALUE;

    Part(A accumulator) {
      this.accumulator = accumulator;
    }

    <V> StreamRecord<V> stamp(V value) {
      return timestamp == Long.MIN_VALUE
          ? new StreamRecord<>(value)
          : new StreamRecord<>(value, timestamp);
    }
  }
}
