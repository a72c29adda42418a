package io.keystay.flink.internal.assignment;

import io.keystay.flink.internal.compat.TaskInternals;
import io.keystay.ring.internal.Rebalance;
import java.io.IOException;
import java.io.Serializable;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.runtime.execution.Environment;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Settles which subtask owns each key group, once for each operator and execution graph.
 *
 * <p>Every subtask claims the groups that it holds. When the last claim is in, the JobManager
 * rebalances, and receivers and senders all read that one table. Nothing is stored: the adaptive
 * scheduler builds a new graph for each restart and so gets a new table, while the default
 * scheduler keeps its graph and parallelism, and its table stands.
 *
 * <p>This runs on Flink's global aggregates, the one call to the JobManager that needs no operator
 * and works during a restore. It cannot block, so callers poll.
 */
public final class Agreement {
  private static final Logger LOG = LoggerFactory.getLogger(Agreement.class);
  private static final long LONGEST_PAUSE_MILLIS = 100;
  private static final int POLLS_BETWEEN_WARNINGS = 600;

  private final Environment task;
  private final String graph;

  public Agreement(Environment task) {
    this.task = task;
    this.graph = TaskInternals.executionGraphId(task);
  }

  /**
   * Files this subtask's claim.
   *
   * @param inputs the edges under which senders will look for the table
   * @param pinned the groups whose data Flink gave to this subtask alone
   * @param local the groups that this slot has on disk
   */
  public void claim(List<String> inputs, BitSet pinned, BitSet local) throws IOException {
    TaskInfo info = task.getTaskInfo();
    var claim =
        new Claim(
            List.copyOf(inputs),
            info.getIndexOfThisSubtask(),
            info.getNumberOfParallelSubtasks(),
            info.getMaxNumberOfParallelSubtasks(),
            pinned,
            local);
    call(inputs.get(0), claim);
  }

  /**
   * Returns the owner of each key group behind the edge. It waits for as long as receivers take to
   * start; if one fails, Flink cancels this task too.
   */
  public int[] awaitOwners(String edge) throws IOException, InterruptedException {
    for (long polls = 1; ; polls++) {
      int[] owners = call(edge, null);
      if (owners.length > 0) {
        return owners;
      }
      if (polls % POLLS_BETWEEN_WARNINGS == 0) {
        LOG.warn("Still waiting for all subtasks behind Keystay edge {} to start", edge);
      }
      Thread.sleep(Math.min(5 * polls, LONGEST_PAUSE_MILLIS));
    }
  }

  private int[] call(String edge, @Nullable Claim claim) throws IOException {
    // Only the function is read with the job's class loader, so the claim travels inside it.
    return task.getGlobalAggregateManager()
        .updateGlobalAggregate("keystay", edge, new Call(graph, claim));
  }

  private record Claim(
      List<String> inputs, int subtask, int parallelism, int keyGroups, BitSet pinned, BitSet local)
      implements Serializable {}

  /** The claims of one operator's subtasks, and then their table. */
  private static final class Round {
    private final Map<Integer, Claim> claims = new HashMap<>();
    private int[] owners = {};

    void add(Claim claim) {
      if (owners.length > 0) {
        return;
      }
      claims.put(claim.subtask(), claim);
      if (claims.size() == claim.parallelism()) {
        var rebalance = new Rebalance(claim.keyGroups(), claim.parallelism());
        claims.forEach(
            (subtask, held) -> rebalance.pin(subtask, held.pinned()).hold(subtask, held.local()));
        owners = rebalance.owners();
        claims.clear();
      }
    }
  }

  /** The JobManager's memory. It keeps a few past graphs, whose dying tasks may still call. */
  private static final class Rounds {
    private static final int GRAPHS_KEPT = 8;

    private final Map<String, Map<String, Round>> graphs = new LinkedHashMap<>(16, 0.75f, true);
    private int[] answer = {};

    Map<String, Round> roundsOf(String graph) {
      Map<String, Round> rounds = graphs.computeIfAbsent(graph, unused -> new HashMap<>());
      if (graphs.size() > GRAPHS_KEPT) {
        graphs.remove(graphs.keySet().iterator().next());
      }
      return rounds;
    }
  }

  /** A claim or a poll, which runs on the JobManager's main thread. */
  private record Call(String graph, @Nullable Claim claim)
      implements AggregateFunction<String, Rounds, int[]> {
    @Override
    public Rounds createAccumulator() {
      return new Rounds();
    }

    @Override
    public Rounds add(String edge, Rounds all) {
      Map<String, Round> rounds = all.roundsOf(graph);
      Round round = rounds.computeIfAbsent(edge, unused -> new Round());
      if (claim != null) {
        claim.inputs().forEach(input -> rounds.put(input, round));
        round.add(claim);
      }
      all.answer = round.owners;
      return all;
    }

    @Override
    public int[] getResult(Rounds all) {
      return all.answer;
    }

    @Override
    public Rounds merge(Rounds first, Rounds second) {
      throw new UnsupportedOperationException("A job has one set of rounds");
    }
  }
}
