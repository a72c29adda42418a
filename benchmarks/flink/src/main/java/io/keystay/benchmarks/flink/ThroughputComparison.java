package io.keystay.benchmarks.flink;

import static io.keystay.benchmarks.harness.Report.percent;

import io.keystay.benchmarks.harness.Comparison;
import io.keystay.benchmarks.harness.Jmh;
import io.keystay.benchmarks.harness.Measurement;
import io.keystay.benchmarks.harness.Report;
import io.keystay.benchmarks.harness.Setup;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.TimeValue;

/** Steady throughput behind {@code Keystay.keyBy} and behind a plain {@code keyBy}. */
public final class ThroughputComparison implements Comparison {
  @Override
  public String title() {
    return "Flink: steady throughput";
  }

  @Override
  public void run(Setup setup, Report report) throws RunnerException {
    int forks = setup.pick(5, 1);
    report
        .paragraph(
            """
            A job at parallelism 2 does nothing but count 10,000 keys in a `ValueState`, in thousands \
            of records a second. The two sides take turns in fresh JVMs, %d each; the figure is their \
            median ± half the distance between the quartiles.
            """
                .formatted(forks))
        .table("backend", "plain keyBy", "Keystay", "Keystay's share");
    for (String backend : List.of("hashmap", "rocksdb")) {
      List<Double> stock = new ArrayList<>();
      List<Double> keystay = new ArrayList<>();
      for (int fork = 0; fork < forks; fork++) {
        stock.add(thousandsPerSecond(setup, backend, false));
        keystay.add(thousandsPerSecond(setup, backend, true));
      }
      Measurement plain = Measurement.of(stock);
      Measurement ours = Measurement.of(keystay);
      report.row(backend, plain, ours, percent(ours.value() / plain.value()));
    }
  }

  private static double thousandsPerSecond(Setup setup, String backend, boolean keystay)
      throws RunnerException {
    Jmh results =
        Jmh.run(
            setup,
            ThroughputBenchmark.class,
            Map.of("backend", backend, "keystay", keystay),
            options ->
                options
                    .forks(1)
                    .jvmArgsAppend("-Dorg.slf4j.simpleLogger.defaultLogLevel=off")
                    .warmupTime(TimeValue.milliseconds(setup.pick(800, 100)))
                    .measurementTime(TimeValue.milliseconds(setup.pick(400, 100))));
    return 1e6 / results.nanos("record").value();
  }
}
