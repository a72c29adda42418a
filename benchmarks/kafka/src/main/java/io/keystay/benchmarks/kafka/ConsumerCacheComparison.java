package io.keystay.benchmarks.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keystay.benchmarks.harness.Comparison;
import io.keystay.benchmarks.harness.Measurement;
import io.keystay.benchmarks.harness.Report;
import io.keystay.benchmarks.harness.Setup;
import io.keystay.kafka.gate.KeystayAssignor;
import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import io.keystay.testkit.Member;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.clients.producer.ProducerRecord;

/** What is left of consumers' local caches after a topic grows. */
public final class ConsumerCacheComparison implements Comparison {
  private static final Map<String, String> QUICK_HEARTBEATS =
      Map.of(
          "group.consumer.min.heartbeat.interval.ms", "200",
          "group.consumer.heartbeat.interval.ms", "200");

  private enum Assignor {
    STICKY("`KeystayAssignor`", "partition.assignment.strategy", KeystayAssignor.class.getName()),
    UNIFORM("uniform (consumer protocol)", "group.protocol", "consumer"),
    RANGE("range", "partition.assignment.strategy", RangeAssignor.class.getName());

    final String label;
    final String setting;
    final String value;

    Assignor(String label, String setting, String value) {
      this.label = label;
      this.setting = setting;
      this.value = value;
    }

    /** The short intervals only make the run quick. */
    Map<String, Object> settings() {
      Map<String, Object> settings = new HashMap<>(Map.of(setting, value));
      settings.put("auto.commit.interval.ms", 200);
      settings.put("metadata.max.age.ms", 500);
      if (this != UNIFORM) {
        settings.put("heartbeat.interval.ms", 200);
      }
      return settings;
    }
  }

  @Override
  public String title() {
    return "Consumers' caches after growth";
  }

  @Override
  public void run(Setup setup, Report report) {
    int keys = setup.pick(50_000, 5_000);
    int runs = setup.pick(3, 1);
    report
        .paragraph(
            """
            Each consumer of a group caches every key that it sees. %,d keys are written once to \
            fill the caches, the topic grows from 12 to 13 partitions on a real broker, and they \
            are written again. The topic is adopted, with base 12. Without growth every lookup of \
            that second pass would hit, so its hit rate is the share that is kept. Both sides of a \
            row use the same assignor. The first is the gate's default and the second the \
            broker's; range is the default of Kafka's classic consumer, and deals the old \
            partitions out afresh. Each figure is the median of %d namings of the keys.
            """
                .formatted(keys, runs))
        .table("assignor", "consumers", "Keystay, % hits", "Kafka's default, % hits", "ratio");
    Map<String, Double> bars = new LinkedHashMap<>();
    try (Broker broker = Broker.start(QUICK_HEARTBEATS)) {
      for (Assignor assignor : setup.pick(List.of(Assignor.values()), List.of(Assignor.STICKY))) {
        for (int consumers : setup.pick(List.of(4, 12), List.of(4))) {
          List<Double> keystay = new ArrayList<>();
          List<Double> stock = new ArrayList<>();
          for (int run = 0; run < runs; run++) {
            String naming = "user-" + run + "-";
            List<String> names = IntStream.range(0, keys).mapToObj(i -> naming + i).toList();
            keystay.add(new Trial(broker, names).hitRate(true, assignor, consumers));
            stock.add(new Trial(broker, names).hitRate(false, assignor, consumers));
          }
          Measurement ours = Measurement.of(keystay);
          Measurement theirs = Measurement.of(stock);
          report.row(
              assignor.label, consumers, ours, theirs, Report.times(ours.value() / theirs.value()));
          if (assignor == Assignor.STICKY) {
            bars.put("Keystay, " + consumers + " consumers", ours.value());
            bars.put("Kafka's default, " + consumers + " consumers", theirs.value());
          }
        }
      }
    }
    report.bars("Cache hits after 12 → 13 partitions, %", bars);
  }

  private static final class Trial {
    private final Broker broker;
    private final List<String> keys;
    private final AtomicInteger lookups = new AtomicInteger();
    private final AtomicInteger hits = new AtomicInteger();

    Trial(Broker broker, List<String> keys) {
      this.broker = broker;
      this.keys = keys;
    }

    double hitRate(boolean keystay, Assignor assignor, int consumers) {
      try (var topic = new GrowingTopic(broker, keystay)) {
        topic.startGroup(consumers, assignor.settings(), member -> newCache());
        pass(topic, 1);
        topic.grow(Duration.ZERO);
        pass(topic, 2);
      }
      if (lookups.get() != 2 * keys.size()) {
        throw new IllegalStateException("A record came twice, which would count as a hit");
      }
      return 100.0 * hits.get() / keys.size();
    }

    private Member.Handler newCache() {
      Set<String> cache = new HashSet<>();
      return record -> {
        if (!cache.add(new String(record.key(), UTF_8))) {
          hits.incrementAndGet();
        }
        lookups.incrementAndGet();
      };
    }

    private void pass(GrowingTopic topic, int number) {
      try (var producer = broker.producer(topic.producerConfig())) {
        for (String key : keys) {
          var unused =
              producer.send(new ProducerRecord<>(topic.name, key.getBytes(UTF_8), new byte[0]));
        }
      }
      Await.until("pass " + number, () -> lookups.get() >= number * keys.size());
    }
  }
}
