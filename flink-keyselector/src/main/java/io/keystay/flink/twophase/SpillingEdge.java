package io.keystay.flink.twophase;

import io.keystay.ring.BoundedLoad;
import io.keystay.ring.SlotRing;
import io.keystay.ring.internal.Hashes;
import java.util.Objects;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.runtime.io.network.api.writer.SubtaskStateMapper;
import org.apache.flink.runtime.plugable.SerializationDelegate;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.runtime.partitioner.StreamPartitioner;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.FlinkRuntimeException;

/**
 * The edge into the first phase.
 *
 * <p>It extends an internal class because Flink refuses unaligned checkpoints to a job with a
 * {@code partitionCustom} edge: it cannot know where records in flight belong after a rescale. Here
 * any subtask may take any record, and only this class can say so.
 */
final class SpillingEdge<T> extends StreamPartitioner<T> {
  private static final long serialVersionUID = 1L;

  private final KeySelector<T, ?> key;
  private final double loadFactor;

  @SuppressWarnings("NullAway.Init") // Set in setup.
  private transient BoundedLoad load;

  private SpillingEdge(KeySelector<T, ?> key, double loadFactor) {
    this.key = key;
    this.loadFactor = loadFactor;
  }

  static <T> DataStream<T> from(DataStream<T> input, KeySelector<T, ?> key, double loadFactor) {
    return new DataStream<>(
        input.getExecutionEnvironment(),
        new PartitionTransformation<>(
            input.getTransformation(), new SpillingEdge<>(key, loadFactor)));
  }

  @Override
  public void setup(int channels) {
    super.setup(channels);
    load = BoundedLoad.over(SlotRing.of(channels), loadFactor);
  }

  /** Routes by {@code hashCode}, which every key has that {@code keyBy} accepts. */
  @Override
  public int selectChannel(SerializationDelegate<StreamRecord<T>> record) {
    int hash;
    try {
      hash = Objects.hashCode(key.getKey(record.getInstance().getValue()));
    } catch (Exception e) {
      throw new FlinkRuntimeException("Could not extract the key from " + record.getInstance(), e);
    }
    // The offset keeps these homes independent of a RingPartitioner's upstream.
    return load.route(Hashes.mix(hash + Hashes.GOLDEN_RATIO));
  }

  @Override
  public SubtaskStateMapper getDownstreamSubtaskStateMapper() {
    return SubtaskStateMapper.ROUND_ROBIN;
  }

  @Override
  public StreamPartitioner<T> copy() {
    return new SpillingEdge<>(key, loadFactor);
  }

  @Override
  public boolean isPointwise() {
    return false;
  }

  /** Flink lets edges that are equal share their output, so other keys must not compare equal. */
  @Override
  public boolean equals(Object other) {
    return other instanceof SpillingEdge<?> edge
        && super.equals(other)
        && key.equals(edge.key)
        && loadFactor == edge.loadFactor;
  }

  @Override
  public int hashCode() {
    return Objects.hash(super.hashCode(), key, loadFactor);
  }

  @Override
  public String toString() {
    return "BOUNDED LOAD";
  }
}
