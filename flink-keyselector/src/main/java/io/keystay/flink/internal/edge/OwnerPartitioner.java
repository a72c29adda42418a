package io.keystay.flink.internal.edge;

import io.keystay.flink.internal.assignment.Assignment;
import java.util.concurrent.Callable;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.runtime.io.network.api.writer.SubtaskStateMapper;
import org.apache.flink.runtime.plugable.SerializationDelegate;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.streaming.runtime.partitioner.StreamPartitioner;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.FlinkRuntimeException;
import org.jspecify.annotations.Nullable;

/**
 * Sends each key group to the subtask that the receivers' {@link Assignment} names.
 *
 * <p>{@code Keystay.keyBy} puts one in the job's graph, and a task puts one in the place of the
 * partitioner of a plain {@code keyBy}. Either way the task must {@linkplain KeyedEdges connect}
 * it, since Flink tells a partitioner neither its edge nor how to reach the JobManager.
 */
public final class OwnerPartitioner<T> extends StreamPartitioner<T> {
  /** What to tell a user whose job has a Keystay edge but a stock backend. */
  public static final String NO_BACKEND =
      "Keystay.keyBy needs Keystay's state backend, in streaming mode. Call"
          + " Keystay.configure(config) before making the environment, or set"
          + " state.backend.type to io.keystay.flink.KeystayBackendFactory.";

  private static final long serialVersionUID = 1L;

  /**
   * The assignment of the task that runs on this thread. A receiver sorts the records in flight of
   * an unaligned checkpoint with copies of its senders' partitioners, which nothing else can reach.
   */
  private static final ThreadLocal<Callable<Assignment>> OF_RECEIVER = new ThreadLocal<>();

  private final KeySelector<T, ?> selector;
  private transient @Nullable Callable<Assignment> assignment;
  private transient int @Nullable [] owners;

  OwnerPartitioner(KeySelector<T, ?> selector) {
    this.selector = selector;
  }

  static void connectReceiver(Callable<Assignment> assignment) {
    OF_RECEIVER.set(assignment);
  }

  void connect(Callable<Assignment> assignment) {
    this.assignment = assignment;
  }

  @Override
  public int selectChannel(SerializationDelegate<StreamRecord<T>> record) {
    int[] table = owners != null ? owners : fetchOwners();
    T value = record.getInstance().getValue();
    Object key;
    try {
      key = selector.getKey(value);
    } catch (Exception e) {
      throw new FlinkRuntimeException("Could not extract the key from " + value, e);
    }
    return table[KeyGroupRangeAssignment.assignToKeyGroup(key, table.length)];
  }

  private int[] fetchOwners() {
    Callable<Assignment> source = assignment != null ? assignment : OF_RECEIVER.get();
    if (source == null) {
      throw new IllegalStateException(NO_BACKEND);
    }
    try {
      owners = source.call().owners();
      return owners;
    } catch (Exception e) {
      throw new FlinkRuntimeException("Keystay could not learn who owns the key groups", e);
    }
  }

  /** Any group may move to any subtask, so each is offered all records in flight. */
  @Override
  public SubtaskStateMapper getDownstreamSubtaskStateMapper() {
    return SubtaskStateMapper.FULL;
  }

  @Override
  public StreamPartitioner<T> copy() {
    return new OwnerPartitioner<>(selector);
  }

  @Override
  public boolean isPointwise() {
    return false;
  }

  /** The name of a plain {@code keyBy}, by which the Kubernetes autoscaler knows a keyed edge. */
  @Override
  public String toString() {
    return "HASH";
  }
}
