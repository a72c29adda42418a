package io.keystay.benchmarks.ring;

import static io.keystay.benchmarks.harness.Report.decimals;

import io.keystay.benchmarks.harness.Comparison;
import io.keystay.benchmarks.harness.Measurement;
import io.keystay.benchmarks.harness.Report;
import io.keystay.benchmarks.harness.Setup;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** How evenly rings of named nodes share the keys, and what that costs in memory and build time. */
public final class NodeBalanceComparison implements Comparison {
  private static final List<NamedRing> RINGS =
      List.of(
          NamedRing.KEYSTAY,
          NamedRing.KEYSTAY_1000,
          NamedRing.KEYSTAY_KETAMA,
          NamedRing.SPYMEMCACHED,
          NamedRing.SPYMEMCACHED_FNV,
          NamedRing.ALLGOOD,
          NamedRing.ALLGOOD_4096);

  @Override
  public String title() {
    return "Balance and size of a ring of named nodes";
  }

  @Override
  public void run(Setup setup, Report report) {
    balance(setup, report);
    failure(setup, report);
    size(setup, report);
  }

  private static void balance(Setup setup, Report report) {
    int smallSets = setup.pick(500, 4);
    int largeSets = setup.pick(100, 2);
    report.paragraph(
        """
        Imbalance is how far the fullest node is over the mean, from exact shares of the circle.
        It is the mean, with its standard error, over %d fleets of 10 consecutive addresses and %d of
        100. Balance comes from points: by default Keystay has 4,096 a node, allgood 1,000 and
        spymemcached 160. Given 4,096, allgood balances as well as Keystay, at the cost in the last
        table; that slow set-up gets a tenth of the fleets.
        """
            .formatted(smallSets, largeSets));
    report.table("imbalance", "10 nodes", "100 nodes");
    for (NamedRing ring : RINGS) {
      int fewer = ring == NamedRing.ALLGOOD_4096 ? 10 : 1;
      report.row(
          ring.label,
          imbalance(ring, 10, Math.max(2, smallSets / fewer)),
          imbalance(ring, 100, Math.max(2, largeSets / fewer)));
    }
  }

  private static String imbalance(NamedRing ring, int nodes, int sets) {
    double[] percents =
        IntStream.range(0, sets)
            .mapToObj(set -> ring.build(NamedRing.fleet(nodes, set)).shares().get())
            .mapToDouble(shares -> 100 * (nodes * Collections.max(shares.values()) - 1))
            .toArray();
    double mean = Arrays.stream(percents).average().orElseThrow();
    double squares = Arrays.stream(percents).map(value -> (value - mean) * (value - mean)).sum();
    return decimals(mean, 2) + "% ± " + decimals(Math.sqrt(squares / (sets - 1) / sets), 2);
  }

  private static void failure(Setup setup, Report report) {
    int sets = setup.pick(10, 1);
    report.paragraph(
        """
        One node of 100 fails, in each of %d fleets. Ideally all 99 survivors take some of its keys,
        and each takes 1.0%%.
        """
            .formatted(sets));
    report.table("a failed node's keys", "survivors that take some", "most that one takes");
    for (NamedRing ring : List.of(NamedRing.KEYSTAY, NamedRing.SPYMEMCACHED, NamedRing.ALLGOOD)) {
      double takers = 0;
      double most = 0;
      for (int set = 0; set < sets; set++) {
        List<InetSocketAddress> fleet = NamedRing.fleet(100, set);
        Map<String, Double> before = ring.build(fleet).shares().get();
        List<Double> gains =
            ring.build(fleet.subList(1, 100)).shares().get().entrySet().stream()
                .map(after -> after.getValue() - before.getOrDefault(after.getKey(), 0.0))
                .filter(gain -> gain > 1e-12)
                .toList();
        takers += gains.size();
        most += Collections.max(gains) / gains.stream().mapToDouble(gain -> gain).sum();
      }
      report.row(ring.label, decimals(takers / sets, 1), Report.percent(most / sets));
    }
  }

  private static void size(Setup setup, Report report) {
    List<InetSocketAddress> fleet = NamedRing.fleet(setup.pick(1000, 20), 1);
    report.paragraph(
        """
        The heap that a ring of %s nodes keeps, and the time to build it once the JVM is warm. Keystay
        builds a new ring for every change of nodes, as spymemcached does. allgood changes its ring in
        place, so one change costs it only that node's points.
        """
            .formatted(decimals(fleet.size(), 0)));
    report.table("size", "MB", "ms to build");
    for (NamedRing ring : RINGS) {
      List<Double> millis = new ArrayList<>();
      List<Double> megabytes = new ArrayList<>();
      for (int run = 0; run < (ring == NamedRing.ALLGOOD_4096 ? 1 : 3); run++) {
        Cost cost = cost(ring, fleet);
        millis.add(cost.millis());
        megabytes.add(cost.megabytes());
      }
      Measurement time = Measurement.of(millis);
      report.row(
          ring.label,
          decimals(Measurement.of(megabytes).value(), 1),
          millis.size() == 1 ? decimals(time.value(), 0) + " (one run)" : time);
    }
  }

  private record Cost(double millis, double megabytes) {}

  private static Cost cost(NamedRing ring, List<InetSocketAddress> fleet) {
    long heapBefore = liveHeap();
    long start = System.nanoTime();
    NamedRing.Built built = ring.build(fleet);
    try {
      return new Cost((System.nanoTime() - start) / 1e6, (liveHeap() - heapBefore) / 1e6);
    } finally {
      Reference.reachabilityFence(built);
    }
  }

  private static long liveHeap() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }
}
