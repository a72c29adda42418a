package io.keystay.flink.twophase;

import java.util.List;
import java.util.Objects;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.metrics.Counter;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.api.windowing.assigners.WindowAssigner.WindowAssignerContext;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.streaming.runtime.streamrecord.RecordAttributes;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.jspecify.annotations.Nullable;

/**
 * The first phase: adds records into parts on the heap.
 *
 * <p>It has no state to snapshot or rescale, because it sends its parts on ahead of every
 * checkpoint barrier. It also sends them ahead of a watermark that would make one late, at the end
 * of input, when they have waited long enough and when there are too many.
 */
final class Combiner<T, K, A> extends AbstractStreamOperator<Tuple3<K, long[], A>>
    implements OneInputStreamOperator<T, Tuple3<K, long[], A>> {
  private static final long serialVersionUID = 1L;

  private final KeySelector<T, K> keySelector;
  private final TypeSerializer<K> keys;
  private final AggregateFunction<T, A, ?> function;
  private final MergeCheck<T, A> mergeCheck;
  private final @Nullable Windowing<T> windowing;
  private final long maxDelay;

  @SuppressWarnings("NullAway.Init") // Set in open, like the next two.
  private transient PartBuffer<T, K, A> parts;

  @SuppressWarnings("NullAway.Init")
  private transient Counter lateRecordsDropped;

  @SuppressWarnings("NullAway.Init")
  private transient WindowAssignerContext clock;

  private transient boolean mergeChecked;
  private transient boolean timerSet;
  private transient long watermark;

  /** The first watermark that must not overtake the parts. */
  private transient long due;

  Combiner(
      KeySelector<T, K> keySelector,
      TypeSerializer<K> keys,
      AggregateFunction<T, A, ?> function,
      MergeCheck<T, A> mergeCheck,
      @Nullable Windowing<T> windowing,
      long maxDelay) {
    this.keySelector = keySelector;
    this.keys = keys;
    this.function = function;
    this.mergeCheck = mergeCheck;
    this.windowing = windowing;
    this.maxDelay = maxDelay;
  }

  @Override
  public void open() throws Exception {
    super.open();
    parts = new PartBuffer<>(function, keys);
    lateRecordsDropped = metrics.counter("numLateRecordsDropped");
    clock =
        new WindowAssignerContext() {
          @Override
          public long getCurrentProcessingTime() {
            return processingTimeService.getCurrentProcessingTime();
          }
        };
    watermark = Long.MIN_VALUE;
    due = Long.MAX_VALUE;
  }

  @Override
  public void processElement(StreamRecord<T> record) throws Exception {
    if (!mergeChecked) {
      mergeCheck.tryOn(record.getValue());
      mergeChecked = true;
    }
    if (windowing == null) {
      add(record, List.of());
      due = record.hasTimestamp() ? Math.min(due, record.getTimestamp()) : due;
    } else {
      addToWindows(record, windowing);
    }
    if (parts.isFull()) {
      flush();
    } else if (!timerSet) {
      setTimer();
    }
  }

  @Override
  public void processWatermark(Watermark mark) throws Exception {
    watermark = mark.getTimestamp();
    if (watermark >= due) {
      flush();
    }
    super.processWatermark(mark);
  }

  @Override
  public void processWatermarkStatus(WatermarkStatus status) {
    flush();
    output.emitRecordAttributes(Idleness.encode(status));
  }

  /** Ends upstream's attributes here: between the phases they carry {@link Idleness}. */
  @Override
  public void processRecordAttributes(RecordAttributes attributes) {}

  @Override
  public void prepareSnapshotPreBarrier(long checkpointId) {
    flush();
  }

  @Override
  public void finish() {
    flush();
  }

  private void addToWindows(StreamRecord<T> record, Windowing<T> windowing) throws Exception {
    List<TimeWindow> windows =
        windowing.openWindows(record.getValue(), record.getTimestamp(), watermark, clock);
    if (!windows.isEmpty()) {
      add(record, windows);
      for (TimeWindow window : windows) {
        due = Math.min(due, window.maxTimestamp());
      }
    } else if (windowing.isLate(record.getTimestamp(), watermark)) {
      if (windowing.lateData() == null) {
        lateRecordsDropped.inc();
      } else {
        output.collect(windowing.lateData(), record);
      }
    }
  }

  private void add(StreamRecord<T> record, List<TimeWindow> windows) throws Exception {
    K key = Objects.requireNonNull(keySelector.getKey(record.getValue()), "A key is null");
    parts.add(key, windows, record);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The task fails if a timer does.
  private void setTimer() {
    timerSet = true;
    processingTimeService.registerTimer(
        processingTimeService.getCurrentProcessingTime() + maxDelay,
        time -> {
          timerSet = false;
          flush();
        });
  }

  private void flush() {
    parts.drainTo(output::collect);
    due = Long.MAX_VALUE;
  }
}
