package io.keystay.flink.internal.edge;

import io.keystay.flink.internal.assignment.Agreement;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.io.network.api.writer.SubtaskStateMapper;
import org.apache.flink.runtime.plugable.SerializationDelegate;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.streaming.runtime.partitioner.StreamPartitioner;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.FlinkRuntimeException;
import org.apache.flink.util.function.SupplierWithException;
import org.jspecify.annotations.Nullable;

/**
 * Sends each key group to the subtask that the receivers' {@link Agreement} names.
 *
 * <p>Flink tells a partitioner neither which output it serves nor how to reach the JobManager. But
 * a task sets up a fresh clone for each output, in order, and later creates its state backends on
 * the same thread. So the clones wait in a thread local, and the backend {@linkplain #connect
 * connects} them.
 */
public final class OwnerPartitioner<T> extends StreamPartitioner<T> {
  /** What to tell a user whose job has a Keystay edge but a stock backend. */
  public static final String NO_BACKEND =
      "Keystay.keyBy needs Keystay's state backend, in streaming mode. Call"
          + " Keystay.configure(config) before making the environment, or set"
          + " state.backend.type to io.keystay.flink.KeystayBackendFactory.";

  /** What to tell a user whose checkpoint holds records on their way to a Keystay operator. */
  public static final String NO_RECORDS_IN_FLIGHT =
      "Keystay cannot restore the in-flight records of an unaligned checkpoint. Restore an aligned"
          + " checkpoint or a savepoint.";

  private static final long serialVersionUID = 1L;
  private static final ThreadLocal<List<OwnerPartitioner<?>>> UNCONNECTED =
      ThreadLocal.withInitial(ArrayList::new);

  private final KeySelector<T, ?> selector;
  private transient @Nullable SupplierWithException<int[], Exception> agreement;
  private transient int @Nullable [] owners;

  OwnerPartitioner(KeySelector<T, ?> selector) {
    this.selector = selector;
    // Records saved in flight would be replayed to the owners of before.
    disableUnalignedCheckpoints();
  }

  /** Connects the partitioners that this thread has set up, if it has not done so yet. */
  public static void connect(Environment task) {
    List<OwnerPartitioner<?>> partitioners = UNCONNECTED.get();
    UNCONNECTED.remove();
    if (partitioners.isEmpty()) {
      return;
    }
    List<String> edges = new TaskLayout(task).keystayOutputs();
    // Any more belong to inputs with records in flight, which are set up after all outputs.
    if (partitioners.size() < edges.size()) {
      throw new IllegalStateException(
          "Keystay found "
              + partitioners.size()
              + " partitioners for "
              + edges.size()
              + " outputs");
    }
    for (int i = 0; i < edges.size(); i++) {
      String edge = edges.get(i);
      partitioners.get(i).agreement = () -> new Agreement(task).awaitOwners(edge);
    }
  }

  @Override
  public void setup(int numberOfChannels) {
    super.setup(numberOfChannels);
    if (agreement == null) {
      UNCONNECTED.get().add(this);
    }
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
    if (agreement == null) {
      throw new IllegalStateException(NO_BACKEND);
    }
    try {
      owners = agreement.get();
      return owners;
    } catch (Exception e) {
      throw new FlinkRuntimeException("Keystay could not learn who owns the key groups", e);
    }
  }

  @Override
  public SubtaskStateMapper getDownstreamSubtaskStateMapper() {
    return SubtaskStateMapper.FULL;
  }

  /** Outputs get theirs by serialization. Only a receiver calls this, to sort records in flight. */
  @Override
  public StreamPartitioner<T> copy() {
    var copy = new OwnerPartitioner<>(selector);
    copy.agreement =
        () -> {
          throw new IllegalStateException(NO_RECORDS_IN_FLIGHT);
        };
    return copy;
  }

  @Override
  public boolean isPointwise() {
    return false;
  }

  @Override
  public String toString() {
    return "KEYSTAY";
  }
}
