package io.keystay.flink.twophase;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;

/** What streams have emitted so far, on a cluster in this JVM. */
final class Results<T> {
  private static final Map<String, Results<?>> RESULTS = new ConcurrentHashMap<>();

  private final String id = UUID.randomUUID().toString();
  private final Queue<Object> values = new ConcurrentLinkedQueue<>();
  private final Queue<Object> behindTheWatermark = new ConcurrentLinkedQueue<>();
  private final Map<Integer, WatermarkStatus> statuses = new ConcurrentHashMap<>();

  Results() {
    RESULTS.put(id, this);
  }

  static <T> Results<T> of(DataStream<T> stream) {
    return new Results<T>().listenTo(stream);
  }

  /** Returns the last result under each name. */
  static Map<String, Long> last(Results<Tuple2<String, Long>> results) {
    Map<String, Long> last = new HashMap<>();
    results.all().forEach(result -> last.put(result.f0, result.f1));
    return last;
  }

  /** The listener is chained to the stream's operator, which keeps each key's results in order. */
  Results<T> listenTo(DataStream<T> stream) {
    stream
        .transform("Listen", stream.getType(), new Listener<T>(id))
        .setParallelism(stream.getParallelism());
    return this;
  }

  @SuppressWarnings("unchecked")
  List<T> all() {
    return (List<T>) List.copyOf(values);
  }

  /** Returns the values that an event-time operator downstream would take for late. */
  List<Object> behindTheWatermark() {
    return List.copyOf(behindTheWatermark);
  }

  /** Returns how many subtasks are idle. */
  long idle() {
    return statuses.values().stream().filter(WatermarkStatus::isIdle).count();
  }

  private static final class Listener<T> extends AbstractStreamOperator<T>
      implements OneInputStreamOperator<T, T> {
    private static final long serialVersionUID = 1L;

    private final String id;
    private long watermark = Long.MIN_VALUE;

    Listener(String id) {
      this.id = id;
    }

    @Override
    public void processElement(StreamRecord<T> record) {
      RESULTS.get(id).values.add(record.getValue());
      if (record.getTimestamp() <= watermark) {
        RESULTS.get(id).behindTheWatermark.add(record.getValue());
      }
    }

    @Override
    public void processWatermark(Watermark mark) {
      watermark = mark.getTimestamp();
    }

    @Override
    public void processWatermarkStatus(WatermarkStatus status) {
      int subtask = getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
      RESULTS.get(id).statuses.put(subtask, status);
    }
  }
}
