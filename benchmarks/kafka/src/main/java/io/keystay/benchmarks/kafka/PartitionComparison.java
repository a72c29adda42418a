package io.keystay.benchmarks.kafka;

import static io.keystay.benchmarks.harness.KeyShape.DOCUMENT;
import static io.keystay.benchmarks.harness.KeyShape.LONG;
import static io.keystay.benchmarks.harness.KeyShape.URL;
import static io.keystay.benchmarks.harness.KeyShape.UUID_TEXT;
import static io.keystay.benchmarks.kafka.PartitionBenchmark.SKEWED;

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
import java.util.stream.Stream;
import org.openjdk.jmh.runner.RunnerException;

/** The time of {@code partition()}, against the producer's own murmur2 mod N. */
public final class PartitionComparison implements Comparison {
  private static final List<String> PLACEMENTS = List.of("strict", "adopted", "bounded");
  private static final Map<String, String> HEADINGS =
      Map.of(
          "strict",
          "new topic",
          "adopted",
          "adopted",
          "bounded",
          "bounded",
          "hashAlone",
          "XXH3 alone");

  private record Workload(String label, Map<String, ?> parameters, int threads) {
    Workload(String label, Map<String, ?> parameters) {
      this(label, parameters, 1);
    }

    static Workload of(KeyShape shape) {
      return new Workload(shape.label(), Map.of("keys", shape));
    }
  }

  private double mostAllocated;

  @Override
  public String title() {
    return "The cost of `partition()`";
  }

  @Override
  public void run(Setup setup, Report report) throws RunnerException, IOException {
    report.paragraph(
        """
        Nanoseconds a record, by JMH. Kafka's default is the line that `KafkaProducer` runs: it looks
        up the topic's partition count and takes murmur2 mod N. In brackets is the time over that
        one, so under 1 is faster. Unless a row says otherwise there is one thread and one topic of
        12 partitions. The adopted topic has grown by one. With four threads on one producer, the
        figure is the elapsed time over all their records.
        """);
    List<KeyShape> shapes = setup.pick(List.of(KeyShape.values()), List.of(LONG));
    table(
        setup,
        report,
        shapes.stream().map(Workload::of).toList(),
        List.of("hashAlone", "strict", "adopted", "bounded"));
    table(
        setup, report, setup.pick(situations(setup), situations(setup).subList(0, 1)), PLACEMENTS);
    for (Setup other : setup.otherJdks()) {
      table(
          other,
          report,
          Stream.of(LONG, UUID_TEXT, DOCUMENT).map(Workload::of).toList(),
          PLACEMENTS);
    }
    report.paragraph(
        """
        Three limits show. A new topic cannot be faster than XXH3 alone, which placement fixes. With
        thousands of partitions the table outgrows the core's cache, and its one read waits for
        memory. And on a skewed stream the CPU cannot predict which records meet a crowded partition.
        """);
    report.paragraph(
        """
        No call allocated more than %s bytes on average. The first call after a topic grows builds
        the new ring:
        """
            .formatted(Report.decimals(mostAllocated, 2)));
    report.table("partitions", "first call, ms");
    for (int from : setup.pick(List.of(12, 1_000, 9_999), List.of(12))) {
      report.row(
          from + " → " + (from + 1),
          Jmh.firstCallMillis(
              setup, PartitionBenchmark.class, Map.of("partitions", from), "afterGrowth"));
    }
  }

  private void table(Setup setup, Report report, List<Workload> workloads, List<String> methods)
      throws RunnerException, IOException {
    report.table(
        Stream.concat(
                Stream.of(setup.jdkName(), "Kafka's default"), methods.stream().map(HEADINGS::get))
            .toArray(String[]::new));
    var chosen =
        Jmh.only(Stream.concat(Stream.of("stock"), methods.stream()).toArray(String[]::new));
    for (Workload workload : workloads) {
      Jmh results =
          Jmh.run(
              setup,
              PartitionBenchmark.class,
              workload.parameters(),
              options -> chosen.apply(options).threads(workload.threads()));
      Measurement stock = results.nanos("stock").over(workload.threads());
      List<Object> cells = new ArrayList<>(List.of(workload.label(), stock));
      for (String method : methods) {
        Measurement ours = results.nanos(method).over(workload.threads());
        cells.add(ours + " (" + Report.decimals(ours.value() / stock.value(), 2) + ")");
        mostAllocated = Math.max(mostAllocated, results.bytesAllocated(method));
      }
      report.row(cells.toArray());
    }
  }

  private static List<Workload> situations(Setup setup) throws IOException {
    List<Workload> workloads = new ArrayList<>();
    workloads.add(
        new Workload("UUID, 500 topics in turn", Map.of("keys", UUID_TEXT, "topics", 500)));
    for (int partitions : List.of(3, 1_000, 10_000)) {
      workloads.add(
          new Workload(
              "UUID, " + Report.decimals(partitions, 0) + " partitions",
              Map.of("keys", UUID_TEXT, "partitions", partitions)));
    }
    workloads.add(new Workload("URL, in the CPU's cache", Map.of("keys", URL, "cached", true)));
    workloads.add(new Workload("UUID, four threads", Map.of("keys", UUID_TEXT), 4));
    workloads.add(new Workload("Zipf 1.2", Map.of("keys", SKEWED)));
    workloads.add(new Workload("Zipf 1.2, four threads", Map.of("keys", SKEWED), 4));
    setup
        .traceFiles()
        .forEach((name, file) -> workloads.add(new Workload(name, Map.of("keys", file))));
    return workloads;
  }
}
