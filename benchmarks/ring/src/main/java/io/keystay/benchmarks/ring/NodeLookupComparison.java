package io.keystay.benchmarks.ring;

import static java.util.Comparator.comparingDouble;

import io.keystay.benchmarks.harness.Comparison;
import io.keystay.benchmarks.harness.Jmh;
import io.keystay.benchmarks.harness.KeyShape;
import io.keystay.benchmarks.harness.Measurement;
import io.keystay.benchmarks.harness.Report;
import io.keystay.benchmarks.harness.Setup;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.openjdk.jmh.runner.RunnerException;

/** The time of a {@code HashRing} lookup, against spymemcached's and allgood's. */
public final class NodeLookupComparison implements Comparison {
  private static final List<Workload> WORKLOADS =
      List.of(
          new Workload(10, KeyShape.INT),
          new Workload(10, KeyShape.ID),
          new Workload(10, KeyShape.EMAIL),
          new Workload(10, KeyShape.URL),
          new Workload(10, KeyShape.DOCUMENT),
          new Workload(100, KeyShape.ID),
          new Workload(1000, KeyShape.ID));
  private static final List<Workload> EXTREMES =
      List.of(
          new Workload(10, KeyShape.INT),
          new Workload(10, KeyShape.DOCUMENT),
          new Workload(1000, KeyShape.ID));

  private record Workload(int nodes, KeyShape shape) {
    /** Whether hashing, and not the search, is most of a peer's time. */
    boolean hasLongKeys() {
      return shape == KeyShape.URL || shape == KeyShape.DOCUMENT;
    }

    @Override
    public String toString() {
      return Report.decimals(nodes, 0) + " nodes; " + shape.label();
    }
  }

  @Override
  public String title() {
    return "Lookups on a ring of named nodes";
  }

  @Override
  public void run(Setup setup, Report report) throws IOException, RunnerException {
    report.paragraph(
        """
        Nanoseconds for one lookup of a `String`, the only kind of key that the peers take, by JMH on
        one thread. In brackets is how many times faster Keystay is. spymemcached 2.12.3 has its
        ketama hash, as its faster ones balance badly. allgood-consistent-hash 1.0.0 has its default
        Murmur3, and on the two longest shapes the fastest of that, MetroHash and xxHash. Its logging
        is off. The ketama layout is compared with spymemcached, and MD5 alone is the least that any
        ketama client can take.
        """);
    table(setup, report, WORKLOADS);
    for (Setup other : setup.otherJdks()) {
      table(other, report, EXTREMES);
    }
    if (!setup.quick()) {
      otherSetUps(setup, report);
    }
  }

  private static void table(Setup setup, Report report, List<Workload> workloads)
      throws IOException, RunnerException {
    report.table(
        setup.jdkName(),
        "Keystay",
        "spymemcached",
        "allgood",
        "Keystay, ketama layout",
        "MD5 alone");
    for (Workload workload : setup.pick(workloads, workloads.subList(0, 1))) {
      Measurement ours = time(setup, workload, NamedRing.KEYSTAY, "string");
      Measurement spy = time(setup, workload, NamedRing.SPYMEMCACHED, "string");
      Measurement allgood = fastestAllgood(setup, workload);
      Measurement ketama = time(setup, workload, NamedRing.KEYSTAY_KETAMA, "string");
      report.row(
          workload,
          ours,
          withRatio(spy, spy.value() / ours.value()),
          withRatio(allgood, allgood.value() / ours.value()),
          withRatio(ketama, spy.value() / ketama.value()),
          workload.hasLongKeys() ? time(setup, workload, NamedRing.KEYSTAY_KETAMA, "md5") : "");
    }
  }

  private static void otherSetUps(Setup setup, Report report) throws IOException, RunnerException {
    report.paragraph(
        """
        Two limits show. On long keys nearly all the time is reading and hashing the key, which placement
        fixes. With hundreds of nodes the table outgrows the CPU's caches, and its one read waits for
        memory. Fewer points a node shrink it, and `byte[]` keys save encoding the text.
        """);
    report.table("other set-ups, " + setup.jdkName(), "ns");
    var ten = new Workload(10, KeyShape.ID);
    report.row("Keystay, `byte[]` keys; " + ten, time(setup, ten, NamedRing.KEYSTAY, "bytes"));
    row(setup, report, ten, NamedRing.SPYMEMCACHED_FNV);
    row(setup, report, new Workload(100, KeyShape.ID), NamedRing.KEYSTAY_1000);
  }

  private static void row(Setup setup, Report report, Workload workload, NamedRing ring)
      throws RunnerException {
    report.row(ring.label + "; " + workload, time(setup, workload, ring, "string"));
  }

  private static String withRatio(Measurement nanos, double ratio) {
    return nanos + " (" + Report.decimals(ratio, 1) + " ×)";
  }

  private static Measurement fastestAllgood(Setup setup, Workload workload) throws RunnerException {
    List<Measurement> times = new ArrayList<>();
    times.add(time(setup, workload, NamedRing.ALLGOOD, "string"));
    if (workload.hasLongKeys()) {
      times.add(time(setup, workload, NamedRing.ALLGOOD_METRO, "string"));
      times.add(time(setup, workload, NamedRing.ALLGOOD_XX, "string"));
    }
    return Collections.min(times, comparingDouble(Measurement::value));
  }

  private static Measurement time(Setup setup, Workload workload, NamedRing ring, String method)
      throws RunnerException {
    return Jmh.run(
            setup,
            NodeLookupBenchmark.class,
            Map.of("ring", ring, "nodes", workload.nodes(), "shape", workload.shape()),
            options ->
                Jmh.only(method)
                    .apply(options)
                    // The peers' deep call trees take longer to compile.
                    .warmupIterations(setup.pick(7, 2))
                    .measurementIterations(setup.pick(5, 2))
                    .jvmArgsAppend("-Dorg.slf4j.simpleLogger.defaultLogLevel=off"))
        .nanos(method);
  }
}
