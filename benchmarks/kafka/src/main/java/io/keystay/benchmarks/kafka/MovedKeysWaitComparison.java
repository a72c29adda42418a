package io.keystay.benchmarks.kafka;

import io.keystay.benchmarks.harness.Comparison;
import io.keystay.benchmarks.harness.Measurement;
import io.keystay.benchmarks.harness.Report;
import io.keystay.benchmarks.harness.Setup;
import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import io.keystay.testkit.Ledger;
import io.keystay.testkit.Ledger.Entry;
import io.keystay.testkit.Traffic;
import io.keystay.testkit.Worker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** How long records are delayed while a live topic grows. */
public final class MovedKeysWaitComparison implements Comparison {
  private static final int CONSUMERS = 4;
  private static final List<String> KEYS = Traffic.keys(260);

  private record Arm(String name, boolean keystay, Map<String, ?> consumerSettings) {}

  private static final List<Arm> ARMS =
      List.of(
          new Arm("Keystay, classic protocol", true, Map.of()),
          new Arm("Keystay, consumer protocol", true, Map.of("group.protocol", "consumer")),
          new Arm(
              "Keystay, classic, commits every 0.5 s",
              true,
              Map.of("auto.commit.interval.ms", 500)),
          new Arm(
              "Kafka's default, classic protocol",
              false,
              Map.of("metadata.max.age.ms", 1_000, "auto.offset.reset", "earliest")));

  @Override
  public String title() {
    return "How long moved keys wait";
  }

  @Override
  public void run(Setup setup, Report report) {
    Duration wait = Duration.ofSeconds(setup.pick(10, 2));
    int runs = setup.pick(3, 1);
    report
        .paragraph(
            """
            A topic grows from 12 to 13 partitions while a producer writes each of %d keys ten \
            times a second and %d consumers keep up. The producer refreshes its metadata every \
            second, and the growth waits %d s for it. A record's delay runs from `send()` to its \
            consumer. Gated consumers are on default settings but for those named. Kafka's own \
            refresh their metadata every second and reset to the earliest offset; on defaults they \
            would notice the partition after up to five minutes, and skip its records. All rows \
            run at once on one broker; each figure is the median of %d runs.
            """
                .formatted(KEYS.size(), CONSUMERS, wait.toSeconds(), runs))
        .table(
            "set-up",
            "keys moved",
            "longest delay of a moved key, s",
            "of an unmoved key, s",
            "keys that changed consumer",
            "unmoved keys that did");
    Map<Arm, List<Trial>> trials = new HashMap<>();
    try (Broker broker = Broker.start()) {
      for (int run = 0; run < runs; run++) {
        List<Worker> running = new ArrayList<>();
        for (Arm arm : ARMS) {
          var trial = new Trial(arm);
          trials.computeIfAbsent(arm, a -> new ArrayList<>()).add(trial);
          running.add(Worker.start(arm.name, untilClosed -> trial.run(broker, wait)));
        }
        running.forEach(Worker::close);
      }
    }
    for (Arm arm : ARMS) {
      List<Trial> done = trials.getOrDefault(arm, List.of());
      report.row(
          arm.name,
          Report.percent(Measurement.of(done, Trial::movedShare).value()),
          Measurement.of(done, trial -> trial.longestDelay(true)),
          Measurement.of(done, trial -> trial.longestDelay(false)),
          Report.percent(Measurement.of(done, Trial::shareThatChangedConsumer).value()),
          Math.round(Measurement.of(done, Trial::unmovedThatChangedConsumer).value()));
    }
    report.paragraph(
        """
        This delay is the price of order, and Kafka's default does not pay it: it hands a moved \
        key's new records out at once, whether or not its old ones have been read. A moved key \
        waits for the rest of the growth's wait, and then for its group's next commit. With the \
        default wait, which suits producers on Kafka's defaults, that is up to 7 minutes.
        """);
  }

  /** What became of one key. */
  private static final class Trail {
    final Set<Integer> partitions = new HashSet<>();
    final Set<Integer> consumers = new HashSet<>();
    long longestDelayMillis;

    boolean moved() {
      return partitions.size() > 1;
    }
  }

  private static final class Trial {
    private final Arm arm;
    private final Ledger ledger = new Ledger();
    private final Map<String, Trail> trails = new HashMap<>();
    private volatile boolean newPartitionRead;

    Trial(Arm arm) {
      this.arm = arm;
    }

    void run(Broker broker, Duration wait) {
      try (var topic = new GrowingTopic(broker, arm.keystay)) {
        topic.startGroup(CONSUMERS, arm.consumerSettings, member -> r -> receive(member, r));
        Map<String, Object> config = topic.producerConfig();
        config.put("metadata.max.age.ms", 1_000);
        var traffic = new Traffic("writer", config, topic.name, KEYS, Duration.ofMillis(100));
        try (Worker producer = traffic.start(ledger::acknowledged)) {
          Await.until("a warm-up", () -> ledger.acknowledgedCount() >= 20L * KEYS.size());
          forgetDelays();
          topic.grow(wait);
          Await.until("the new partition", () -> newPartitionRead);
          long settled = ledger.acknowledgedCount() + 5L * KEYS.size();
          Await.until("a few more rounds", () -> ledger.acknowledgedCount() >= settled);
        }
        Await.until("every record", () -> ledger.missing().isEmpty());
      }
      if (arm.keystay && !ledger.reorderedKeys().isEmpty()) {
        throw new IllegalStateException("Out of order: " + ledger.reorderedKeys());
      }
    }

    private synchronized void receive(int member, ConsumerRecord<byte[], byte[]> record) {
      Entry entry = Entry.parse(record.value());
      Trail trail = trails.computeIfAbsent(entry.key(), key -> new Trail());
      trail.partitions.add(record.partition());
      trail.consumers.add(member);
      trail.longestDelayMillis =
          Math.max(trail.longestDelayMillis, System.currentTimeMillis() - record.timestamp());
      ledger.delivered(entry);
      if (record.partition() == GrowingTopic.FROM) {
        newPartitionRead = true;
      }
    }

    private synchronized void forgetDelays() {
      trails.values().forEach(trail -> trail.longestDelayMillis = 0);
    }

    double movedShare() {
      return trails.values().stream().filter(Trail::moved).count() / (double) KEYS.size();
    }

    double longestDelay(boolean moved) {
      return trails.values().stream()
          .filter(trail -> trail.moved() == moved)
          .mapToDouble(trail -> trail.longestDelayMillis / 1e3)
          .max()
          .orElse(0);
    }

    double shareThatChangedConsumer() {
      return trails.values().stream().filter(t -> t.consumers.size() > 1).count()
          / (double) KEYS.size();
    }

    double unmovedThatChangedConsumer() {
      return (double)
          trails.values().stream().filter(t -> !t.moved() && t.consumers.size() > 1).count();
    }
  }
}
