package io.keystay.flink.twophase;

import static org.apache.flink.util.Preconditions.checkArgument;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.streaming.api.windowing.assigners.MergingWindowAssigner;
import org.apache.flink.streaming.api.windowing.assigners.SlidingProcessingTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingProcessingTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.WindowAssigner;
import org.apache.flink.streaming.api.windowing.assigners.WindowAssigner.WindowAssignerContext;
import org.apache.flink.streaming.api.windowing.triggers.EventTimeTrigger;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.InstantiationUtil;
import org.apache.flink.util.OutputTag;
import org.jspecify.annotations.Nullable;

/**
 * Decides which windows a record counts in.
 *
 * <p>In event time the first phase decides, by the rules of Flink's window operator and under the
 * watermark that this operator would have had. A part names its windows, and the merge obeys.
 *
 * <p>In processing time the merge decides, when a part arrives. Windows picked by the first phase's
 * clock could have fired by then, and would fire a second time with half a result.
 */
record Windowing<T>(
    WindowAssigner<? super T, TimeWindow> assigner, long lateness, @Nullable OutputTag<T> lateData)
    implements Serializable {
  /** Random staggers agree this often in a row with a chance of at most 2^-63. */
  private static final int STAGGER_PROBES = 64;

  static <T> Windowing<T> of(WindowAssigner<? super T, TimeWindow> assigner) {
    if (assigner instanceof MergingWindowAssigner) {
      throw refusal(assigner, "session windows depend on all of a key's records at once");
    }
    if (!assigner.isEventTime()) {
      if (!(assigner instanceof TumblingProcessingTimeWindows
          || assigner instanceof SlidingProcessingTimeWindows)) {
        throw refusal(assigner, "in processing time, only tumbling and sliding windows take parts");
      }
    } else if (!(assigner.getDefaultTrigger() instanceof EventTimeTrigger)) {
      throw refusal(assigner, "its trigger would see parts in place of records");
    } else if (assigner instanceof TumblingEventTimeWindows tumbling && isStaggered(tumbling)) {
      throw refusal(assigner, "a stagger would give each part of a key different windows");
    }
    return new Windowing<>(assigner, 0, null);
  }

  Windowing<T> withLateness(long millis) {
    checkArgument(millis >= 0, "The allowed lateness cannot be negative.");
    return new Windowing<>(assigner, millis, lateData);
  }

  Windowing<T> withLateData(OutputTag<T> tag) {
    return new Windowing<>(assigner, lateness, tag);
  }

  boolean isEventTime() {
    return assigner.isEventTime();
  }

  /** Returns those of a record's windows that still accept records. */
  List<TimeWindow> openWindows(
      T value, long timestamp, long watermark, WindowAssignerContext clock) {
    Collection<TimeWindow> windows = assigner.assignWindows(value, timestamp, clock);
    List<TimeWindow> open = new ArrayList<>(windows.size());
    for (TimeWindow window : windows) {
      if (!isLate(window.maxTimestamp(), watermark)) {
        open.add(window);
      }
    }
    return open;
  }

  boolean isLate(long timestamp, long watermark) {
    long expiry = timestamp + lateness;
    return (expiry < timestamp ? Long.MAX_VALUE : expiry) <= watermark;
  }

  /** Returns the assigner for the merge. */
  @SuppressWarnings("unchecked") // The processing-time assigners that get here take any Object.
  WindowAssigner<Tuple3<?, long[], ?>, TimeWindow> ofParts() {
    return isEventTime()
        ? new Parts.NamedWindows()
        : (WindowAssigner<Tuple3<?, long[], ?>, TimeWindow>) assigner;
  }

  /** The stagger is private, so this asks copies that start at different times. */
  private static boolean isStaggered(TumblingEventTimeWindows assigner) {
    return LongStream.range(0, STAGGER_PROBES)
            .mapToObj(
                now ->
                    InstantiationUtil.cloneUnchecked(assigner)
                        .assignWindows("", 0, stoppedClock(now)))
            .distinct()
            .count()
        > 1;
  }

  private static WindowAssignerContext stoppedClock(long now) {
    return new WindowAssignerContext() {
      @Override
      public long getCurrentProcessingTime() {
        return now;
      }
    };
  }

  private static UnsupportedOperationException refusal(WindowAssigner<?, ?> assigner, String why) {
    return new UnsupportedOperationException(
        assigner
            + " cannot be aggregated exactly in two phases: "
            + why
            + ". Use plain tumbling or sliding windows, or keyBy(...).window(...) for this one.");
  }
}
