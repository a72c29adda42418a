package io.keystay.kafka.gate;

import static io.keystay.kafka.growth.LiveTopic.KEYS;
import static io.keystay.testkit.Broker.join;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.keystay.kafka.Base;
import io.keystay.kafka.growth.GrowthPlan;
import io.keystay.kafka.growth.LiveTopic;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.ControlWriter;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.ControlRecord;
import io.keystay.testkit.Await;
import io.keystay.testkit.Ledger;
import io.keystay.testkit.Ledger.Entry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.SubscriptionPattern;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * One consumer that commits only the records that it has processed, which leaves its gate the least
 * to go by.
 */
class GatedConsumerIT {
  private static final Duration POLL = Duration.ofMillis(20);

  private final LiveTopic topic = new LiveTopic(Base.NEW, 2);
  private final List<TopicPartition> old = Topics.partitions(topic.name, 2);
  private final TopicPartition added = new TopicPartition(topic.name, 2);
  private final List<ConsumerRecord<String, String>> received = new ArrayList<>();
  private final Map<String, Object> config = topic.broker.clientConfig();
  private final Map<TopicPartition, OffsetAndMetadata> uncommitted = new HashMap<>();
  private final List<TopicPartition> stalled = new ArrayList<>();
  private Consumer<String, String> consumer;

  GatedConsumerIT() {
    config.put("group.id", topic.group);
    config.put("key.deserializer", StringDeserializer.class.getName());
    config.put("value.deserializer", StringDeserializer.class.getName());
    config.put("client.id", topic.group);
    config.put("enable.auto.commit", false);
    config.put("fetch.max.wait.ms", 20);
    config.put("metadata.max.age.ms", 200);
  }

  @AfterEach
  void close() {
    if (consumer != null) {
      consumer.close();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "consumer"})
  @Execution(CONCURRENT)
  void poll_twoGrowthsInARow_opensTheNewPartitionsInTurn(String protocol) {
    subscribe(protocol);
    pause(old);
    topic.write(2);
    topic.grow(3);
    topic.write(3);
    topic.grow(4);
    topic.write(4);
    assertThat(KEYS).anyMatch(key -> topic.home(key, 3) == 2 && topic.home(key, 4) == 3);

    awaitAssignment(4);
    assertHeld(2, 3);
    consumer.pause(List.of(added));
    consumer.resume(old);
    assertHeld(3);
    consumer.resume(List.of(added));

    assertAllArriveInOrder();
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "consumer"})
  @Execution(CONCURRENT)
  void poll_groupNoticesLate_startsTheNewPartitionAtItsBeginning(String protocol) {
    config.remove("metadata.max.age.ms");
    subscribe(protocol);
    topic.grow(3);
    topic.write(3);

    assertAllArriveInOrder();
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "consumer"})
  void poll_groupYoungerThanTheGrowth_startsAtTheEndAndIsNotHeld(String protocol) {
    topic.write(2);
    topic.grow(3);
    topic.write(3);
    subscribe(protocol);

    List<Entry> fresh = send(topic.moved(2, 3), 3);
    pollUntil("the new records", () -> received.size() >= fresh.size());

    assertThat(received).map(record -> Entry.parse(record.value())).isEqualTo(fresh);
  }

  @Test
  void poll_olderGroupThatTheGrowthDidNotSee_missesNothing() {
    topic.write(2);
    topic.grow(3);
    topic.write(3);
    try (var earlier = topic.broker.consumer(Map.of("group.id", topic.group))) {
      old.forEach(partition -> earlier.commitSync(Map.of(partition, new OffsetAndMetadata(0))));
    }
    subscribe("classic");

    assertAllArriveInOrder();
  }

  @Test
  void poll_groupDeletedAfterTheGrowthAndStartedAnew_replaysNothing() {
    subscribe("classic");
    GrowthPlan plan = topic.plan(topic.growth(3));
    Runnable waitForProducers =
        () -> pollUntil("a commit", () -> consumer.committed(Set.of(added)).get(added) != null);
    plan.execute(LiveTopic.before(LiveTopic.cutStep(plan), waitForProducers));
    topic.write(3);
    consumer.close();
    join(topic.broker.admin().deleteConsumerGroups(List.of(topic.group)).all());

    subscribe("classic");

    List<Entry> fresh = send(topic.moved(2, 3), 3);
    pollUntil("the new records", () -> received.size() >= fresh.size());
    assertThat(received).map(record -> Entry.parse(record.value())).isEqualTo(fresh);
  }

  @Test
  void poll_newGroupFromTheStart_replaysInOrder() {
    topic.write(2);
    topic.grow(3);
    topic.write(3);
    config.put("auto.offset.reset", "earliest");
    consumer = new GatedConsumer<>(config);
    consumer.assign(Topics.partitions(topic.name, 3));

    consumer.pause(old);
    assertHeld(2);
    consumer.resume(old);

    assertAllArriveInOrder();
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "consumer"})
  void seekToBeginning_afterTheGateOpened_replaysInOrder(String protocol) {
    topic.write(2);
    topic.grow(3);
    topic.write(3);
    config.put("auto.offset.reset", "earliest");
    subscribe(protocol);
    assertAllArriveInOrder();
    received.clear();

    consumer.seekToBeginning(List.of());
    assertThat(GateMetrics.of(topic.group).getHeldPartitions()).isOne();
    consumer.resume(List.of(added));

    pollUntil("the replay", () -> received.size() == 2 * KEYS.size());
    var replay = new Ledger();
    received.forEach(record -> replay.delivered(Entry.parse(record.value())));
    assertThat(replay.reorderedKeys()).isEmpty();
  }

  @Test
  void assign_partitionThatDoesNotExistYet_isHeldOnceItDoes() {
    consumer = new GatedConsumer<>(config);
    consumer.assign(Topics.partitions(topic.name, 3));
    old.forEach(partition -> consumer.seek(partition, 0));
    consumer.pause(old);
    topic.write(2);
    topic.grow(3);
    topic.write(3);
    pollUntil("a commit", () -> consumer.committed(Set.of(added)).get(added) != null);

    assertHeld(2);
    consumer.resume(old);

    assertAllArriveInOrder();
  }

  @Test
  void poll_topicNeverGrown_commitsNothingByItself() {
    subscribe("classic");
    send(KEYS, 2);

    Await.until("a record", () -> !consumer.poll(POLL).isEmpty());

    assertThat(consumer.committed(Set.copyOf(old)).values()).containsOnlyNulls();
  }

  @Test
  void poll_growthStoppedBeforeItsCut_holdsUntilItIsFinished() {
    subscribe("classic");
    GrowthPlan plan = topic.plan(topic.growth(3));
    LiveTopic.killBefore(LiveTopic.cutStep(plan), plan);
    topic.write(3);
    awaitAssignment(3);
    pollUntil("the unmoved keys", () -> received.size() == KEYS.size() - topic.moved(2, 3).size());

    consumer.resume(consumer.assignment());
    assertThat(consumer.paused()).isEmpty();
    assertHeld(2);
    topic.grow(3);

    assertAllArriveInOrder();
  }

  @ParameterizedTest
  @ValueSource(strings = {"read_committed", "read_uncommitted"})
  void poll_cutEndsInAbortedRecordsAndMarkers_opens(String isolation) {
    config.put("isolation.level", isolation);
    subscribe("classic");
    try (var producer = topic.broker.producer(Map.of("transactional.id", topic.name))) {
      producer.initTransactions();
      producer.beginTransaction();
      topic.send(producer, KEYS, 2).forEach(topic.ledger::acknowledged);
      producer.commitTransaction();
      producer.beginTransaction();
      topic.send(producer, KEYS, 2);
      producer.abortTransaction();
    }
    topic.grow(3);
    send(topic.moved(2, 3), 3).forEach(topic.ledger::acknowledged);

    assertAllArriveInOrder();
  }

  @Test
  void poll_transactionOpenAcrossTheCut_holdsUntilItsRecordsAreRead() {
    config.put("isolation.level", "read_committed");
    subscribe("classic");
    try (var producer = topic.broker.producer(Map.of("transactional.id", topic.name))) {
      producer.initTransactions();
      producer.beginTransaction();
      topic.send(producer, KEYS, 2).forEach(topic.ledger::acknowledged);
      topic.grow(3);
      topic.write(3);
      awaitAssignment(3);
      assertHeld(2);
      producer.commitTransaction();
    }

    assertAllArriveInOrder();
  }

  @Test
  void poll_recordsBeforeTheCutExpired_opens() {
    subscribe("classic");
    pause(old);
    send(KEYS, 2);
    topic.grow(3);
    Map<TopicPartition, RecordsToDelete> everything = new HashMap<>();
    old.forEach(partition -> everything.put(partition, RecordsToDelete.beforeOffset(-1)));
    join(topic.broker.admin().deleteRecords(everything).all());
    send(topic.moved(2, 3), 3).forEach(topic.ledger::acknowledged);

    assertAllArriveInOrder();
  }

  @Test
  void poll_callerSeeksPastTheCut_opens() {
    subscribe("classic");
    pause(old);
    send(KEYS, 2);
    topic.grow(3);
    send(topic.moved(2, 3), 3).forEach(topic.ledger::acknowledged);

    awaitAssignment(3);
    consumer.seekToEnd(old);

    assertAllArriveInOrder();
  }

  @Test
  void poll_topicCreatedAgain_ignoresTheOldOnesGrowth() {
    GrowthPlan plan = topic.plan(topic.growth(3));
    LiveTopic.killBefore(LiveTopic.cutStep(plan), plan);
    join(topic.broker.admin().deleteTopics(List.of(topic.name)).all());
    topic.broker.createTopic(topic.name, 3);
    subscribe("classic");
    topic.write(3);

    assertAllArriveInOrder();
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "consumer"})
  void poll_lateProducer_throwsOnceAndDropsNothing(String protocol) {
    topic.grow(3);
    config.put("group.protocol", protocol);
    consumer = new GatedConsumer<>(config);
    if (protocol.equals("classic")) {
      consumer.subscribe(Pattern.compile(topic.name));
    } else {
      consumer.subscribe(new SubscriptionPattern(topic.name));
    }
    awaitStart();
    topic.write(3);
    String key = topic.moved(2, 3).get(0);
    send(List.of(key), 2).forEach(topic.ledger::acknowledged);

    var thrown = pollUntilMisplaced();

    assertThat(received).noneMatch(record -> isAt(record, thrown));
    assertThat(thrown).hasMessageContainingAll(key, GateConfig.ON_MISPLACED_CONFIG);
    thrown.accept();
    pollUntil("every record", () -> topic.ledger.missing().isEmpty());
    assertThat(received).hasSize(KEYS.size() + 1);
    assertThat(received).filteredOn(r -> isAt(r, thrown)).map(r -> r.key()).containsExactly(key);
  }

  @Test
  void poll_lateRecordBeforeTheGateHeardOfTheCut_stillThrows() {
    subscribe("classic");
    String key = topic.moved(2, 3).get(0);
    GrowthPlan plan = topic.plan(topic.growth(3));
    LiveTopic.killBefore(LiveTopic.cutStep(plan), plan);
    send(List.of(key), 2);
    pollUntil("the record", () -> !received.isEmpty());

    try (var kafka = Connection.open(topic.broker.clientConfig())) {
      var growth = ControlTopic.history(kafka, topic.name).latest().orElseThrow();
      ControlWriter.put(kafka, growth.withCut(List.of(0L, 0L), Set.of()).toControlRecord());
    }

    assertThat(isAt(received.get(0), pollUntilMisplaced())).isTrue();
  }

  @Test
  void poll_lateProducerAndWarn_delivers() {
    config.put(GateConfig.ON_MISPLACED_CONFIG, "warn");
    topic.grow(3);
    subscribe("classic");
    topic.write(2);

    assertAllArriveInOrder();
  }

  @Test
  void poll_recordOfALaterFormat_failsAndDeliversNothing() {
    topic.write(2);
    try (var kafka = Connection.open(topic.broker.clientConfig())) {
      ControlWriter.put(kafka, ControlRecord.of("growth/" + topic.name + "/1", 2, Map.of()));
    }
    config.put("auto.offset.reset", "earliest");
    consumer = new GatedConsumer<>(config);
    consumer.subscribe(List.of(topic.name));

    for (int attempt = 0; attempt < 2; attempt++) {
      assertThatThrownBy(() -> pollUntil("a record", () -> !received.isEmpty()))
          .hasStackTraceContaining("Upgrade Keystay");
    }
  }

  @Test
  void wakeup_duringALongPoll_throws() {
    subscribe("classic");
    new Thread(consumer::wakeup).start();

    assertThatThrownBy(() -> consumer.poll(Duration.ofMillis(Long.MAX_VALUE)))
        .isInstanceOf(WakeupException.class);
  }

  @Test
  void close_always_endsTheGatesThread() {
    subscribe("classic");
    assertThat(Thread.getAllStackTraces().keySet()).anyMatch(this::isGateThread);

    consumer.close();

    assertThat(Thread.getAllStackTraces().keySet()).noneMatch(this::isGateThread);
  }

  @Test
  void constructor_propertiesWithDefaults_readsThem() {
    var defaults = new Properties();
    config.forEach((name, value) -> defaults.setProperty(name, value.toString()));

    consumer = new GatedConsumer<>(new Properties(defaults));

    assertThat(consumer.groupMetadata().groupId()).isEqualTo(topic.group);
  }

  @Test
  void constructor_callsTimeOutSoonerThanRequests_isAcceptedAsByKafka() {
    config.put("default.api.timeout.ms", "20000");

    consumer = new GatedConsumer<>(config);

    assertThat(consumer.partitionsFor(topic.name)).hasSize(2);
  }

  @Test
  void constructor_noGroup_namesTheSetting() {
    config.remove("group.id");

    assertThatThrownBy(() -> new GatedConsumer<>(config))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining("group.id");
  }

  private boolean isGateThread(Thread thread) {
    return thread.getName().equals("keystay-gate | " + topic.group);
  }

  private void subscribe(String protocol) {
    config.put("group.protocol", protocol);
    consumer = new GatedConsumer<>(config);
    consumer.subscribe(
        List.of(topic.name),
        new ConsumerRebalanceListener() {
          @Override
          public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
            consumer.pause(partitions.stream().filter(stalled::contains).toList());
          }

          @Override
          public void onPartitionsRevoked(Collection<TopicPartition> partitions) {}
        });
    awaitStart();
  }

  /** Pauses the partitions through rebalances too. */
  private void pause(List<TopicPartition> partitions) {
    stalled.addAll(partitions);
    consumer.pause(partitions);
  }

  private void awaitStart() {
    awaitAssignment(topic.broker.partitionCount(topic.name));
    consumer.assignment().forEach(consumer::position);
  }

  private void awaitAssignment(int partitions) {
    pollUntil(partitions + " partitions", () -> consumer.assignment().size() == partitions);
  }

  private List<Entry> send(List<String> keys, int partitions) {
    try (var producer = topic.broker.producer(Map.of())) {
      return topic.send(producer, keys, partitions);
    }
  }

  private static boolean isAt(ConsumerRecord<?, ?> record, MisplacedRecordException place) {
    return record.partition() == place.topicPartition().partition()
        && record.offset() == place.offset();
  }

  private MisplacedRecordException pollUntilMisplaced() {
    return catchThrowableOfType(
        MisplacedRecordException.class, () -> pollUntil("a report", () -> false));
  }

  private void assertAllArriveInOrder() {
    pollUntil("every record", () -> topic.ledger.missing().isEmpty());
    assertThat(topic.ledger.reorderedKeys()).isEmpty();
  }

  /** The gate counts a partition's records as held only once it has judged that they must wait. */
  private void assertHeld(Integer... partitions) {
    var metrics = GateMetrics.of(topic.group);
    long waiting =
        topic.broker.readAll(topic.name).stream()
            .filter(record -> List.of(partitions).contains(record.partition()))
            .count();
    assertThat(waiting).isPositive();
    pollUntil(
        waiting + " held records",
        () -> metrics.getHeldPartitions() == partitions.length && metrics.getHeldLag() == waiting);
    assertThat(
            received.stream().map(ConsumerRecord::partition).filter(List.of(partitions)::contains))
        .isEmpty();
  }

  private void pollUntil(String what, BooleanSupplier condition) {
    Await.until(
        what,
        () -> {
          poll();
          return condition.getAsBoolean();
        });
  }

  private void poll() {
    for (ConsumerRecord<String, String> record : consumer.poll(POLL)) {
      received.add(record);
      topic.ledger.delivered(Entry.parse(record.value()));
      uncommitted.put(
          new TopicPartition(record.topic(), record.partition()),
          new OffsetAndMetadata(record.offset() + 1));
    }
    try {
      if (!uncommitted.isEmpty()) {
        consumer.commitSync(Map.copyOf(uncommitted));
        uncommitted.clear();
      }
    } catch (RebalanceInProgressException e) {
      // The next poll tries again.
    }
  }
}
