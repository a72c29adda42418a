package io.keystay.kafka.growth;

import static io.keystay.kafka.growth.LiveTopic.KEYS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keystay.kafka.Base;
import io.keystay.kafka.gate.GatedConsumer;
import io.keystay.kafka.gate.MisplacedRecordException;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.testkit.Await;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CompactedGrowthIT {
  private static final int MOVE_STEP = 3;
  private static final int CUT_STEP = 4;

  private final LiveTopic topic = new LiveTopic(Base.of(3), 3, Map.of("cleanup.policy", "compact"));
  private final TopicGrowth growth = topic.growth(4).movingValues();
  private final List<String> moved = topic.moved(3, 4);
  private final Map<String, String> truth = new HashMap<>();

  @BeforeEach
  void fill() {
    write(KEYS, "first", 3);
    write(KEYS, "second", 3);
  }

  @Test
  void plan_byDefault_isRefused() {
    assertThatThrownBy(() -> topic.plan(topic.growth(4)))
        .isInstanceOf(GrowthRefusedException.class)
        .hasMessageContainingAll("is compacted", "values to be moved");
  }

  @Test
  void grow_movedKeyDeletedAfterwards_noReplayShowsIt() {
    GrowthPlan plan = topic.plan(growth);
    assertThat(plan.toString()).contains("Move " + moved.size() + " values");
    plan.execute(GrowthListener.NONE);

    write(moved.subList(0, 1), null, 4);

    List<ConsumerRecord<byte[], byte[]>> records = topic.broker.readAll(topic.name);
    records.sort(Comparator.comparingInt(record -> -record.partition()));
    assertThat(table(records)).as("new partition first").doesNotContainKey(moved.get(0));
    assertThat(table(byTheRule(records))).isEqualTo(truth).doesNotContainKey(moved.get(0));
    assertThat(table(gatedReplay())).isEqualTo(truth);
  }

  @ParameterizedTest
  @ValueSource(ints = {MOVE_STEP, CUT_STEP})
  void execute_killedAndRunAgain_leavesEachValueAtItsHomeAlone(int step) {
    LiveTopic.killBefore(step, topic.plan(growth));

    topic.plan(growth).execute(GrowthListener.NONE);

    assertEachValueIsAtHomeAlone();
  }

  @Test
  void execute_producerWroteSinceThePlan_isRefusedBeforeAnyChange() {
    GrowthPlan plan = topic.plan(growth);
    write(moved, "third", 3);

    assertThatThrownBy(() -> plan.execute(GrowthListener.NONE))
        .isInstanceOf(GrowthRefusedException.class)
        .hasMessageContaining("Close its producers");
    assertThat(topic.broker.partitionCount(topic.name)).isEqualTo(3);
  }

  @Test
  void execute_producerWritesDuringTheMove_stopsAndARerunLosesNothing() {
    var producer =
        new GrowthListener() {
          @Override
          public void onProgress(long done, long total, String unit) {
            write(moved.subList(0, 2), "stale producer", 3);
            write(moved.subList(2, 4), "fresh producer", 4);
          }
        };
    assertThatThrownBy(() -> topic.plan(growth).execute(producer))
        .hasMessageContaining("during the move");

    topic.plan(growth).execute(GrowthListener.NONE);

    assertEachValueIsAtHomeAlone();
  }

  @Test
  void poll_staleProducerWroteBetweenTheMoveAndTheCut_reportsIt() {
    topic.plan(growth).execute(LiveTopic.before(CUT_STEP, () -> write(moved, "late", 3)));

    assertThatThrownBy(this::gatedReplay).isInstanceOf(MisplacedRecordException.class);
  }

  private void assertEachValueIsAtHomeAlone() {
    List<ConsumerRecord<byte[], byte[]>> records = topic.broker.readAll(topic.name);
    for (int partition = 0; partition < 4; partition++) {
      int here = partition;
      Map<String, String> expected = new HashMap<>(truth);
      expected.keySet().removeIf(key -> topic.home(key, 4) != here);
      assertThat(table(records.stream().filter(r -> r.partition() == here).toList()))
          .isEqualTo(expected);
    }
  }

  /** The runbook's rule for a reader without a gate. */
  private static List<ConsumerRecord<byte[], byte[]>> byTheRule(
      List<ConsumerRecord<byte[], byte[]>> records) {
    Map<String, Integer> highest = new HashMap<>();
    return records.stream()
        .filter(r -> highest.merge(text(r.key()), r.partition(), Math::max) == r.partition())
        .toList();
  }

  private List<ConsumerRecord<byte[], byte[]>> gatedReplay() {
    Map<String, Object> config = topic.broker.clientConfig();
    config.put("group.id", topic.group);
    config.put("auto.offset.reset", "earliest");
    config.put("isolation.level", "read_committed");
    config.put("auto.commit.interval.ms", 100);
    int count = topic.broker.readAll(topic.name).size();
    List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
    var bytes = new ByteArrayDeserializer();
    try (var consumer = new GatedConsumer<>(config, bytes, bytes)) {
      consumer.assign(Topics.partitions(topic.name, 4));
      Await.until(
          "every record",
          () -> {
            consumer.poll(Duration.ofMillis(50)).forEach(records::add);
            return records.size() == count;
          });
    }
    return records;
  }

  private static Map<String, String> table(List<ConsumerRecord<byte[], byte[]>> records) {
    Map<String, String> table = new HashMap<>();
    records.forEach(record -> table.compute(text(record.key()), (k, old) -> text(record.value())));
    return table;
  }

  private void write(List<String> keys, String value, int partitions) {
    try (var producer = topic.broker.producer(Map.of())) {
      for (String key : keys) {
        truth.compute(key, (k, old) -> value);
        byte[] bytes = value == null ? null : value.getBytes(UTF_8);
        int home = topic.home(key, partitions);
        var unused =
            producer.send(new ProducerRecord<>(topic.name, home, key.getBytes(UTF_8), bytes));
      }
    }
  }

  private static String text(byte[] bytes) {
    return bytes == null ? null : new String(bytes, UTF_8);
  }
}
