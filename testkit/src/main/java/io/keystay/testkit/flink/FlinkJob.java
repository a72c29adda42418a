package io.keystay.testkit.flink;

import io.keystay.testkit.Await;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.runtime.client.JobExecutionException;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.executiongraph.AccessExecutionVertex;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.JobResourceRequirements;
import org.apache.flink.runtime.jobgraph.JobVertex;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.util.ExceptionUtils;

/** A job on a {@link FlinkCluster}. Every wait fails at once if the job fails. */
public final class FlinkJob implements AutoCloseable {
  private final Engine engine;
  private final JobGraph plan;
  private final Path savepoints;
  private final CompletableFuture<JobResult> result;

  FlinkJob(Engine engine, JobGraph plan, Path savepoints) {
    this.engine = engine;
    this.plan = plan;
    this.savepoints = savepoints;
    this.result = engine.requestJobResult(plan.getJobID());
  }

  public JobID id() {
    return plan.getJobID();
  }

  /** Returns the JobManager's present view of the job. */
  public AccessExecutionGraph graph() throws Exception {
    return engine.getArchivedExecutionGraph(id()).get();
  }

  /** Returns the value of each live gauge or counter whose full name ends so. */
  public List<Number> metrics(String suffix) {
    return engine.metrics(id(), suffix).stream()
        .map(m -> m instanceof Counter c ? (Number) c.getCount() : ((Gauge<?>) m).getValue())
        .map(Number.class::cast)
        .toList();
  }

  /** Returns the distinct values of the live gauges of text whose full names end so. */
  public Set<String> texts(String suffix) {
    return engine.metrics(id(), suffix).stream()
        .map(gauge -> (String) ((Gauge<?>) gauge).getValue())
        .collect(Collectors.toSet());
  }

  /** Returns the sum of {@link #metrics}. */
  public long total(String suffix) {
    return metrics(suffix).stream().mapToLong(Number::longValue).sum();
  }

  /** Waits for a condition that must come about while the job is alive. */
  public void await(String what, Callable<Boolean> condition) {
    Await.until(
        what,
        () -> {
          try {
            boolean ended = result.isDone();
            if (condition.call()) {
              return true;
            } else if (ended) {
              awaitEnd();
              throw new AssertionError("The job ended before " + what);
            }
            return false;
          } catch (Exception e) {
            throw new AssertionError("Failed while waiting for " + what, e);
          }
        });
  }

  /** Waits until every task has restored its state. */
  public void awaitRunning() {
    await("all tasks to run", () -> runningSince() > 0);
  }

  /** Does something that makes the job restart, and waits until it runs again. */
  public void awaitRestartAfter(Callable<?> cause) throws Exception {
    awaitRunning();
    long before = runningSince();
    cause.call();
    await("a restart", () -> runningSince() > before);
  }

  /** Takes a checkpoint, and returns its address. */
  public String checkpoint() throws Exception {
    awaitRunning();
    long start = System.currentTimeMillis();
    String address = engine.triggerCheckpoint(id()).get();
    // Before Flink 2.2, the statistics may lag behind.
    await(
        "the checkpoint's statistics",
        () -> {
          var latest =
              graph().getCheckpointStatsSnapshot().getHistory().getLatestCompletedCheckpoint();
          return latest != null && latest.getTriggerTimestamp() >= start;
        });
    return address;
  }

  /** Takes a savepoint, and returns its address. */
  public String savepoint(SavepointFormatType format) throws Exception {
    awaitRunning();
    return engine.triggerSavepoint(id(), RemoteStorage.uriOf(savepoints), false, format).get();
  }

  /** Restarts from the last checkpoint, with all tasks but sources at a new parallelism. */
  public void rescale(int parallelism) throws Exception {
    awaitRestartAfter(() -> requestParallelism(parallelism, parallelism));
  }

  /** Sets the bounds of all tasks but sources, and does not wait for them to take effect. */
  public FlinkJob requestParallelism(int least, int most) throws Exception {
    return request(vertex -> !vertex.isInputVertex(), least, most);
  }

  /** Does so for the tasks with this in their name, and gives the others what they began with. */
  public FlinkJob requestParallelism(String name, int parallelism) throws Exception {
    return request(vertex -> vertex.getName().contains(name), parallelism, parallelism);
  }

  private FlinkJob request(Predicate<JobVertex> chosen, int least, int most) throws Exception {
    var bounds = JobResourceRequirements.newBuilder();
    for (JobVertex vertex : plan.getVertices()) {
      int present = vertex.getParallelism();
      boolean changes = chosen.test(vertex) && vertex.getMaxParallelism() != 1;
      bounds.setParallelismForJobVertex(
          vertex.getID(), changes ? least : present, changes ? most : present);
    }
    engine.dispatcher().get().updateJobResourceRequirements(id(), bounds.build()).get();
    return this;
  }

  /** Replaces the job's JobMaster by a new one, and waits until the job runs again. */
  public void failOverJobManager() throws Exception {
    var leadership = engine.getHaLeadershipControl().orElseThrow();
    awaitRestartAfter(
        () -> {
          leadership.revokeJobMasterLeadership(id()).get();
          return leadership.grantJobMasterLeadership(id()).get();
        });
  }

  /** Waits until the job has finished, and throws if it has failed. */
  public JobExecutionResult awaitEnd() throws Exception {
    Await.until("the end of the job", result::isDone);
    return result.get().toJobExecutionResult(getClass().getClassLoader());
  }

  /** Waits until the job has failed, and returns the stack trace with all of its causes. */
  public String awaitFailure() throws Exception {
    try {
      awaitEnd();
    } catch (JobExecutionException e) {
      return ExceptionUtils.stringifyException(e);
    }
    throw new AssertionError("The job did not fail");
  }

  /** Cancels the job unless it has ended, and waits until it has. */
  @Override
  public void close() throws Exception {
    try {
      engine.cancelJob(id()).get();
    } catch (ExecutionException endedAlready) {
      // The wait below fails if that was not the reason.
    }
    Await.until("the job to be cancelled", result::isDone);
  }

  /** Returns when the first of the present tasks was deployed, or 0 unless all of them run. */
  private long runningSince() throws Exception {
    AccessExecutionGraph graph;
    try {
      graph = graph();
    } catch (ExecutionException betweenLeaders) {
      return 0;
    }
    if (graph.getState() != JobStatus.RUNNING) {
      return 0;
    }
    long since = Long.MAX_VALUE;
    for (AccessExecutionVertex task : graph.getAllExecutionVertices()) {
      boolean running = task.getExecutionState() == ExecutionState.RUNNING;
      since = Math.min(since, running ? task.getStateTimestamp(ExecutionState.DEPLOYING) : 0);
    }
    return since == Long.MAX_VALUE ? 0 : since;
  }
}
