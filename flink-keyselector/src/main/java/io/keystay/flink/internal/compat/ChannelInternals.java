package io.keystay.flink.internal.compat;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.StateObjectCollection;
import org.apache.flink.runtime.checkpoint.TaskStateSnapshot;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.state.InputChannelStateHandle;

/**
 * The records that an unaligned checkpoint saved on a task's inputs. Flink 2.1 gave their handles a
 * new supertype, which this class does not name.
 */
public final class ChannelInternals {
  private ChannelInternals() {}

  /** Returns the handles that Flink will replay to the operator. */
  public static List<InputChannelStateHandle> inputsOf(OperatorSubtaskState state) {
    Collection<?> handles = state.getInputChannelState();
    return handles.stream().map(InputChannelStateHandle.class::cast).toList();
  }

  /** Has Flink replay these as well, which it does once all operators have their state. */
  @SuppressWarnings({"unchecked", "rawtypes"})
  public static void addInputs(
      Environment task, OperatorID head, List<InputChannelStateHandle> more) {
    Object reader = task.getTaskStateManager().getSequentialChannelStateReader();
    var snapshot = (TaskStateSnapshot) Reflection.get(reader, "taskStateSnapshot");
    OperatorSubtaskState state = Objects.requireNonNull(snapshot.getSubtaskStateByOperatorID(head));
    List<InputChannelStateHandle> all = new ArrayList<>(inputsOf(state));
    all.addAll(more);
    snapshot.putSubtaskStateByOperatorID(
        head, state.toBuilder().setInputChannelState(new StateObjectCollection(all)).build());
  }
}
