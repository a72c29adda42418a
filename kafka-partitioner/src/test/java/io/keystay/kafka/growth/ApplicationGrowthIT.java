package io.keystay.kafka.growth;

import static io.keystay.kafka.growth.LiveTopic.before;
import static io.keystay.kafka.growth.LiveTopic.killBefore;
import static io.keystay.kafka.streams.TestApplication.KEYS;
import static io.keystay.kafka.streams.TestApplication.forEachKey;
import static io.keystay.kafka.streams.TestApplication.key;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ZERO;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.streams.TestApplication;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.TaskMetadata;
import org.apache.kafka.streams.kstream.EmitStrategy;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.processor.TaskId;
import org.apache.kafka.streams.state.WindowStore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Execution(CONCURRENT)
class ApplicationGrowthIT extends ApplicationFixture {
  private static final Map<String, String> COMPACTED = Map.of("cleanup.policy", "compact");

  @Test
  void execute_countFromFourToSix_matchesAnUndisturbedRun() {
    Map<String, Long> counts = new ConcurrentHashMap<>();
    app.topology(
        builder ->
            builder.<String, String>stream(input)
                .groupByKey()
                .count()
                .toStream()
                .foreach(counts::put));
    process("click");

    List<Long> read = new ArrayList<>();
    GrowthListener progress =
        new GrowthListener() {
          @Override
          public void onProgress(long done, long total, String unit) {
            read.add(done);
          }
        };
    GrowthPlan plan = to(6).plan(broker.clientConfig(), progress);
    assertThat(read).endsWith((long) KEYS);
    assertThat(app.partitionCounts().values()).containsOnly(4);
    plan.execute(GrowthListener.NONE);
    app.set("main.consumer.auto.offset.reset", "latest");
    process("click");

    assertThat(counts).isEqualTo(forEachKey(i -> 2L));
    assertThat(plan.toString()).contains("from 4 to 6 partitions", moved(4, 6) + " rows to move");
    assertThat(plan(to(6)).steps()).isEmpty();
    assertThat(ControlTopic.history(app.kafka(), input).latest().orElseThrow().hasCut()).isTrue();
  }

  /** Shows that the other tests can fail. */
  @Test
  void addingPartitionsByHand_losesTheMovedKeysState() {
    process("a");

    app.partitionCounts().keySet().forEach(topic -> broker.addPartitions(topic, 6));
    process("b");

    assertThat(texts.values()).filteredOn("b"::equals).hasSize(moved(4, 6)).isNotEmpty();
    assertRefused(to(7), "does not belong there", "reset the application");
  }

  @Test
  void execute_twelveToThirteenWithoutKafkaStreams_restoresAFifthAtMost() throws Exception {
    broker.addPartitions(input, 12);
    Map<String, String> records = new HashMap<>();
    IntStream.range(0, 2_000).forEach(i -> records.put(key(i), "a"));
    app.send(input, ZERO, records);
    app.run();

    growWithoutKafkaStreams(13);
    app.send(input, ZERO, records);
    app.run();

    assertThat(texts).hasSameSizeAs(records).allSatisfy((k, v) -> assertThat(v).isEqualTo("aa"));
    assertThat(app.restored()).isPositive().isLessThanOrEqualTo(records.size() / 5);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void execute_twoInstances_isExactAndLeavesTasksWithTheirState(int standbys) {
    Map<String, String> regrouped = new ConcurrentHashMap<>();
    app.set("num.standby.replicas", standbys)
        .set("processing.guarantee", standbys == 0 ? "at_least_once" : "exactly_once_v2")
        .topology(builder -> both(builder.stream(input), regrouped));
    app.start();
    KafkaStreams second = app.start();
    app.until("half of the tasks", () -> tasks(second).size() == 4);
    app.send(input, "a");
    app.drain();
    Set<TaskId> owned = tasks(second);
    app.stop();

    execute(to(6));
    KafkaStreams first = app.start();
    KafkaStreams restarted = app.start();
    app.until("half of the tasks", () -> tasks(restarted).size() == 6);
    app.send(input, "b");
    app.drain();
    if (standbys == 0) {
      assertThat(tasks(restarted)).as("though the first started alone").containsAll(owned);
    }
    assertThat(texts).isEqualTo(forEachKey(i -> "ab"));

    // The second instance takes over, from its standbys if it has them.
    app.stop(first);
    app.send(input, "c");
    app.drain();
    assertThat(texts).isEqualTo(forEachKey(i -> "abc")).isEqualTo(regrouped);
  }

  @Test
  void execute_killedBeforeEachStepAndRunAgain_isExact() {
    Map<String, String> regrouped = new ConcurrentHashMap<>();
    app.topology(builder -> both(builder.stream(input), regrouped));
    process("a");
    int steps = plan(to(5)).steps().size();

    for (int step = 1; step < steps; step++) {
      int partitions = 4 + step;
      killBefore(step, plan(to(partitions)));
      assertThatThrownBy(app::create)
          .hasMessageContaining(partitions + " partitions has not ended");
      assertRefused(to(partitions + 1), "has not ended");
      execute(to(partitions));
    }
    app.set("main.consumer.auto.offset.reset", "latest");
    process("b");

    assertThat(texts).isEqualTo(forEachKey(i -> "ab")).isEqualTo(regrouped);
  }

  /** An at-least-once application restores the rows of an aborted transaction too. */
  @Test
  void execute_killedInsideATransactionAndRunAgain_isExact() {
    Map<String, String> records = new HashMap<>();
    IntStream.range(0, 4_000).forEach(i -> records.put(key(i), "a"));
    app.send(input, ZERO, records);
    app.run();
    var copies = Topics.partitions(app.id() + "-texts-changelog", 6).subList(4, 6);
    var killer =
        new GrowthListener() {
          @Override
          public void onProgress(long done, long total, String unit) {
            if (unit.equals("rows") && done < total) {
              app.until(
                  "copies in the log",
                  () -> !app.kafka().topics().endOffsets(copies).containsValue(0L));
              throw new CancellationException();
            }
          }
        };
    assertThatThrownBy(() -> plan(to(6)).execute(killer)).isInstanceOf(CancellationException.class);

    execute(to(6));

    app.send(input, ZERO, records);
    app.run();
    assertThat(texts).hasSameSizeAs(records).allSatisfy((k, v) -> assertThat(v).isEqualTo("aa"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"Move the rows", "Grow input", "Check the inputs"})
  void execute_producerWritesDuringTheMove_isDetectedAndCanBeMended(String when) {
    process("a");
    try (var stale = app.producer()) {
      stale.partitionsFor(input);
      GrowthPlan plan = plan(to(6));
      Runnable write = () -> TestApplication.send(stale, input, ZERO, forEachKey(i -> "b"));

      assertThatThrownBy(() -> plan.execute(before(step(plan, when), write)))
          .isInstanceOf(GrowthRefusedException.class)
          .hasMessageContainingAll("A producer wrote", "misplaced records resent");
    }
    assertRefused(to(6), "misplaced records resent");

    execute(to(6).resendingMisplaced());
    process("c");

    assertThat(texts).isEqualTo(forEachKey(i -> "abc"));
  }

  @Test
  void guard_staleProducerAfterTheGrowth_stopsTheApplicationUntilMended() {
    process("a");
    try (var stale = app.producer()) {
      stale.partitionsFor(input);
      execute(to(6));
      TestApplication.send(stale, input, ZERO, forEachKey(i -> moves(i, 4, 6) ? "b" : null));
    }
    assertThat(app.failure())
        .rootCause()
        .hasMessageContaining("6 partitions with misplaced records resent");
    app.evict();

    execute(to(6).resendingMisplaced());
    execute(to(6).resendingMisplaced());
    app.run();
    execute(to(7));
    process("c");

    assertThat(texts).isEqualTo(forEachKey(i -> moves(i, 4, 6) ? "abc" : "ac"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"none", "all"})
  void execute_tableOfACompactedInput_movesItsValuesOnRequest(String optimization) {
    String names = app.input("names", 4, COMPACTED);
    Map<String, Integer> updates = new ConcurrentHashMap<>();
    app.set("topology.optimization", optimization)
        .topology(
            builder -> {
              KTable<String, String> table = builder.table(names);
              table.toStream().foreach((key, name) -> updates.merge(key, 1, Integer::sum));
              builder.<String, String>stream(input)
                  .leftJoin(table, (a, b) -> "" + b)
                  .foreach(texts::put);
            });
    app.send(names, ZERO, forEachKey(i -> "name" + i));
    app.run();
    assertRefused(to(6), names, "values to be moved");

    GrowthPlan plan = plan(to(6).movingValues());
    killBefore(step(plan, "Commit where"), plan);
    execute(to(6).movingValues());
    process("click");
    assertThat(texts).isEqualTo(forEachKey(i -> "name" + i));
    assertThat(updates).isEqualTo(forEachKey(i -> 1));

    // A newcomer reads the topic from its start, before compaction has removed the originals.
    Map<String, String> seen = new ConcurrentHashMap<>();
    try (var late = new TestApplication(broker.clientConfig(), "late." + app.id(), directory)) {
      late.reading(names);
      late.topology(builder -> concatenate(builder.stream(names), "seen", seen)).run();
    }
    assertThat(seen).isEqualTo(forEachKey(i -> "name" + i));
  }

  @Test
  void execute_windowsThatEmitOnClose_emitsEachOnce() {
    var retained = Materialized.<String, Long, WindowStore<Bytes, byte[]>>as("hourly");
    app.topology(
        builder ->
            builder.<String, String>stream(input)
                .groupByKey()
                .windowedBy(TimeWindows.ofSizeWithNoGrace(ofHours(1)))
                .emitStrategy(EmitStrategy.onWindowClose())
                .count(retained.withRetention(ofHours(12)))
                .toStream()
                .foreach((window, count) -> texts.merge(window.key(), "" + count, String::concat)));
    Duration secondHour = ofMinutes(70);
    Placement placement = Placement.of(Base.NEW, 4);
    app.send(input, ZERO, forEachKey(i -> "click"));
    app.send(input, secondHour, forEachKey(i -> home(i, placement) == 0 ? "click" : null));
    app.run();
    assertRefused(to(6), "Store 'hourly'", "would never be emitted");

    app.send(input, secondHour, forEachKey(i -> home(i, placement) != 0 ? "click" : null));
    app.send(input, secondHour, forEachKey(i -> "click"));
    app.run();
    execute(to(6));
    app.send(input, ofHours(3), forEachKey(i -> "click"));
    app.run();

    assertThat(texts).isEqualTo(forEachKey(i -> "12"));
  }

  private void both(KStream<String, String> stream, Map<String, String> regrouped) {
    concatenate(stream, "texts", texts);
    concatenate(stream.repartition(), "regrouped", regrouped);
  }

  private static Set<TaskId> tasks(KafkaStreams instance) {
    return instance.metadataForLocalThreads().stream()
        .flatMap(thread -> thread.activeTasks().stream())
        .map(TaskMetadata::taskId)
        .collect(toSet());
  }

  private static int home(int key, Placement placement) {
    return placement.partitionOf(key(key).getBytes(UTF_8));
  }

  private static boolean moves(int key, int from, int to) {
    return home(key, Placement.of(Base.NEW, to)) >= from;
  }

  private static int moved(int from, int to) {
    return (int) IntStream.range(0, KEYS).filter(key -> moves(key, from, to)).count();
  }

  private void growWithoutKafkaStreams(int partitions) throws Exception {
    List<String> path =
        new ArrayList<>(
            List.of(System.getProperty("java.class.path").split(File.pathSeparator, -1)));
    assertThat(path.removeIf(entry -> entry.contains("kafka-streams-"))).isTrue();
    Path log = directory.resolve("growth.log");
    Process growth =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                String.join(File.pathSeparator, path),
                GrowthProcess.class.getName(),
                broker.bootstrapServers(),
                app.id(),
                String.valueOf(partitions),
                "nowhere")
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    assertThat(growth.waitFor()).as(Files.readString(log)).isZero();
  }
}
