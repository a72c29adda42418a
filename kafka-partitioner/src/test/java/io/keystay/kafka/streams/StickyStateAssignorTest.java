package io.keystay.kafka.streams;

import static java.util.stream.Collectors.toCollection;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.streams.processor.TaskId;
import org.apache.kafka.streams.processor.assignment.AssignmentConfigs;
import org.apache.kafka.streams.processor.assignment.ProcessId;
import org.apache.kafka.streams.processor.internals.TopologyMetadata.Subtopology;
import org.apache.kafka.streams.processor.internals.assignment.ClientState;
import org.apache.kafka.streams.processor.internals.assignment.HighAvailabilityTaskAssignor;
import org.apache.kafka.streams.processor.internals.assignment.LegacyTaskAssignor;
import org.apache.kafka.streams.processor.internals.assignment.RackAwareTaskAssignor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Rebalances simulated instances, with Streams' default assignor beside Keystay's. */
class StickyStateAssignorTest {
  private static final long ROWS = 1_000_000;
  private static final long RUNNING = -2;
  private static final List<String> ZONES = List.of("east", "west");

  private static final class Instance {
    final ProcessId id;
    final String zone;
    final Set<TaskId> onDisk = new HashSet<>();
    Set<TaskId> active = Set.of();
    Set<TaskId> standby = Set.of();

    Instance(int number) {
      id = new ProcessId(new UUID(0, number));
      zone = ZONES.get(number % ZONES.size());
    }
  }

  private final List<Instance> instances = new ArrayList<>();
  private LegacyTaskAssignor assignor = new StickyStateAssignor();
  private int partitions = 12;
  private int standbys;
  private List<String> tags = List.of();
  private String rackStrategy = "none";
  private int restored;

  @ParameterizedTest
  @CsvSource({"3,0", "4,0", "6,0", "4,1"})
  void assign_afterAGrowth_restoresLessThanHalfOfWhatTheDefaultDoes(int count, int standbys) {
    this.standbys = standbys;
    int sticky = restoredByGrowth(count);
    assignor = new HighAvailabilityTaskAssignor();
    int dealt = restoredByGrowth(count);

    assertThat(sticky).isLessThan(dealt / 2);
  }

  @Test
  void assign_newInstance_warmsUpBeforeItTakesOver() {
    join(2);
    settle();
    join(1);

    assertThat(rebalance()).as("a probing rebalance").isTrue();
    assertThat(instances.get(2).active).isEmpty();
    assertThat(instances.get(2).standby).hasSize(2);

    restored = 0;
    settle();
    assertThat(instances).allSatisfy(instance -> assertThat(instance.active).hasSize(12));
    assertThat(restored).as("besides the first two").isEqualTo(10);
  }

  @Test
  void assign_zones_keepEachStandbyAwayFromItsActiveThroughJoinsAndGrowths() {
    standbys = 1;
    tags = List.of("zone");
    join(2);
    for (int round = 0; round < 5; round++) {
      join(1);
      partitions++;
      settle();

      for (String zone : ZONES) {
        assertThat(
                instances.stream()
                    .filter(instance -> instance.zone.equals(zone))
                    .flatMap(i -> Stream.concat(i.active.stream(), i.standby.stream())))
            .containsExactlyInAnyOrderElementsOf(tasks());
      }
    }
  }

  @Test
  void assign_racks_runsEachTaskBesideItsPartition() {
    join(2);
    settle();
    rackStrategy = "min_traffic";

    settle();

    for (Instance instance : instances) {
      assertThat(instance.active).allMatch(task -> rackOf(task).equals(instance.zone));
    }
  }

  /** Returns how many of the old tasks are restored where they were not before. */
  private int restoredByGrowth(int count) {
    instances.clear();
    partitions = 12;
    join(count);
    settle();
    Set<TaskId> old = tasks();
    partitions++;
    Set<TaskId> added = new HashSet<>(tasks());
    added.removeAll(old);
    for (Instance instance : instances) {
      instance.active = Set.of();
      instance.standby = Set.of();
      instance.onDisk.addAll(added);
    }
    restored = 0;
    settle();
    return restored;
  }

  private void join(int count) {
    IntStream.range(0, count).forEach(i -> instances.add(new Instance(instances.size())));
  }

  private void settle() {
    for (int probes = 0; rebalance(); probes++) {
      assertThat(probes).as("probing rebalances").isLessThan(100);
    }
  }

  /** Assigns the tasks, and lets each instance catch up on all that it was given. */
  private boolean rebalance() {
    var settings =
        new AssignmentConfigs(
            10_000,
            2,
            standbys,
            60_000,
            tags,
            OptionalInt.empty(),
            OptionalInt.empty(),
            rackStrategy);
    Map<ProcessId, ClientState> states = new HashMap<>();
    for (Instance instance : instances) {
      Map<TaskId, Long> lags = new HashMap<>();
      tasks().forEach(task -> lags.put(task, instance.onDisk.contains(task) ? 10 : ROWS));
      instance.active.forEach(task -> lags.put(task, RUNNING));
      Map<String, String> zone = Map.of("zone", instance.zone);
      states.put(
          instance.id,
          new ClientState(instance.active, instance.standby, lags, zone, 1, instance.id));
    }
    boolean probing = assignor.assign(states, tasks(), tasks(), racks(settings), settings);
    for (Instance instance : instances) {
      instance.active = states.get(instance.id).activeTasks();
      instance.standby = states.get(instance.id).standbyTasks();
      Stream.concat(instance.active.stream(), instance.standby.stream())
          .forEach(task -> restored += instance.onDisk.add(task) ? 1 : 0);
    }
    return probing;
  }

  private RackAwareTaskAssignor racks(AssignmentConfigs settings) {
    Map<TaskId, Set<TopicPartition>> inputs = new HashMap<>();
    Map<Subtopology, Set<TaskId>> groups = new HashMap<>();
    List<PartitionInfo> replicas = new ArrayList<>();
    Set<Node> brokers = new HashSet<>();
    for (TaskId task : tasks()) {
      String topic = "input-" + task.subtopology();
      Node[] broker = {new Node(ZONES.indexOf(rackOf(task)), "localhost", 0, rackOf(task))};
      brokers.add(broker[0]);
      replicas.add(new PartitionInfo(topic, task.partition(), broker[0], broker, broker));
      inputs.put(task, Set.of(new TopicPartition(topic, task.partition())));
      groups
          .computeIfAbsent(new Subtopology(task.subtopology(), null), s -> new HashSet<>())
          .add(task);
    }
    Map<ProcessId, Map<String, Optional<String>>> racks = new HashMap<>();
    instances.forEach(i -> racks.put(i.id, Map.of("thread", Optional.of(i.zone))));
    var cluster = new Cluster("racks", brokers, replicas, Set.of(), Set.of());
    return new RackAwareTaskAssignor(
        cluster, inputs, Map.of(), groups, racks, null, settings, Time.SYSTEM);
  }

  private static String rackOf(TaskId task) {
    return ZONES.get(task.partition() < 6 ? 1 : 0);
  }

  /** Returns the tasks of three subtopologies. */
  private SortedSet<TaskId> tasks() {
    return IntStream.range(0, 3 * partitions)
        .mapToObj(i -> new TaskId(i / partitions, i % partitions))
        .collect(toCollection(TreeSet::new));
  }
}
