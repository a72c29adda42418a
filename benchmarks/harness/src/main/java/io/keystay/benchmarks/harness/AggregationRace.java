package io.keystay.benchmarks.harness;

import io.keystay.testkit.KeyStreams;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/** The workloads and the table that the two-phase aggregations of Flink and Streams share. */
public final class AggregationRace {
  /** The number of subtasks or partitions, each served by one thread. */
  public static final int WIDTH = 12;

  private static final int KEYS = 100_000;
  private static final Duration SERVICE_TIME = Duration.ofMillis(1);

  // Static, because Flink serializes the functions that call in here.
  private static final Map<Thread, Integer> ADDS = new ConcurrentHashMap<>();
  private static volatile Service service = Service.NONE;

  /** One way to count records by key. It calls {@link #add} and {@link #merge} to do so. */
  public interface Counter {
    /** Counts a backlog, checks the result and returns how long it took. */
    Duration drain(List<String> keys) throws Exception;
  }

  /** What waits for the service time. */
  private enum Service {
    ADD("each record"),
    ADD_AND_MERGE("each record and merge"),
    NONE("none");

    final String label;

    Service(String label) {
      this.label = label;
    }
  }

  private record Workload(double exponent, Service service, int runs) {}

  /** One counter's runs of one workload. */
  private record Runs(Counter counter, List<Double> seconds, List<Double> peaks) {
    Runs(Counter counter) {
      this(counter, new ArrayList<>(), new ArrayList<>());
    }

    double time(List<String> keys) throws Exception {
      ADDS.clear();
      double time = counter.drain(keys).toNanos() / 1e9;
      seconds.add(time);
      if (!ADDS.isEmpty()) {
        peaks.add(Collections.max(ADDS.values()) * (double) WIDTH / keys.size());
      }
      return time;
    }

    String peak() {
      return peaks.isEmpty() ? "–" : Report.decimals(Measurement.of(peaks).value(), 2);
    }
  }

  private AggregationRace() {}

  /** Counts one record, after the workload's service time. */
  public static long add(long count) {
    if (service != Service.NONE) {
      ADDS.merge(Thread.currentThread(), 1, Integer::sum);
      serve();
    }
    return count + 1;
  }

  /** Merges two counts, after the workload's service time. */
  public static long merge(long first, long second) {
    if (service == Service.ADD_AND_MERGE) {
      serve();
    }
    return first + second;
  }

  /**
   * Runs both counters in turn on the same records, and reports their times.
   *
   * @param slowRecords the size of a backlog that has a service time
   * @param fastRecords the size of one that has none
   */
  public static void run(
      Setup setup,
      Report report,
      String rivalName,
      Counter rival,
      Counter ours,
      int slowRecords,
      int fastRecords)
      throws Exception {
    report.paragraph(
        """
        Keys are drawn from %,d. With a service time there are %,d records, and the function \
        waits %d ms, which stands for %d workers with a core each. Without one there are %,d, and \
        all workers share the machine's cores, so those rows show the total work. Each run names \
        the keys afresh, which moves the hot ones. Figures are medians, after a warm-up.
        """
            .formatted(KEYS, slowRecords, SERVICE_TIME.toMillis(), WIDTH, fastRecords));
    service = Service.NONE;
    for (int run = 0; run < setup.pick(2, 1); run++) {
      List<String> warmUp = KeyStreams.uniform(KEYS, fastRecords, -run);
      rival.drain(warmUp);
      ours.drain(warmUp);
    }

    report.table(
        "keys",
        "service time for",
        "runs",
        rivalName + ", s",
        "two-phase, s",
        "two-phase's speed",
        "busiest worker / mean: " + rivalName,
        "two-phase");
    Map<String, Double> bars = new LinkedHashMap<>();
    long seed = 0;
    for (Workload workload : workloads(setup)) {
      service = workload.service();
      int records = service == Service.NONE ? fastRecords : slowRecords;
      var plain = new Runs(rival);
      var twoPhase = new Runs(ours);
      List<Double> speeds = new ArrayList<>();
      for (int run = 0; run < workload.runs(); run++) {
        List<String> keys = KeyStreams.zipf(workload.exponent(), KEYS, records, ++seed);
        speeds.add(plain.time(keys) / twoPhase.time(keys));
      }
      report.row(
          workload.exponent() == 0 ? "uniform" : "Zipf " + workload.exponent(),
          service.label,
          workload.runs(),
          Measurement.of(plain.seconds()),
          Measurement.of(twoPhase.seconds()),
          Measurement.of(speeds) + " ×",
          plain.peak(),
          twoPhase.peak());
      bars.putIfAbsent(rivalName, Measurement.of(plain.seconds()).value());
      bars.putIfAbsent("Keystay two-phase", Measurement.of(twoPhase.seconds()).value());
    }
    report.bars("Seconds to drain Zipf 1.2 keys at a fixed service time", bars);
  }

  private static List<Workload> workloads(Setup setup) {
    int few = setup.pick(3, 1);
    return List.of(
        new Workload(1.2, Service.ADD, setup.pick(5, 1)),
        new Workload(1.2, Service.ADD_AND_MERGE, few),
        new Workload(0, Service.ADD, few),
        new Workload(1.2, Service.NONE, few),
        new Workload(0, Service.NONE, few));
  }

  private static void serve() {
    long end = System.nanoTime() + SERVICE_TIME.toNanos();
    for (long left = SERVICE_TIME.toNanos(); left > 0; left = end - System.nanoTime()) {
      LockSupport.parkNanos(left);
    }
  }
}
