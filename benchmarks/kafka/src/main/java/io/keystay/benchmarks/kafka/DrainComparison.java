package io.keystay.benchmarks.kafka;

import io.keystay.benchmarks.harness.Comparison;
import io.keystay.benchmarks.harness.Measurement;
import io.keystay.benchmarks.harness.Report;
import io.keystay.benchmarks.harness.Setup;
import io.keystay.testkit.Broker;
import io.keystay.testkit.KeyStreams;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/** The time that a consumer group takes to work off a backlog of skewed keys. */
public final class DrainComparison implements Comparison {
  private static final int PARTITIONS = 12;
  private static final int RECORDS = 24_000;
  private static final Duration SERVICE_TIME = Duration.ofNanos(200_000);

  @Override
  public String title() {
    return "Hot keys: time for a consumer group to drain a backlog";
  }

  @Override
  public void run(Setup setup, Report report) throws IOException {
    int namings = setup.pick(21, 2);
    report.paragraph(
        """
        Milliseconds for a group of 12 consumers to work off up to 24,000 records in 12 partitions of
        a real broker, at 0.2 ms a record. Keystay's topic is bounded. Which keys share a partition
        with the celebrity is luck, so Zipf 1.2 is run with %d namings of its 100,000 keys.
        """
            .formatted(namings));
    report.table("keys", "Kafka's default", "Keystay", "faster by: median", "least", "most");
    try (Broker broker = Broker.start()) {
      String topic = broker.createTopic("backlog", PARTITIONS);
      try (var group = new ServingGroup(broker, topic, PARTITIONS, SERVICE_TIME)) {
        var race = new Race(broker, topic, group, report);
        race.millis(Partitioners.stock(), KeyStreams.uniform(100_000, RECORDS, 0));
        race.row("Zipf 1.2", streams(1.2, namings));
        race.row("uniform", streams(0, setup.pick(3, 1)));
        setup
            .traces()
            .forEach(
                (name, keys) -> race.row(name, List.of(keys.stream().limit(RECORDS).toList())));
      }
    }
  }

  private static List<List<String>> streams(double exponent, int namings) {
    return LongStream.rangeClosed(1, namings)
        .mapToObj(seed -> KeyStreams.zipf(exponent, 100_000, RECORDS, seed))
        .toList();
  }

  private record Race(Broker broker, String topic, ServingGroup group, Report report) {
    void row(String label, List<List<String>> streams) {
      List<Double> stock = new ArrayList<>();
      List<Double> keystay = new ArrayList<>();
      List<Double> ratios = new ArrayList<>();
      for (List<String> keys : streams) {
        double theirs = millis(Partitioners.stock(), keys);
        double ours = millis(Partitioners.keystay(topic), keys);
        stock.add(theirs);
        keystay.add(ours);
        ratios.add(theirs / ours);
      }
      report.row(
          label,
          Measurement.of(stock),
          Measurement.of(keystay),
          Report.times(Measurement.of(ratios).value()),
          Report.times(Collections.min(ratios)),
          Report.times(Collections.max(ratios)));
    }

    double millis(Map<String, Object> settings, List<String> keys) {
      broker.send(topic, settings, keys);
      return group.drain(keys.size()).toNanos() / 1e6;
    }
  }
}
