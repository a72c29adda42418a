package io.keystay.flink.internal.edge;

import io.keystay.flink.internal.assignment.Agreement;
import io.keystay.flink.internal.assignment.Assignment;
import io.keystay.flink.internal.compat.TaskInternals;
import java.io.IOException;
import java.util.List;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.streaming.api.graph.NonChainedOutput;
import org.apache.flink.streaming.runtime.partitioner.KeyGroupStreamPartitioner;

/**
 * Makes a task's keyed edges follow the agreed assignments.
 *
 * <p>Flink creates a task's state backends before the task sends or receives a record. So the
 * backend can take over the edges of SQL and of libraries, which call {@code keyBy} themselves.
 */
public final class KeyedEdges {
  private KeyedEdges() {}

  /** Connects the outputs of {@code Keystay.keyBy}, and those of a plain one if asked to. */
  public static void connectOutputs(Environment task, TaskLayout layout, boolean plainToo) {
    List<NonChainedOutput> outputs = layout.outputs();
    for (int i = 0; i < outputs.size(); i++) {
      if (plainToo && TaskLayout.isPlainKeyBy(outputs.get(i).getPartitioner())) {
        var plain = (KeyGroupStreamPartitioner<?, ?>) TaskInternals.partitionerOf(task, i);
        TaskInternals.setPartitioner(
            task, i, new OwnerPartitioner<>(TaskInternals.keySelectorOf(plain)));
      } else if (!(outputs.get(i).getPartitioner() instanceof OwnerPartitioner)) {
        continue;
      }
      String edge = outputs.get(i).getDataSetId().toString();
      ((OwnerPartitioner<?>) TaskInternals.partitionerOf(task, i))
          .connect(() -> new Agreement(task).awaitAssignment(edge));
    }
  }

  /** Lets the task, on whose thread this runs, pick its own from the records saved in flight. */
  public static void connectInputs(Environment task, TaskLayout layout)
      throws IOException, InterruptedException {
    if (layout.restoresRecordsInFlight()) {
      RecordsInFlight.share(task, layout);
      Assignment assignment = new Agreement(task).awaitAssignment(layout.vertex().inputs().get(0));
      OwnerPartitioner.connectReceiver(() -> assignment);
    }
  }
}
