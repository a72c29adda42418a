package io.keystay.flink.twophase;

import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.streaming.api.functions.windowing.ProcessWindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.WindowAssigner;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.streaming.runtime.operators.windowing.WindowOperator;
import org.apache.flink.streaming.runtime.operators.windowing.functions.InternalSingleValueProcessWindowFunction;
import org.apache.flink.streaming.runtime.streamrecord.RecordAttributes;

/**
 * The second phase of a windowed aggregate: Flink's own window operator, fed with parts.
 *
 * <p>That class is internal. It is extended only because {@link Idleness} needs one method that no
 * public function can reach.
 */
final class WindowMerge<K, A, V, R>
    extends WindowOperator<K, Tuple3<K, long[], A>, V, R, TimeWindow> {
  private static final long serialVersionUID = 1L;

  /** Flink's own name, so that a savepoint suits one phase and two alike. */
  private static final String STATE_NAME = "window-contents";

  WindowMerge(
      WindowAssigner<Tuple3<?, long[], ?>, TimeWindow> assigner,
      long lateness,
      TypeSerializer<K> keys,
      Parts.Merging<K, A, V> merging,
      ProcessWindowFunction<V, R, K, TimeWindow> windowFunction) {
    super(
        assigner,
        new TimeWindow.Serializer(),
        Parts.key(),
        keys,
        merging.state(STATE_NAME),
        new InternalSingleValueProcessWindowFunction<>(windowFunction),
        assigner.getDefaultTrigger(),
        lateness,
        null);
  }

  @Override
  public void processRecordAttributes(RecordAttributes attributes) throws Exception {
    processWatermarkStatus(Idleness.decode(attributes));
  }
}
