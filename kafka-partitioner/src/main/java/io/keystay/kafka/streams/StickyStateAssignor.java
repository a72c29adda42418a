package io.keystay.kafka.streams;

import static java.util.Comparator.comparingLong;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import org.apache.kafka.streams.processor.TaskId;
import org.apache.kafka.streams.processor.assignment.ApplicationState;
import org.apache.kafka.streams.processor.assignment.AssignmentConfigs;
import org.apache.kafka.streams.processor.assignment.KafkaStreamsState;
import org.apache.kafka.streams.processor.assignment.ProcessId;
import org.apache.kafka.streams.processor.assignment.TaskInfo;
import org.apache.kafka.streams.processor.assignment.assignors.StickyTaskAssignor;
import org.apache.kafka.streams.state.HostInfo;

/**
 * The task assignor of {@link KeystayStreams}, which leaves tasks where their state is.
 *
 * <p>Streams' default assignor deals the tasks out afresh when their number changes. Its sticky one
 * does not, but after a restart the first instance to join gets every task, and then gives up
 * arbitrary ones. This is the sticky one, told to give up those that are cheapest to restore.
 */
public final class StickyStateAssignor extends StickyTaskAssignor {
  /** Creates an assignor, which Kafka Streams then configures. */
  public StickyStateAssignor() {}

  @Override
  public TaskAssignment assign(ApplicationState state) {
    Map<ProcessId, KafkaStreamsState> instances = state.kafkaStreamsStates(true);
    Map<ProcessId, KafkaStreamsState> relieved = new HashMap<>();
    instances.forEach(
        (id, instance) -> {
          var kept = new TreeSet<>(instance.previousActiveTasks());
          instance.previousActiveTasks().stream()
              .sorted(comparingLong(task -> costOfLeaving(task, instance, instances)))
              .limit(Math.max(0, excess(instance, state)))
              .forEach(kept::remove);
          relieved.put(id, new Instance(instance, kept));
        });
    return super.assign(new Application(state, relieved));
  }

  /** Returns how many tasks an instance has beyond the share that the sticky assignor allows. */
  private static long excess(KafkaStreamsState instance, ApplicationState state) {
    long threads =
        state.kafkaStreamsStates(true).values().stream()
            .mapToLong(KafkaStreamsState::numProcessingThreads)
            .sum();
    long tasks = state.allTasks().size();
    long share = (tasks * instance.numProcessingThreads() + threads - 1) / threads;
    return instance.previousActiveTasks().size() - share;
  }

  /** Returns how many more records the best other instance would have to restore. */
  private static long costOfLeaving(
      TaskId task, KafkaStreamsState owner, Map<ProcessId, KafkaStreamsState> instances) {
    long elsewhere =
        instances.values().stream()
            .filter(other -> !other.processId().equals(owner.processId()))
            .mapToLong(other -> lag(task, other))
            .min()
            .orElse(0);
    return elsewhere - lag(task, owner);
  }

  /** Streams reports a running task with a negative lag, and a stateless one not at all. */
  private static long lag(TaskId task, KafkaStreamsState instance) {
    return Math.max(0, instance.statefulTasksToLagSums().getOrDefault(task, 0L));
  }

  private record Application(ApplicationState real, Map<ProcessId, KafkaStreamsState> instances)
      implements ApplicationState {
    @Override
    public Map<ProcessId, KafkaStreamsState> kafkaStreamsStates(boolean withLags) {
      return instances;
    }

    @Override
    public AssignmentConfigs assignmentConfigs() {
      return real.assignmentConfigs();
    }

    @Override
    public Map<TaskId, TaskInfo> allTasks() {
      return real.allTasks();
    }
  }

  /** An instance that has given up some tasks. It still has their state, as a standby would. */
  private record Instance(KafkaStreamsState real, SortedSet<TaskId> previousActiveTasks)
      implements KafkaStreamsState {
    @Override
    public SortedSet<TaskId> previousStandbyTasks() {
      var tasks = new TreeSet<>(real.previousStandbyTasks());
      tasks.addAll(real.previousActiveTasks());
      tasks.removeAll(previousActiveTasks);
      return tasks;
    }

    @Override
    public ProcessId processId() {
      return real.processId();
    }

    @Override
    public int numProcessingThreads() {
      return real.numProcessingThreads();
    }

    @Override
    public SortedSet<String> consumerClientIds() {
      return real.consumerClientIds();
    }

    @Override
    public long lagFor(TaskId task) {
      return real.lagFor(task);
    }

    @Override
    public SortedSet<TaskId> prevTasksByLag(String consumer) {
      return real.prevTasksByLag(consumer);
    }

    @Override
    public Map<TaskId, Long> statefulTasksToLagSums() {
      return real.statefulTasksToLagSums();
    }

    @Override
    public Optional<HostInfo> hostInfo() {
      return real.hostInfo();
    }

    @Override
    public Map<String, String> clientTags() {
      return real.clientTags();
    }

    @Override
    public Optional<String> rackId() {
      return real.rackId();
    }
  }
}
