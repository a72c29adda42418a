package io.keystay.flink.internal.edge;

import io.keystay.flink.internal.assignment.Agreement;
import io.keystay.flink.internal.compat.ChannelInternals;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.state.InputChannelStateHandle;

/**
 * Completes the records that an unaligned checkpoint saved on a {@code Keystay.keyBy} edge.
 *
 * <p>After a rescale of either end, every receiver must be offered all of them: those in the
 * senders' buffers, and those in the receivers', since a record may begin in one and end in the
 * other. But if only the senders were rescaled, and to the parallelism of the receivers, Flink
 * hands round the senders' part alone. The receivers then pass the rest to each other.
 */
final class RecordsInFlight {
  private static final String SUBJECT = "the records in flight";

  private RecordsInFlight() {}

  static void share(Environment task, TaskLayout layout) throws IOException, InterruptedException {
    int self = task.getTaskInfo().getIndexOfThisSubtask();
    int parallelism = task.getTaskInfo().getNumberOfParallelSubtasks();
    var rescaling = task.getTaskStateManager().getInputRescalingDescriptor();
    List<Integer> gates =
        layout.keystayGates().stream()
            .filter(gate -> rescaling.getOldSubtaskIndexes(gate).length == parallelism)
            .toList();
    if (gates.isEmpty()) {
      return;
    }
    List<InputChannelStateHandle> given =
        ChannelInternals.inputsOf(layout.restoredState()).stream()
            .filter(handle -> gates.contains(handle.getInfo().getGateIdx()))
            .toList();
    List<InputChannelStateHandle> own =
        given.stream().filter(handle -> handle.getSubtaskIndex() == self).toList();
    var agreement = new Agreement(task);
    agreement.post(SUBJECT, own);
    if (own.size() == given.size()) {
      List<InputChannelStateHandle> others = new ArrayList<>();
      for (int subtask = 0; subtask < parallelism; subtask++) {
        if (subtask != self) {
          others.addAll(agreement.awaitPosted(SUBJECT, subtask));
        }
      }
      ChannelInternals.addInputs(task, layout.head(), others);
    }
  }
}
