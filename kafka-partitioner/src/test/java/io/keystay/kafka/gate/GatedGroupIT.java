package io.keystay.kafka.gate;

import static io.keystay.kafka.growth.LiveTopic.KEYS;
import static io.keystay.testkit.Broker.join;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.keystay.kafka.Base;
import io.keystay.kafka.growth.GrowthPlan;
import io.keystay.kafka.growth.LiveTopic;
import io.keystay.testkit.Await;
import io.keystay.testkit.Ledger.Entry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Groups under auto.offset.reset=latest to which something untoward happens. One thread polls all
 * their consumers in turn. Unless they auto-commit, they commit just the records that they got.
 */
@Execution(CONCURRENT)
class GatedGroupIT {
  private static final int HOUR = 3_600_000;

  private final LiveTopic topic = new LiveTopic(Base.NEW, 2);
  private final Map<String, Object> config = topic.broker.clientConfig();
  private final List<Consumer<String, String>> consumers = new ArrayList<>();
  private final List<Entry> received = new ArrayList<>();

  GatedGroupIT() {
    config.put("group.id", topic.group);
    config.put("key.deserializer", StringDeserializer.class);
    config.put("value.deserializer", StringDeserializer.class);
    config.put("enable.auto.commit", false);
    config.put("fetch.max.wait.ms", 20);
    config.put("metadata.max.age.ms", 500);
  }

  @AfterEach
  void stop() {
    consumers.forEach(Consumer::close);
    consumers.clear();
  }

  @Test
  void poll_toolSeeksNearTheEnd_leavesTheGroupsCommitAlone() {
    topic.write(2);
    topic.grow(3);
    var commit = Map.of(partition(0), new OffsetAndMetadata(10));
    join(topic.broker.admin().alterConsumerGroupOffsets(topic.group, commit).all());

    try (var tool = new GatedConsumer<String, String>(config)) {
      tool.assign(commit.keySet());
      tool.seek(partition(0), tool.endOffsets(commit.keySet()).get(partition(0)) - 5);
      Await.until("the last records", () -> !tool.poll(Duration.ofSeconds(1)).isEmpty());

      assertThat(tool.committed(commit.keySet())).isEqualTo(commit);
    }
  }

  @Test
  void poll_heldRecordsExpire_deliversThoseThatAreLeft() {
    var consumer = assign(0, 1);
    consumer.pause(consumer.assignment());
    topic.write(2);
    topic.grow(3);
    int expired = send(topic.moved(2, 3), 3).size();
    topic.write(3);
    assign(2);
    var before = Map.of(partition(2), RecordsToDelete.beforeOffset(expired));
    join(topic.broker.admin().deleteRecords(before).all());

    consumer.resume(consumer.assignment());

    assertAllArriveInOrder();
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "consumer"})
  void poll_partitionsAddedByHand_readsThemWhole(String protocol) {
    config.put("group.protocol", protocol);
    subscribe(1);

    topic.broker.addPartitions(topic.name, 4);
    topic.write(4);

    assertAllArriveInOrder();
  }

  @Test
  void poll_partitionsAddedByHandWhileTheGroupIsStopped_readsThemWhole() {
    subscribe(1);
    topic.write(2);
    assertAllArriveInOrder();
    stop();

    topic.broker.addPartitions(topic.name, 4);
    topic.write(4);
    subscribe(1);

    assertAllArriveInOrder();
  }

  @Test
  void poll_moreAddedByHandDuringAGrowthThatIsThenFinished_findsNothingMisplaced() {
    subscribe(1);
    topic.write(2);
    assertAllArriveInOrder();
    GrowthPlan plan = topic.plan(topic.growth(3));
    LiveTopic.killBefore(LiveTopic.cutStep(plan), plan);
    topic.write(3);
    topic.broker.addPartitions(topic.name, 5);
    topic.write(5);

    topic.grow(5);
    topic.write(5);

    pollUntil("every record", () -> topic.ledger.missing().isEmpty());
  }

  /** Deleting a commit stands in for its expiry, which takes a minute at the least. */
  @Test
  void poll_commitOfAQuietPartitionExpires_opensAndRepeatsNothing() {
    var consumer = assign(0, 1);
    topic.write(2);
    assertAllArriveInOrder();
    Set<TopicPartition> quiet = Set.of(partition(0));
    pollUntil(
        "the gate to see the commit", () -> announcedOffset(0) == consumer.position(partition(0)));
    poll(consumer); // Its own thread learns of it here.
    join(topic.broker.admin().deleteConsumerGroupOffsets(topic.group, quiet).all());

    topic.grow(3);
    assign(2);
    send(topic.moved(2, 3), 3).forEach(topic.ledger::acknowledged);

    assertAllArriveInOrder();
    assertThat(received).doesNotHaveDuplicates();
  }

  @Test
  void poll_otherMembersSkipPastTheCutAndCommitNothing_opens() {
    config.put("heartbeat.interval.ms", 200);
    subscribe(2);
    topic.write(2);
    assertAllArriveInOrder();
    GrowthPlan plan = topic.plan(topic.growth(3));
    LiveTopic.killBefore(LiveTopic.cutStep(plan), plan);
    awaitBalance(3);
    consumers.forEach(consumer -> consumer.pause(consumer.assignment()));
    send(KEYS, 2);
    topic.grow(3);

    for (var consumer : consumers) {
      consumer.seekToEnd(consumer.assignment());
      consumer.assignment().forEach(consumer::position);
      consumer.resume(consumer.assignment());
    }
    send(topic.moved(2, 3), 3).forEach(topic.ledger::acknowledged);

    assertAllArriveInOrder();
  }

  @Test
  void poll_autoCommitIsAnHourAway_opensAllTheSame() {
    config.put("enable.auto.commit", true);
    config.put("auto.commit.interval.ms", HOUR);
    config.put("heartbeat.interval.ms", 200);
    subscribe(2);
    GrowthPlan plan = topic.plan(topic.growth(3));
    LiveTopic.killBefore(LiveTopic.cutStep(plan), plan);
    awaitBalance(3);
    topic.write(2);

    topic.grow(3);
    topic.write(3);

    assertAllArriveInOrder();
  }

  @Test
  void poll_heartbeatsAndMetadataAreMinutesAway_takesUpTheNewPartitionAllTheSame() {
    config.put("metadata.max.age.ms", HOUR);
    config.put("heartbeat.interval.ms", HOUR / 6);
    config.put("session.timeout.ms", HOUR / 3);
    config.put("max.poll.interval.ms", HOUR / 3);
    subscribe(1);
    var first = consumers.get(0);
    var second = start();
    second.subscribe(List.of(topic.name));
    pollUntil(
        "a share for each",
        () -> {
          if (first.assignment().size() == 2) {
            first.enforceRebalance();
          }
          return first.assignment().size() == 1 && second.assignment().size() == 1;
        });

    topic.grow(3);

    awaitBalance(3);
  }

  private long announcedOffset(int number) {
    var entries = topic.broker.admin().listConsumerGroupOffsets(topic.group + ".keystay-gate");
    var entry = join(entries.partitionsToOffsetAndMetadata()).get(partition(number));
    return entry == null ? -1 : entry.offset();
  }

  private TopicPartition partition(int number) {
    return new TopicPartition(topic.name, number);
  }

  private Consumer<String, String> start() {
    consumers.add(new GatedConsumer<>(config));
    return consumers.get(consumers.size() - 1);
  }

  private Consumer<String, String> assign(Integer... numbers) {
    var consumer = start();
    consumer.assign(List.of(numbers).stream().map(this::partition).toList());
    consumer.assignment().forEach(consumer::position);
    return consumer;
  }

  private void subscribe(int members) {
    for (int i = 0; i < members; i++) {
      start().subscribe(List.of(topic.name));
    }
    awaitBalance(topic.broker.partitionCount(topic.name));
  }

  private void awaitBalance(int partitions) {
    pollUntil(
        "a balanced group",
        () -> {
          var shares = consumers.stream().mapToInt(c -> c.assignment().size()).summaryStatistics();
          return shares.getSum() == partitions && shares.getMax() - shares.getMin() <= 1;
        });
    consumers.forEach(consumer -> consumer.assignment().forEach(consumer::position));
  }

  private List<Entry> send(List<String> keys, int partitions) {
    try (var producer = topic.broker.producer(Map.of())) {
      return topic.send(producer, keys, partitions);
    }
  }

  private void assertAllArriveInOrder() {
    pollUntil("every record", () -> topic.ledger.missing().isEmpty());
    assertThat(topic.ledger.reorderedKeys()).isEmpty();
  }

  private void pollUntil(String what, BooleanSupplier condition) {
    Await.until(
        what,
        () -> {
          consumers.forEach(this::poll);
          return condition.getAsBoolean();
        });
  }

  private void poll(Consumer<String, String> consumer) {
    Map<TopicPartition, OffsetAndMetadata> processed = new HashMap<>();
    for (var record : consumer.poll(Duration.ofMillis(10))) {
      received.add(Entry.parse(record.value()));
      topic.ledger.delivered(Entry.parse(record.value()));
      processed.put(partition(record.partition()), new OffsetAndMetadata(record.offset() + 1));
    }
    if (!processed.isEmpty() && config.get("enable.auto.commit").equals(false)) {
      consumer.commitSync(processed);
    }
  }
}
