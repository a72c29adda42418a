package io.keystay.kafka.growth;

import static io.keystay.kafka.streams.TestApplication.key;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keystay.kafka.Base;
import io.keystay.kafka.KeystayPartitioner;
import io.keystay.kafka.Placement;
import io.keystay.kafka.internal.client.LogReader;
import io.keystay.kafka.internal.client.LogReader.Stretch;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.streams.TestApplication;
import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import io.keystay.testkit.BrokerCluster;
import io.keystay.testkit.JavaProcess;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.streams.kstream.KStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** Growth in a process of its own: killed for real, short of a broker, and short of memory. */
@Tag("soak")
class ApplicationGrowthSoakIT {
  private static final int KEYS = 20_000;
  private static final int GROWTHS = Integer.getInteger("soak.growths", 2);
  private static final List<String> LATE_STEPS =
      List.of("Check that no", "Grow the repartition", "Grow input", "Commit where", "Check the");

  private final Random random = new Random(Long.getLong("soak.seed", 1));
  private final Map<String, String> expected = new HashMap<>();
  private int runs;

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  private Path directory;

  @Test
  void growth_killedMidwayWhileBrokersFail_keepsAggregatesExact() {
    Map<String, String> direct = new ConcurrentHashMap<>();
    Map<String, String> regrouped = new ConcurrentHashMap<>();
    try (var cluster = BrokerCluster.start(directory);
        var app = new TestApplication(cluster.clientConfig(), "soak", directory)) {
      String input = app.input("in", 3);
      app.set("processing.guarantee", "exactly_once_v2")
          // A commit that timed out would show the test's own maps a record twice.
          .set("producer.transaction.timeout.ms", 60_000)
          .topology(
              builder -> {
                KStream<String, String> stream = builder.stream(input);
                ApplicationFixture.concatenate(stream, "direct", direct);
                ApplicationFixture.concatenate(stream.repartition(), "regrouped", regrouped);
              });
      process(app, input);

      for (int growth = 1; growth <= GROWTHS; growth++) {
        int to = 3 + 2 * growth;
        killAt(app, to, GrowthProcess.MOVING + 1_000 * (1 + random.nextInt(4)));
        loseABrokerDuringTheMove(cluster, app, to);
        process(app, input);

        assertThat(app.partitionCounts().values()).containsOnly(to);
        assertThat(wrongKeys(direct)).isEmpty();
        assertThat(wrongKeys(regrouped)).isEmpty();
      }
    }
  }

  /** Two gigabytes of rows, half of which move, in a process with a heap of 768 MB. */
  @Test
  @SuppressWarnings("FutureReturnValueIgnored") // A lost row fails the comparison.
  void growth_changelogLargerThanMemory_movesEveryRow() {
    Broker broker = Broker.shared();
    try (var app = new TestApplication(broker.clientConfig(), "large", directory)) {
      String input = app.input("in", 2);
      app.topology(b -> ApplicationFixture.concatenate(b.stream(input), "rows", expected)).run();
      String changelog = "large-rows-changelog";
      Placement grown = Placement.of(Base.NEW, 4);
      Set<String> moved = new HashSet<>();
      Map<String, ?> settings =
          Map.of(
              "partitioner.class", KeystayPartitioner.class,
              "keystay.base.partitions", "new",
              "compression.type", "zstd");
      try (var producer = broker.producer(settings)) {
        for (int i = 0; i < KEYS; i++) {
          byte[] key = key(i).getBytes(UTF_8);
          producer.send(new ProducerRecord<>(changelog, key, new byte[100_000]));
          if (grown.partitionOf(key) >= 2) {
            moved.add(key(i));
          }
        }
      }

      try (JavaProcess growth = start(app, 4, "nowhere")) {
        assertThat(growth.awaitExit()).as(growth.output()).isZero();
      }

      var ends = app.kafka().topics().endOffsets(Topics.partitions(changelog, 4).subList(2, 4));
      Set<String> copied = new HashSet<>();
      try (var consumer = app.kafka().consumer(Map.of())) {
        LogReader.find(
            consumer,
            ends.entrySet().stream().map(e -> new Stretch(e.getKey(), 0, e.getValue())).toList(),
            row -> row.value().length == 100_000 && !copied.add(new String(row.key(), UTF_8)));
      }
      assertThat(copied).isEqualTo(moved);
    }
  }

  /** The rows are large enough for a move to take several transactions. */
  private void process(TestApplication app, String input) {
    Map<String, String> records = new HashMap<>();
    String padding = expected.isEmpty() ? "-".repeat(5_000) : "";
    for (int i = 0; i < KEYS; i++) {
      records.put(key(i), padding + random.nextInt());
      expected.merge(key(i), records.get(key(i)), String::concat);
    }
    app.send(input, Duration.ZERO, records);
    app.run();
  }

  private List<String> wrongKeys(Map<String, String> results) {
    return expected.keySet().stream().filter(k -> !expected.get(k).equals(results.get(k))).toList();
  }

  private void killAt(TestApplication app, int to, String line) {
    try (JavaProcess growth = start(app, to, line)) {
      Await.until(line, () -> growth.output().contains(line) || !growth.isAlive());
      assertThat(growth.isAlive()).as(growth.output()).isTrue();
    }
    assertThatThrownBy(app::create).hasMessageContaining("has not ended");
  }

  /** That run may fail or go on. Either way it is killed at a late step, and the next one ends. */
  private void loseABrokerDuringTheMove(BrokerCluster cluster, TestApplication app, int to) {
    int node = random.nextInt(BrokerCluster.SIZE);
    String step = LATE_STEPS.get(random.nextInt(LATE_STEPS.size()));
    try (JavaProcess growth = start(app, to, step)) {
      Await.until("the move", () -> growth.output().contains("Move the") || !growth.isAlive());
      cluster.kill(node);
      Await.until(step, () -> growth.output().contains(step) || !growth.isAlive());
      System.out.println("With broker " + node + " killed:\n" + growth.output());
    }
    try (JavaProcess growth = start(app, to, "nowhere")) {
      assertThat(growth.awaitExit()).as(growth.output()).isZero();
    }
    cluster.restart(node);
  }

  private JavaProcess start(TestApplication app, int to, String hangAt) {
    return JavaProcess.start(
        directory.resolve("growth-" + ++runs + ".log"),
        GrowthProcess.class,
        app.clientConfig().get("bootstrap.servers").toString(),
        app.id(),
        String.valueOf(to),
        hangAt);
  }
}
