package io.keystay.kafka.growth.internal.move;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.plan.Reporter;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.LogReader;
import io.keystay.kafka.internal.client.LogReader.Stretch;
import io.keystay.kafka.internal.control.KeyLayout;
import io.keystay.kafka.internal.control.MoveMarker;
import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class StateMoverIT {
  private static final Placement FROM = Placement.of(Base.NEW, 2);
  private static final Placement TO = Placement.of(Base.NEW, 4);
  private static final int KEYS = 3_000;
  private static final long TIME = 1_000_000;

  private final Broker broker = Broker.shared();
  private final Connection kafka = Connection.open(broker.clientConfig());
  private final KafkaProducer<byte[], byte[]> producer =
      broker.producer(Map.of("compression.type", "zstd", "max.request.size", 8 << 20));
  private final String topic =
      broker.createTopic(broker.uniqueName("rows"), 2, Map.of("cleanup.policy", "compact"));
  private final Migration changelog = new Migration(topic, KeyLayout.PLAIN, FROM, TO, false);
  private final Map<String, String> expected = new HashMap<>();
  private final List<String> moved =
      IntStream.range(0, KEYS)
          .mapToObj(i -> "k" + i)
          .filter(key -> TO.partitionOf(key.getBytes(UTF_8)) >= 2)
          .toList();

  @BeforeEach
  void fill() {
    broker.addPartitions(topic, 4);
    for (int i = 0; i < KEYS; i++) {
      write(FROM, "k" + i, "first");
      write(FROM, "k" + i, i % 10 == 0 ? null : "second");
    }
    producer.flush();
  }

  @AfterEach
  void close() {
    producer.close();
    kafka.close();
  }

  @Test
  void move_changelog_copiesOnlyTheLatestLiveRowsAsTheyWere() {
    // Five times the topic's limit, which counts compressed bytes.
    write(FROM, moved.get(0), "x".repeat(5 << 20));
    producer.flush();
    long live = moved.stream().filter(expected::containsKey).count();
    assertThat(StateMover.check(kafka, changelog, "", row -> {}, Reporter.NONE).moving())
        .isEqualTo(live);

    StateMover.move(kafka, changelog, Reporter.NONE);
    StateMover.move(kafka, changelog, Reporter.NONE);

    assertEachValueIsOnlyAtHome();
    assertThat(broker.readAll(topic))
        .filteredOn(record -> record.partition() >= 2)
        .hasSize((int) live)
        .allMatch(copy -> copy.timestamp() == TIME)
        .allMatch(copy -> copy.headers().toArray().length == 1)
        .allMatch(copy -> copy.headers().lastHeader("version") != null);
  }

  @Test
  void move_overtakenInItsTransaction_isFencedAndHarmless() {
    Runnable secondRun =
        () -> {
          StateMover.move(kafka, changelog, Reporter.NONE);
          moved.forEach(key -> write(TO, key, "written by the restarted application"));
          producer.flush();
        };

    assertThatThrownBy(() -> StateMover.move(kafka, changelog, midway(secondRun)))
        .isInstanceOf(KafkaException.class);

    assertEachValueIsOnlyAtHome();
  }

  @Test
  void moveValues_producersWriteMeanwhile_isRefusedAndTheirValuesSurvive() {
    Runnable producers =
        () -> {
          for (int i = 0; i < 40; i++) {
            write(i % 2 == 0 ? FROM : TO, moved.get(i), i % 4 < 2 ? "meanwhile" : null);
          }
          producer.flush();
        };

    assertThatThrownBy(() -> StateMover.moveValues(kafka, topic, 2, TO, midway(producers)))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining("during the move");
    StateMover.moveValues(kafka, topic, 2, TO, Reporter.NONE);

    assertEachValueIsOnlyAtHome();
  }

  @Test
  void moveValues_staleProducerWritesAfterAFirstRun_movesItsValuesAndDeletes() {
    StateMover.moveValues(kafka, topic, 2, TO, Reporter.NONE);
    for (int i = 0; i < 40; i++) {
      write(FROM, moved.get(i), i % 2 == 0 ? "late" : null);
    }
    producer.flush();

    StateMover.moveValues(kafka, topic, 2, TO, Reporter.NONE);

    assertEachValueIsOnlyAtHome();
  }

  /** By default, consumers read the copies of an aborted transaction too. */
  @Test
  void moveValues_keyDeletedBeforeAnAbortedCopy_staysDeleted() {
    String key = moved.stream().filter(expected::containsKey).findFirst().orElseThrow();
    var deleter =
        new Reporter() {
          @Override
          public void onProgress(long done, long total, String unit) {
            if (unit.equals("offsets") && expected.containsKey(key)) {
              write(FROM, key, null);
              producer.flush();
            }
          }
        };
    assertThatThrownBy(() -> StateMover.moveValues(kafka, topic, 2, TO, deleter))
        .hasMessageContaining("during the move");

    StateMover.moveValues(kafka, topic, 2, TO, Reporter.NONE);

    assertEachValueIsOnlyAtHome();
    var home = new TopicPartition(topic, TO.partitionOf(key.getBytes(UTF_8)));
    List<Boolean> deletes = new ArrayList<>();
    try (var reader = kafka.consumer(Map.of("isolation.level", "read_uncommitted"))) {
      var all = new Stretch(home, 0, kafka.topics().endOffsets(List.of(home)).get(home));
      LogReader.find(
          reader,
          List.of(all),
          r -> new String(r.key(), UTF_8).equals(key) && !deletes.add(r.value() == null));
    }
    assertThat(deletes).containsExactly(false, true);
    assertThat(Broker.shared().readAll(topic))
        .filteredOn(record -> record.partition() == home.partition() && record.value() == null)
        .as("a real delete, which an application must not skip")
        .isNotEmpty()
        .noneMatch(MoveMarker::deletesOriginal);
  }

  @Test
  void checkValues_topicRejectsOldTimestamps_isRefused() {
    var limit = new ConfigEntry("message.timestamp.before.max.ms", "3600000");
    var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    var change = List.of(new AlterConfigOp(limit, AlterConfigOp.OpType.SET));
    Broker.join(broker.admin().incrementalAlterConfigs(Map.of(resource, change)).all());
    Await.until(
        "the limit",
        () -> kafka.topics().settings(topic).get(limit.name()).value().equals(limit.value()));

    assertThatThrownBy(() -> StateMover.checkValues(kafka, topic, 2, TO))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining(limit.name());
  }

  @Test
  void checkValues_otherBase_isRefused() {
    assertThatThrownBy(() -> StateMover.checkValues(kafka, topic, 2, Placement.of(Base.of(2), 4)))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining("does not belong there with 2 partitions, base 2");
  }

  /** Acts once, when some rows are sent and none is committed. */
  private static Reporter midway(Runnable action) {
    var done = new AtomicBoolean();
    return new Reporter() {
      @Override
      public void onProgress(long rows, long total, String unit) {
        if (unit.equals("rows") && rows < total && !done.getAndSet(true)) {
          action.run();
        }
      }
    };
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A lost write fails the comparison.
  private void write(Placement placement, String key, String value) {
    byte[] bytes = key.getBytes(UTF_8);
    var record =
        new ProducerRecord<>(
            topic,
            placement.partitionOf(bytes),
            TIME,
            bytes,
            value == null ? null : value.getBytes(UTF_8));
    record.headers().add("version", new byte[] {3});
    producer.send(record);
    expected.compute(key, (same, old) -> value);
  }

  private void assertEachValueIsOnlyAtHome() {
    // A commit returns before its markers are in the log.
    Transactions.fence(kafka, List.of(topic));
    List<Map<String, String>> partitions = new ArrayList<>();
    IntStream.range(0, 4).forEach(partition -> partitions.add(new HashMap<>()));
    for (ConsumerRecord<byte[], byte[]> record : broker.readAll(topic)) {
      String value = record.value() == null ? null : new String(record.value(), UTF_8);
      partitions.get(record.partition()).compute(new String(record.key(), UTF_8), (k, v) -> value);
    }
    List<Map<String, String>> homes = new ArrayList<>();
    IntStream.range(0, 4).forEach(partition -> homes.add(new HashMap<>()));
    expected.forEach(
        (key, value) -> homes.get(TO.partitionOf(key.getBytes(UTF_8))).put(key, value));
    assertThat(partitions).isEqualTo(homes);
  }
}
