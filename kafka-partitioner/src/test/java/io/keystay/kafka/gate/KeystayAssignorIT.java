package io.keystay.kafka.gate;

import static io.keystay.testkit.Broker.join;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import io.keystay.testkit.Ledger;
import io.keystay.testkit.Ledger.Entry;
import io.keystay.testkit.Traffic;
import io.keystay.testkit.Worker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** Real groups on two topics under traffic, whose members poll, process and call commitSync. */
@Execution(CONCURRENT)
class KeystayAssignorIT {
  private static final int PARTITIONS = 6;
  private static final String STRATEGY = "partition.assignment.strategy";

  private final Broker broker = Broker.shared();
  private final String group = broker.uniqueName("rolling");
  private final String clicks = broker.createTopic(broker.uniqueName("clicks"), PARTITIONS);
  private final String views = broker.createTopic(broker.uniqueName("views"), PARTITIONS);
  private final Map<String, Object> config = broker.clientConfig();
  private final List<Worker> members = new ArrayList<>();
  private final Ledger ledger = new Ledger();
  private final Worker traffic =
      new Traffic("test", broker.clientConfig(), clicks, Traffic.keys(20), Duration.ofMillis(50))
          .start(ledger::acknowledged);

  KeystayAssignorIT() {
    config.put("group.id", group);
    config.put("key.deserializer", ByteArrayDeserializer.class);
    config.put("value.deserializer", ByteArrayDeserializer.class);
    config.put("enable.auto.commit", false);
    config.put("auto.offset.reset", "earliest");
    config.put("heartbeat.interval.ms", 200);
    config.put("metadata.max.age.ms", 500);
    config.put("fetch.max.wait.ms", 50);
  }

  @AfterEach
  void assertNobodyDiedAndNothingIsMissing() {
    traffic.close();
    try {
      await("every record", () -> ledger.missing().isEmpty());
    } finally {
      members.forEach(Worker::close);
    }
  }

  @Test
  void gate_membersJoinAndTopicsGrow_keepsPartitionsTogetherAndInPlace() {
    for (int i = 0; i < 4; i++) {
      start(() -> new GatedConsumer<>(config));
      assertCoPartitioned(settle(PARTITIONS));
    }
    var before = owners(settle(PARTITIONS));

    broker.addPartitions(clicks, PARTITIONS + 1);
    broker.addPartitions(views, PARTITIONS + 1);

    var after = settle(PARTITIONS + 1);
    assertCoPartitioned(after);
    assertThat(owners(after)).containsAllEntriesOf(before);
  }

  @Test
  void roll_fromKafkasDefaultToTheGate_staysCoPartitionedThroughout() {
    var stages = roll(() -> new KafkaConsumer<>(config), () -> new GatedConsumer<>(config));

    assertThat(assignors(stages)).containsExactly("range", "range", "range", "keystay");
    stages.forEach(this::assertCoPartitioned);
  }

  @Test
  void roll_fromKafkasDefaultToAPlainConsumerThatNamesIt_staysCoPartitionedThroughout() {
    Map<String, Object> named = new HashMap<>(config);
    named.put(STRATEGY, KeystayAssignor.class.getName() + "," + RangeAssignor.class.getName());

    var stages = roll(() -> new KafkaConsumer<>(config), () -> new KafkaConsumer<>(named));

    assertThat(assignors(stages)).containsExactly("range", "range", "range", "keystay");
    stages.forEach(this::assertCoPartitioned);
  }

  @Test
  void roll_fromCooperativeStickyAloneToTheGate_endsCoPartitioned() {
    Map<String, Object> cooperative = new HashMap<>(config);
    cooperative.put(STRATEGY, CooperativeStickyAssignor.class.getName());

    var stages = roll(() -> forgiving(cooperative), () -> new GatedConsumer<>(config));

    assertThat(assignors(stages)).startsWith("cooperative-sticky").endsWith("keystay");
    assertCoPartitioned(stages.get(stages.size() - 1));
  }

  @Test
  void roll_staticMembers_keepsEachInstancesPartitions() {
    for (int i = 0; i < 3; i++) {
      start(instance(i));
      settle(PARTITIONS);
    }
    var before = owners(settle(PARTITIONS));

    for (int i = 0; i < 3; i++) {
      members.remove(0).close();
      start(instance(i));
    }
    broker.addPartitions(clicks, PARTITIONS + 1);
    broker.addPartitions(views, PARTITIONS + 1);

    assertThat(owners(settle(PARTITIONS + 1))).containsAllEntriesOf(before);
  }

  private Supplier<Consumer<byte[], byte[]>> instance(int number) {
    Map<String, Object> own = new HashMap<>(config);
    own.put("group.instance.id", "instance-" + number);
    return () -> new GatedConsumer<>(own);
  }

  /** A cooperative member has to expect this failure, which an eager one never meets. */
  private static Consumer<byte[], byte[]> forgiving(Map<String, Object> config) {
    return new KafkaConsumer<>(config) {
      @Override
      public void commitSync() {
        try {
          super.commitSync();
        } catch (RebalanceInProgressException e) {
          // The next poll tries again.
        }
      }
    };
  }

  /** Replaces three members one by one, and returns the group before, and after each. */
  private List<ConsumerGroupDescription> roll(
      Supplier<Consumer<byte[], byte[]>> from, Supplier<Consumer<byte[], byte[]>> to) {
    for (int i = 0; i < 3; i++) {
      start(from);
    }
    List<ConsumerGroupDescription> stages = new ArrayList<>(List.of(settle(PARTITIONS)));
    for (int i = 0; i < 3; i++) {
      members.remove(0).close();
      settle(PARTITIONS);
      start(to);
      stages.add(settle(PARTITIONS));
    }
    return stages;
  }

  private void start(Supplier<Consumer<byte[], byte[]>> factory) {
    members.add(
        Worker.start(
            "member of " + group,
            running -> {
              try (var consumer = factory.get()) {
                consumer.subscribe(List.of(clicks, views));
                while (running.getAsBoolean()) {
                  var records = consumer.poll(Duration.ofMillis(100));
                  records.forEach(record -> ledger.delivered(Entry.parse(record.value())));
                  consumer.commitSync();
                }
              }
            }));
  }

  private ConsumerGroupDescription settle(int partitions) {
    var seen = new ConsumerGroupDescription[1];
    await(
        "a stable group",
        () -> {
          try {
            seen[0] = join(broker.admin().describeConsumerGroups(List.of(group)).all()).get(group);
          } catch (GroupIdNotFoundException notYet) {
            return false;
          }
          return seen[0].groupState() == GroupState.STABLE
              && seen[0].members().size() == members.size()
              && owners(seen[0]).size() == 2 * partitions;
        });
    return seen[0];
  }

  private void await(String what, BooleanSupplier condition) {
    Await.until(
        what,
        () -> {
          members.forEach(Worker::check);
          return condition.getAsBoolean();
        });
  }

  private void assertCoPartitioned(ConsumerGroupDescription description) {
    var owners = owners(description);
    owners.forEach(
        (partition, owner) ->
            assertThat(owners)
                .containsEntry(new TopicPartition(views, partition.partition()), owner));
  }

  private static Map<TopicPartition, String> owners(ConsumerGroupDescription description) {
    Map<TopicPartition, String> owners = new HashMap<>();
    for (var member : description.members()) {
      String name = member.groupInstanceId().orElse(member.consumerId());
      member.assignment().topicPartitions().forEach(partition -> owners.put(partition, name));
    }
    return owners;
  }

  private static List<String> assignors(Collection<ConsumerGroupDescription> stages) {
    return stages.stream().map(ConsumerGroupDescription::partitionAssignor).toList();
  }
}
