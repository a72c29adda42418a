package io.keystay.kafka.growth;

import static io.keystay.kafka.growth.LiveTopic.KEYS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.keystay.kafka.KeystayInterceptor;
import io.keystay.kafka.KeystayPartitioner;
import io.keystay.kafka.gate.GatedConsumer;
import io.keystay.kafka.growth.plan.GrowthStep.Kind;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.ControlWriter;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.TopicHistory;
import io.keystay.testkit.Await;
import io.keystay.testkit.Clusters;
import io.keystay.testkit.Ledger.Entry;
import io.keystay.testkit.Member;
import io.keystay.testkit.Worker;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Producers that take turns on every key, and a group that lags, through a cutover. */
class CutoverIT extends CutoverFixture {
  @ParameterizedTest
  @ValueSource(strings = {"classic", "consumer"})
  @Execution(CONCURRENT)
  void grow_plainConsumer_getsEveryRecordInOrder(String protocol) {
    lag(plainMember(Map.of("group.protocol", protocol)));
    Worker relay = relay();

    grow(growth(), Kind.SWITCH, () -> assertThat(recordsInNewPartitions()).isZero());

    assertWholeAndInOrder(relay);
    assertThat(results).anyMatch(result -> result.startsWith("Switched"));
    assertThat(topic.plan(growth()).steps()).isEmpty();
  }

  @Test
  @Execution(CONCURRENT)
  void grow_groupThatIsNotWaitedFor_getsMovedKeysOutOfOrder() {
    Member member = plainMember(Map.of());
    Worker relay = relay();
    member.stall(partition -> partition < FROM);

    grow(growth().allowingUngated(Set.of(topic.group)));
    Await.until("the new partitions", () -> partitionsRead.containsAll(Set.of(4, 5)));
    relay.close();
    member.stall(partition -> false);

    Await.until("every record", () -> topic.ledger.missing().isEmpty());
    assertThat(topic.ledger.reorderedKeys()).isNotEmpty().isSubsetOf(topic.moved(FROM, TO));
  }

  @Test
  @Execution(CONCURRENT)
  void grow_gatedGroupFarBehind_isNotWaitedForAndKeepsOrder() {
    Member member = member(new GatedConsumer<>(consumerConfig(Map.of())));
    Member.awaitBalance(List.of(member), FROM);
    Worker relay = relay();
    member.stall(partition -> partition < FROM);

    grow(growth().pausingAtMost(Duration.ofSeconds(8)));
    awaitRounds(relay);
    member.stall(partition -> false);

    assertThat(results)
        .anyMatch(result -> result.startsWith("Still holding") && result.contains(topic.group));
    assertWholeAndInOrder(relay);
  }

  @Test
  @Execution(CONCURRENT)
  void grow_transactionalProducersAndAReaderOfCommittedRecords_keepOrder() {
    lag(plainMember(Map.of("isolation.level", "read_committed")));
    Worker relay =
        relay(
            List.of(
                coordinated(Map.of("transactional.id", topic.name + "-a")),
                coordinated(Map.of("transactional.id", topic.name + "-b"))));

    grow(growth());

    assertWholeAndInOrder(relay);
  }

  @Test
  @Execution(CONCURRENT)
  void grow_memberReplacedBeforeItCommitsInTheNewPartitions_losesNothing() {
    Member first = plainMember(Map.of("metadata.max.age.ms", 600_000));
    Worker relay = relay();

    grow(growth().pausingAtMost(Duration.ofSeconds(4)));
    awaitRounds(relay);
    assertThat(first.owns(FROM)).isFalse();
    first.close();
    member(new KafkaConsumer<>(consumerConfig(Map.of())));

    assertWholeAndInOrder(relay);
  }

  @Test
  @Execution(CONCURRENT)
  void grow_twoTopics_switchInOnePause() {
    String other = topic.broker.createTopic(topic.broker.uniqueName("other"), FROM);
    adopt(other);
    Worker relay = relay(List.of(coordinated(Map.of()), coordinated(Map.of())), topic.name, other);

    grow(TopicGrowth.of(List.of(topic.name, other), TO).waitingFor(WAIT));
    awaitRounds(relay);
    relay.close();

    // The relay writes each key to one topic and then the other, so one pair can straddle a pause.
    Set<String> apart = places(topic.name);
    apart.removeAll(places(other));
    assertThat(apart).hasSizeLessThan(2);
    assertThat(recordsInNewPartitions()).isPositive();
    assertThat(results).filteredOn(result -> result.startsWith("Switched")).hasSize(1);
  }

  @Test
  @Execution(CONCURRENT)
  void addPartitionsByHand_adoptedTopic_staysUnusedUntilGrown() {
    lag(plainMember(Map.of()));
    Worker relay = relay();
    topic.broker.addPartitions(topic.name, TO);

    Producer<byte[], byte[]> late = producer(Map.of("batch.size", 1));
    assertThat(
            IntStream.range(0, 100)
                .mapToObj(
                    i ->
                        late.send(
                            new ProducerRecord<>(
                                topic.name,
                                new Entry("none", "keyless" + i, 0).toString().getBytes(UTF_8))))
                .toList())
        .allMatch(reply -> Blocking.await(reply).partition() < FROM);
    assertThat(topic.plan(growth()).toString()).contains("from 4 to 6", "by hand", "unused");
    grow(growth(), Kind.SWITCH, () -> assertThat(recordsInNewPartitions()).isZero());

    assertWholeAndInOrder(relay);
  }

  @Test
  @Execution(CONCURRENT)
  void grow_stoppedAtEachStepAndInThePause_harmsNothingAndRunsAgain() {
    lag(plainMember(Map.of()));
    Worker relay = relay();
    for (Kind kind : List.of(Kind.ADD_PARTITIONS, Kind.COMMIT_OFFSETS, Kind.WAIT)) {
      assertThatThrownBy(() -> grow(growth(), kind, CutoverIT::cancel))
          .isInstanceOf(CancellationException.class);
    }
    assertThatThrownBy(() -> topic.plan(growth()).execute(inPause(CutoverIT::cancel)))
        .isInstanceOf(CancellationException.class);
    awaitRounds(relay);
    assertThat(recordsInNewPartitions()).isZero();

    grow(growth());

    assertWholeAndInOrder(relay);
  }

  @Test
  @Execution(CONCURRENT)
  void grow_commandFrozenInThePause_theBrokerEndsItAndTheCommandTriesAgain() {
    lag(plainMember(Map.of()));
    Worker relay = relay();
    var frozen = new AtomicBoolean();
    Runnable freezeOnce =
        () -> {
          if (frozen.compareAndSet(false, true)) {
            awaitRounds(relay);
            assertThat(recordsInNewPartitions()).isZero();
          }
        };

    topic.plan(growth().pausingAtMost(Duration.ofSeconds(8))).execute(inPause(freezeOnce));

    assertThat(frozen).isTrue();
    assertWholeAndInOrder(relay);
  }

  @Test
  @Execution(CONCURRENT)
  void grow_commandDiedJustAfterTheSwitch_recordsTheCutForOlderGates() {
    String id = TopicHistory.idOf(kafka.topics().describe(topic.name).orElseThrow());
    GrowthRecord hold = GrowthRecord.hold(topic.name, id, "4", FROM, TO).byCutover(topic.name);
    GrowthRecord cut = hold.withCut(List.of(0L, 0L, 0L, 0L), List.of());
    ControlWriter.put(kafka, hold.toControlRecord());
    topic.broker.addPartitions(topic.name, TO);
    try (var dying = topic.broker.producer(Map.of("transactional.id", topic.name))) {
      dying.initTransactions();
      dying.beginTransaction();
      Blocking.await(dying.send(ControlWriter.message(cut.toSwitch(true))));
      dying.commitTransaction();
    }
    Await.until("the switch", () -> activeCount() == TO);

    topic.plan(growth()).execute(GrowthListener.NONE);

    assertThat(ControlTopic.read(kafka).get("growth/" + topic.name + "/4"))
        .contains(cut.toControlRecord());
    assertThat(topic.plan(growth()).steps()).isEmpty();
  }

  @Test
  @Execution(CONCURRENT)
  void grow_anotherRunTakesOver_theFirstStops() {
    lag(plainMember(Map.of()));
    Worker relay = relay();

    var refusal = refusal(() -> grow(growth(), Kind.SWITCH, () -> grow(growth())));

    assertThat(refusal.code()).isEqualTo(RefusalCode.CHANGED_MEANWHILE);
    assertWholeAndInOrder(relay);
  }

  @Test
  @Execution(CONCURRENT)
  void grow_sendsFromCallbacks_neitherDeadlockNorFail() {
    Producer<byte[], byte[]> producer = producer(Map.of());
    var last = new AtomicReference<RecordMetadata>();
    var stop = new AtomicBoolean();
    var ended = new CompletableFuture<Exception>();
    byte[] key = topic.moved(FROM, TO).get(0).getBytes(UTF_8);
    Callback chain =
        new Callback() {
          @Override
          public void onCompletion(RecordMetadata metadata, Exception failure) {
            last.set(metadata);
            if (failure != null || stop.get()) {
              ended.complete(failure);
            } else {
              var unused = producer.send(new ProducerRecord<>(topic.name, key, key), this);
            }
          }
        };
    var unused = producer.send(new ProducerRecord<>(topic.name, key, key), chain);

    grow(growth());

    Await.until("the new partition", () -> ended.isDone() || last.get().partition() >= FROM);
    stop.set(true);
    assertThat(ended.join()).isNull();
  }

  @Test
  @Execution(CONCURRENT)
  void partition_producerThatSleptThroughTheGrowth_ignoresItsOldMetadata() {
    String key = topic.moved(FROM, TO).get(0);
    Cluster old =
        Clusters.of(
            Map.of(topic.name, kafka.topics().describe(topic.name).orElseThrow().topicId()),
            FROM,
            partition -> true);
    Map<String, Object> settings = coordinated(Map.of());
    var partitioner = closing(new KeystayPartitioner());
    var interceptor = new KeystayInterceptor<String, String>();
    partitioner.configure(settings);
    interceptor.configure(settings);
    IntSupplier send =
        () -> {
          interceptor.onSend(new ProducerRecord<>(topic.name, key, ""));
          int partition =
              partitioner.partition(topic.name, key, key.getBytes(UTF_8), "", null, old);
          interceptor.onAcknowledgement(
              new RecordMetadata(new TopicPartition(topic.name, partition), 0, 0, 0, 0, 0), null);
          return partition;
        };
    assertThat(send.getAsInt()).isEqualTo(topic.home(key, FROM));

    grow(growth());

    assertThat(send.getAsInt()).isEqualTo(topic.home(key, TO));
  }

  @Test
  @Execution(CONCURRENT)
  void grow_boundedTopicGrownWhileCalm_noGatedMemberDiesOfASpill() {
    Member member = member(new GatedConsumer<>(consumerConfig(Map.of())));
    Member.awaitBalance(List.of(member), FROM);
    Producer<byte[], byte[]> producer = producer(Map.of("keystay.bounded.topics", topic.name));
    sendCelebrity(producer, 1);

    grow(growth());
    assertThat(results).contains("Every gate is open.");
    assertThat(sendCelebrity(producer, 2)).hasSizeGreaterThan(1);

    Await.until(
        "every record",
        () -> {
          member.check();
          return topic.ledger.missing().isEmpty();
        });
  }

  private Set<Integer> sendCelebrity(Producer<byte[], byte[]> producer, int round) {
    Map<Entry, Future<RecordMetadata>> sent = new HashMap<>();
    for (int i = 0; i < 2_000; i++) {
      var entry = new Entry(KEYS.get(0), "round" + round, i);
      sent.put(
          entry,
          producer.send(
              new ProducerRecord<>(
                  topic.name, entry.key().getBytes(UTF_8), entry.toString().getBytes(UTF_8))));
    }
    sent.keySet().forEach(topic.ledger::acknowledged);
    return sent.values().stream()
        .map(reply -> Blocking.await(reply).partition())
        .collect(Collectors.toSet());
  }

  private Set<String> places(String name) {
    return topic.broker.readAll(name).stream()
        .map(
            record ->
                new String(record.value(), UTF_8).substring(name.length())
                    + "@"
                    + record.partition())
        .collect(Collectors.toSet());
  }

  private static void cancel() {
    throw new CancellationException();
  }

  /** Acts once the producers have drained. */
  private static GrowthListener inPause(Runnable action) {
    return new GrowthListener() {
      @Override
      public void onProgress(long done, long total, String unit) {
        if (unit.equals("producers") && done == total) {
          action.run();
        }
      }
    };
  }
}
