package io.keystay.kafka.streams.internal.compat;

import java.util.Collections;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.processor.TaskId;
import org.apache.kafka.streams.processor.assignment.AssignmentConfigs;
import org.apache.kafka.streams.processor.assignment.KafkaStreamsAssignment;
import org.apache.kafka.streams.processor.assignment.KafkaStreamsAssignment.AssignedTask;
import org.apache.kafka.streams.processor.assignment.ProcessId;
import org.apache.kafka.streams.processor.internals.assignment.ClientState;
import org.apache.kafka.streams.processor.internals.assignment.HighAvailabilityTaskAssignor;
import org.apache.kafka.streams.processor.internals.assignment.LegacyTaskAssignor;
import org.apache.kafka.streams.processor.internals.assignment.RackAwareTaskAssignor;

/**
 * Kafka Streams' default task assignor, with a say for a subclass in which task goes where.
 *
 * <p>The default first deals the tasks out, then optimizes for racks, and then plans the warm-ups
 * that lead to that goal. A subclass rearranges the deal just before the racks are looked at. All
 * else is Streams' own code, so zones, racks and warm-ups work as they do without Keystay.
 */
public abstract class DefaultTaskAssignor implements LegacyTaskAssignor {
  /** The setting that names a subclass. {@code task.assignor.class} overrides it. */
  public static final String CONFIG = StreamsConfig.InternalConfig.INTERNAL_TASK_ASSIGNOR_CLASS;

  /** The active or the standby copies of the stateful tasks, as they are dealt so far. */
  public interface Deal {
    /** Returns the tasks of which each instance has such a copy. */
    SortedMap<ProcessId, Set<TaskId>> tasks();

    /** Returns how many records an instance lacks of a task; less than zero if it runs it. */
    long lag(TaskId task, ProcessId instance);

    /** Trades two tasks between their instances, unless that breaks a rule; returns whether. */
    boolean swap(TaskId task, ProcessId holder, TaskId other, ProcessId otherHolder);
  }

  protected abstract void rearrange(Deal deal);

  @Override
  public final boolean assign(
      Map<ProcessId, ClientState> instances,
      Set<TaskId> tasks,
      Set<TaskId> statefulTasks,
      RackAwareTaskAssignor racks,
      AssignmentConfigs settings) {
    var hook = new Hook(racks, statefulTasks, settings);
    return new HighAvailabilityTaskAssignor()
        .assign(instances, tasks, statefulTasks, hook, settings);
  }

  /** Poses as the optimizer for racks, which is the default's one call between deal and plan. */
  private final class Hook extends RackAwareTaskAssignor {
    private final RackAwareTaskAssignor racks;
    private final Set<TaskId> statefulTasks;

    Hook(RackAwareTaskAssignor racks, Set<TaskId> statefulTasks, AssignmentConfigs settings) {
      super(Cluster.empty(), Map.of(), Map.of(), Map.of(), Map.of(), null, settings, Time.SYSTEM);
      this.racks = racks;
      this.statefulTasks = statefulTasks;
    }

    @Override
    public synchronized boolean canEnableRackAwareAssignor() {
      return true;
    }

    @Override
    public long optimizeActiveTasks(
        SortedSet<TaskId> tasks,
        SortedMap<ProcessId, ClientState> instances,
        int trafficCost,
        int nonOverlapCost) {
      if (!Collections.disjoint(tasks, statefulTasks)) {
        rearrange(new Copies(instances, AssignedTask.Type.ACTIVE, (from, to, task, all) -> true));
      }
      return racks.canEnableRackAwareAssignor()
          ? racks.optimizeActiveTasks(tasks, instances, trafficCost, nonOverlapCost)
          : 0;
    }

    @Override
    public long optimizeStandbyTasks(
        SortedMap<ProcessId, ClientState> instances,
        int trafficCost,
        int nonOverlapCost,
        MoveStandbyTaskPredicate rule) {
      rearrange(new Copies(instances, AssignedTask.Type.STANDBY, rule));
      return racks.canEnableRackAwareAssignor()
          ? racks.optimizeStandbyTasks(instances, trafficCost, nonOverlapCost, rule)
          : 0;
    }
  }

  private record Copies(
      SortedMap<ProcessId, ClientState> instances,
      AssignedTask.Type type,
      RackAwareTaskAssignor.MoveStandbyTaskPredicate rule)
      implements Deal {
    @Override
    public SortedMap<ProcessId, Set<TaskId>> tasks() {
      SortedMap<ProcessId, Set<TaskId>> tasks = new TreeMap<>();
      instances.forEach(
          (id, state) ->
              tasks.put(
                  id,
                  new TreeSet<>(
                      type == AssignedTask.Type.ACTIVE
                          ? state.activeTasks()
                          : state.standbyTasks())));
      return tasks;
    }

    @Override
    public long lag(TaskId task, ProcessId instance) {
      return state(instance).lagFor(task);
    }

    @Override
    public boolean swap(TaskId task, ProcessId holder, TaskId other, ProcessId otherHolder) {
      boolean allowed = mayMove(task, holder, otherHolder) && mayMove(other, otherHolder, holder);
      if (allowed) {
        replace(holder, task, other);
        replace(otherHolder, other, task);
      }
      return allowed;
    }

    private boolean mayMove(TaskId task, ProcessId from, ProcessId to) {
      return !state(to).activeTasks().contains(task)
          && !state(to).standbyTasks().contains(task)
          && rule.canMove(state(from), state(to), task, instances);
    }

    private void replace(ProcessId instance, TaskId old, TaskId replacement) {
      ClientState state = state(instance);
      Set<AssignedTask> tasks = new HashSet<>();
      state.activeTasks().forEach(id -> tasks.add(new AssignedTask(id, AssignedTask.Type.ACTIVE)));
      state
          .standbyTasks()
          .forEach(id -> tasks.add(new AssignedTask(id, AssignedTask.Type.STANDBY)));
      tasks.remove(new AssignedTask(old, type));
      tasks.add(new AssignedTask(replacement, type));
      state.setAssignedTasks(KafkaStreamsAssignment.of(instance, tasks));
    }

    private ClientState state(ProcessId instance) {
      return Objects.requireNonNull(instances.get(instance));
    }
  }
}
