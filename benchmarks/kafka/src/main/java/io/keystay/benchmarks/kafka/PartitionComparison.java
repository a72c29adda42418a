package io.keystay.benchmarks.kafka;

import io.keystay.benchmarks.harness.Comparison;
import io.keystay.benchmarks.harness.Jmh;
import io.keystay.benchmarks.harness.KeyShape;
import io.keystay.benchmarks.harness.Measurement;
import io.keystay.benchmarks.harness.Report;
import io.keystay.benchmarks.harness.Setup;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.openjdk.jmh.runner.RunnerException;

/** The time of {@code partition()}, against the producer's own murmur2 mod N. */
public final class PartitionComparison implements Comparison {
  private static final List<String> OURS = List.of("strict", "adopted", "bounded");

  private record Workload(String label, String keys, int partitions, int topics, int threads) {
    static Workload of(String label, String keys) {
      return new Workload(label, keys, 12, 1, 1);
    }

    static Workload of(KeyShape shape) {
      return of(shape.label(), shape.name());
    }
  }

  @Override
  public String title() {
    return "The cost of `partition()`";
  }

  @Override
  public void run(Setup setup, Report report) throws RunnerException, IOException {
    report.paragraph(
        """
        Nanoseconds a record, by JMH. Kafka's default is the line that `KafkaProducer` runs: it looks
        up the topic's partition count and takes murmur2 mod N. In brackets is Keystay's time over
        that one, so under 1 is faster. Unless a row says otherwise there is one thread and one topic
        of 12 partitions. The adopted topic has grown by one. With four threads on one producer, the
        figure is the elapsed time over all their records.
        """);
    double allocated = table(setup, report, setup.pick(workloads(setup), typical().subList(0, 1)));
    for (Setup other : setup.otherJdks()) {
      allocated = Math.max(allocated, table(other, report, typical()));
    }
    report.paragraph(
        """
        No call allocated more than %s bytes on average. The first call after a topic grows builds
        the new ring:
        """
            .formatted(Report.decimals(allocated, 2)));
    report.table("partitions", "first call, ms");
    for (int from : setup.pick(List.of(12, 1_000, 9_999), List.of(12))) {
      report.row(
          from + " → " + (from + 1),
          Jmh.firstCallMillis(
              setup, PartitionBenchmark.class, Map.of("partitions", from), "afterGrowth"));
    }
  }

  /** Adds a table, and returns the most bytes that a call of Keystay's allocated. */
  private static double table(Setup setup, Report report, List<Workload> workloads)
      throws RunnerException, IOException {
    report.table(setup.jdkName(), "Kafka's default", "new topic", "adopted", "bounded");
    double allocated = 0;
    for (Workload workload : workloads) {
      Jmh results =
          Jmh.run(
              setup,
              PartitionBenchmark.class,
              Map.of(
                  "keys", workload.keys(),
                  "partitions", workload.partitions(),
                  "topics", workload.topics()),
              options -> options.exclude("afterGrowth").threads(workload.threads()));
      Measurement stock = results.nanos("stock").over(workload.threads());
      List<Object> cells = new ArrayList<>(List.of(workload.label(), stock));
      for (String method : OURS) {
        Measurement ours = results.nanos(method).over(workload.threads());
        cells.add(ours + " (" + Report.decimals(ours.value() / stock.value(), 2) + ")");
        allocated = Math.max(allocated, results.bytesAllocated(method));
      }
      report.row(cells.toArray());
    }
    return allocated;
  }

  private static List<Workload> typical() {
    return List.of(
        Workload.of(KeyShape.LONG),
        Workload.of(KeyShape.UUID_TEXT),
        Workload.of(KeyShape.DOCUMENT),
        Workload.of("Zipf 1.2", PartitionBenchmark.SKEWED));
  }

  private static List<Workload> workloads(Setup setup) throws IOException {
    List<Workload> workloads = new ArrayList<>();
    for (KeyShape shape : KeyShape.values()) {
      workloads.add(Workload.of(shape));
    }
    String uuid = KeyShape.UUID_TEXT.name();
    workloads.add(new Workload("UUID, 3 partitions", uuid, 3, 1, 1));
    workloads.add(new Workload("UUID, 1,000 partitions", uuid, 1_000, 1, 1));
    workloads.add(new Workload("UUID, 10,000 partitions", uuid, 10_000, 1, 1));
    workloads.add(new Workload("UUID, 500 topics in turn", uuid, 12, 500, 1));
    workloads.add(new Workload("UUID, four threads", uuid, 12, 1, 4));
    workloads.add(Workload.of("Zipf 1.2", PartitionBenchmark.SKEWED));
    workloads.add(new Workload("Zipf 1.2, four threads", PartitionBenchmark.SKEWED, 12, 1, 4));
    setup
        .traceFiles()
        .forEach((name, file) -> workloads.add(Workload.of(name + " *", file.toString())));
    return workloads;
  }
}
