package io.keystay.flink.internal.assignment;

import io.keystay.flink.internal.assignment.RegistryCall.Request;
import java.io.IOException;
import java.util.List;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.state.StateObject;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Settles which subtask owns each key group, once for each operator and execution graph.
 *
 * <p>Every subtask claims the groups that it holds. When the last claim is in, the JobManager makes
 * the {@link Assignment}, and receivers and senders all read that one. Nothing is stored: the
 * adaptive scheduler builds a new graph for each restart and so gets a new assignment, while the
 * default scheduler keeps its graph and parallelism, and its assignment stands.
 *
 * <p>A call to the JobManager cannot block, so callers poll. They wait for as long as other tasks
 * take to start; if one fails, Flink cancels the waiting task too. A task waits only for its own
 * operator and those further down, so no two wait for each other.
 */
@SuppressWarnings("serial") // Its requests are lambdas that only the JobManager of the job reads.
public final class Agreement {
  private static final Logger LOG = LoggerFactory.getLogger(Agreement.class);
  private static final long LONGEST_PAUSE_MILLIS = 100;
  private static final int POLLS_BETWEEN_WARNINGS = 600;

  private final Environment task;

  /** Speaks for one task. */
  public Agreement(Environment task) {
    this.task = task;
  }

  /** Tells the operators further up what lies behind their forward edges. */
  public void describe(Vertex vertex) throws IOException {
    RegistryCall.send(
        task,
        registry -> {
          registry.describe(vertex);
          return null;
        });
  }

  /** Files this subtask's claim. */
  public void claim(Claim claim) throws IOException {
    RegistryCall.send(
        task,
        registry -> {
          registry.claim(claim);
          return null;
        });
  }

  /** Returns the assignment of the operator behind the edge. */
  public Assignment awaitAssignment(String edge) throws IOException, InterruptedException {
    return await("the tasks behind edge " + edge, registry -> registry.assignmentOf(edge));
  }

  /** Leaves state handles, which Flink gave to this subtask, for others of the same operator. */
  public void post(String subject, List<? extends StateObject> handles) throws IOException {
    String address = address(subject, task.getTaskInfo().getIndexOfThisSubtask());
    byte[] parcel = RegistryCall.toBytes(List.copyOf(handles));
    RegistryCall.send(
        task,
        registry -> {
          registry.post(address, parcel);
          return null;
        });
  }

  /** Returns what another subtask of the same operator has posted under the subject. */
  public <T extends StateObject> List<T> awaitPosted(String subject, int subtask)
      throws IOException, InterruptedException {
    String address = address(subject, subtask);
    return RegistryCall.fromBytes(await(address, registry -> registry.parcelAt(address)));
  }

  private String address(String subject, int subtask) {
    return "%s of subtask %d of vertex %s in checkpoint %d"
        .formatted(
            subject,
            subtask,
            task.getJobVertexId(),
            task.getTaskStateManager().getRestoreCheckpointId().orElseThrow());
  }

  private <T> T await(String what, Request<T> request) throws IOException, InterruptedException {
    for (long polls = 1; ; polls++) {
      T answer = RegistryCall.send(task, request);
      if (answer != null) {
        return answer;
      }
      if (polls % POLLS_BETWEEN_WARNINGS == 0) {
        LOG.warn("Keystay is still waiting for {}", what);
      }
      Thread.sleep(Math.min(2 * polls, LONGEST_PAUSE_MILLIS));
    }
  }
}
