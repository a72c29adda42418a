package io.keystay.flink.twophase;

import org.apache.flink.api.common.state.AggregatingState;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.RecordAttributes;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** The second phase of a running aggregate: merges a part and emits its key's new result. */
final class RunningMerge<K, A, R> extends AbstractStreamOperator<Tuple2<K, R>>
    implements OneInputStreamOperator<Tuple3<K, long[], A>, Tuple2<K, R>> {
  private static final long serialVersionUID = 1L;

  /** Snapshots know the state by this name. */
  static final String STATE_NAME = "aggregate";

  private final Parts.Merging<K, A, R> merging;

  @SuppressWarnings("NullAway.Init") // Set in open.
  private transient AggregatingState<Tuple3<K, long[], A>, R> total;

  RunningMerge(Parts.Merging<K, A, R> merging) {
    this.merging = merging;
  }

  @Override
  public void open() throws Exception {
    super.open();
    total = getRuntimeContext().getAggregatingState(merging.state(STATE_NAME));
  }

  @Override
  public void processElement(StreamRecord<Tuple3<K, long[], A>> record) throws Exception {
    Tuple3<K, long[], A> part = record.getValue();
    total.add(part);
    output.collect(record.replace(Tuple2.of(part.f0, total.get())));
  }

  @Override
  public void processRecordAttributes(RecordAttributes attributes) throws Exception {
    processWatermarkStatus(Idleness.decode(attributes));
  }
}
