package io.keystay.flink.twophase;

import org.apache.flink.api.common.operators.SlotSharingGroup;
import org.apache.flink.streaming.api.datastream.SideOutputDataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.util.OutputTag;
import org.jspecify.annotations.Nullable;

/** The merge's output, which passes settings on so that both phases act as one operator. */
final class BothPhases<R> extends SingleOutputStreamOperator<R> {
  private final SingleOutputStreamOperator<?> first;
  private final @Nullable OutputTag<?> lateData;

  BothPhases(
      SingleOutputStreamOperator<?> first,
      SingleOutputStreamOperator<R> merge,
      @Nullable OutputTag<?> lateData) {
    super(merge.getExecutionEnvironment(), merge.getTransformation());
    this.first = first;
    this.lateData = lateData;
  }

  @Override
  public SingleOutputStreamOperator<R> name(String name) {
    first.name(name + " (pre-aggregate)");
    return super.name(name);
  }

  /** The merge holds all the state, so it takes the uid as given. */
  @Override
  public SingleOutputStreamOperator<R> uid(String uid) {
    first.uid(uid + "-pre-aggregate");
    return super.uid(uid);
  }

  @Override
  public SingleOutputStreamOperator<R> setParallelism(int parallelism) {
    first.setParallelism(parallelism);
    return super.setParallelism(parallelism);
  }

  @Override
  public SingleOutputStreamOperator<R> setMaxParallelism(int maxParallelism) {
    first.setMaxParallelism(maxParallelism);
    return super.setMaxParallelism(maxParallelism);
  }

  @Override
  public SingleOutputStreamOperator<R> setBufferTimeout(long timeoutMillis) {
    first.setBufferTimeout(timeoutMillis);
    return super.setBufferTimeout(timeoutMillis);
  }

  @Override
  public SingleOutputStreamOperator<R> slotSharingGroup(String group) {
    first.slotSharingGroup(group);
    return super.slotSharingGroup(group);
  }

  @Override
  public SingleOutputStreamOperator<R> slotSharingGroup(SlotSharingGroup group) {
    first.slotSharingGroup(group);
    return super.slotSharingGroup(group);
  }

  @Override
  public <X> SideOutputDataStream<X> getSideOutput(OutputTag<X> tag) {
    return tag.equals(lateData) ? first.getSideOutput(tag) : super.getSideOutput(tag);
  }
}
