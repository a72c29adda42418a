package io.keystay.flink.twophase;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.streaming.api.windowing.assigners.WindowAssigner;
import org.apache.flink.streaming.api.windowing.assigners.WindowAssigner.WindowAssignerContext;
import org.apache.flink.streaming.api.windowing.triggers.EventTimeTrigger;
import org.apache.flink.streaming.api.windowing.triggers.Trigger;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.jspecify.annotations.Nullable;

/**
 * What travels between the phases. A part is a tuple of a key, the start and end of each event-time
 * window that it counts in, and an accumulator. No snapshot ever holds one.
 */
final class Parts {
  private Parts() {}

  static <K, A> TypeInformation<Tuple3<K, long[], A>> type(
      TypeInformation<K> key, TypeInformation<A> accumulator) {
    return Types.TUPLE(key, Types.PRIMITIVE_ARRAY(Types.LONG), accumulator);
  }

  static long[] bounds(List<TimeWindow> windows) {
    long[] bounds = new long[2 * windows.size()];
    for (int i = 0; i < windows.size(); i++) {
      bounds[2 * i] = windows.get(i).getStart();
      bounds[2 * i + 1] = windows.get(i).getEnd();
    }
    return bounds;
  }

  static <K, A> KeySelector<Tuple3<K, long[], A>, K> key() {
    return part -> part.f0;
  }

  /** Puts a part in the windows that it names. */
  static final class NamedWindows extends WindowAssigner<Tuple3<?, long[], ?>, TimeWindow> {
    private static final long serialVersionUID = 1L;

    @Override
    public Collection<TimeWindow> assignWindows(
        Tuple3<?, long[], ?> part, long timestamp, WindowAssignerContext context) {
      List<TimeWindow> windows = new ArrayList<>(part.f1.length / 2);
      for (int i = 0; i < part.f1.length; i += 2) {
        windows.add(new TimeWindow(part.f1[i], part.f1[i + 1]));
      }
      return windows;
    }

    @Override
    @SuppressWarnings("unchecked") // The trigger takes any Object.
    public Trigger<Tuple3<?, long[], ?>, TimeWindow> getDefaultTrigger() {
      return (Trigger<Tuple3<?, long[], ?>, TimeWindow>) (Trigger<?, ?>) EventTimeTrigger.create();
    }

    @Override
    public TypeSerializer<TimeWindow> getWindowSerializer(ExecutionConfig config) {
      return new TimeWindow.Serializer();
    }

    @Override
    public boolean isEventTime() {
      return true;
    }
  }

  /** The user's function with parts for input. State holds the user's own accumulators. */
  record Merging<K, A, R>(AggregateFunction<?, A, R> function, TypeSerializer<A> accumulators)
      implements AggregateFunction<Tuple3<K, long[], A>, A, R> {
    AggregatingStateDescriptor<Tuple3<K, long[], A>, A, R> state(String name) {
      return new AggregatingStateDescriptor<>(name, this, accumulators.duplicate());
    }

    /** A key's first part becomes its accumulator, so there is no empty one. */
    @Override
    public @Nullable A createAccumulator() {
      return null;
    }

    /** The copy keeps windows that overlap from sharing an accumulator, or any piece of one. */
    @Override
    public A add(Tuple3<K, long[], A> part, @Nullable A accumulator) {
      A addition = accumulators.copy(part.f2);
      return accumulator == null ? addition : merge(accumulator, addition);
    }

    @Override
    public A merge(A first, A second) {
      return MergeCheck.merge(function, first, second);
    }

    @Override
    public R getResult(A accumulator) {
      return function.getResult(accumulator);
    }
  }
}
