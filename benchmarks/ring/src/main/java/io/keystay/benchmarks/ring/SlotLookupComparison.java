package io.keystay.benchmarks.ring;

import static java.util.Comparator.comparingDouble;

import io.keystay.benchmarks.harness.Comparison;
import io.keystay.benchmarks.harness.Jmh;
import io.keystay.benchmarks.harness.KeyShape;
import io.keystay.benchmarks.harness.Measurement;
import io.keystay.benchmarks.harness.Report;
import io.keystay.benchmarks.harness.Setup;
import io.keystay.ring.SlotRing;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.openjdk.jmh.runner.RunnerException;

/** The time of a {@code SlotRing} lookup, against JumpBackHash and Guava. */
public final class SlotLookupComparison implements Comparison {
  private static final List<String> HASHES = List.of("rapidhash", "komihash", "xxh3");
  private static final List<KeyShape> TYPICAL = List.of(KeyShape.LONG, KeyShape.UUID_TEXT);

  @Override
  public String title() {
    return "Lookups on a ring of numbered slots";
  }

  @Override
  public void run(Setup setup, Report report) throws RunnerException, IOException {
    report.paragraph(
        """
        Nanoseconds to hash a key's bytes and find its slot, by JMH on one thread. hash4j's
        JumpBackHash has its cheapest generator, and the fastest of rapidhash, komihash and XXH3 for
        each shape. Guava's `consistentHash` has rapidhash, which beats Guava's own hashes.
        """);
    report.table(setup.jdkName(), "Keystay", "JumpBackHash", "Guava", "Keystay is faster by");
    for (KeyShape shape : setup.pick(List.of(KeyShape.values()), TYPICAL)) {
      String hash = row(setup, report, 12, shape, HASHES);
      for (int slots : setup.pick(List.of(3, 100, 1_000, 10_000), List.<Integer>of())) {
        if (TYPICAL.contains(shape)) {
          row(setup, report, slots, shape, List.of(hash));
        }
      }
    }
    for (Setup other : setup.otherJdks()) {
      report.table(other.jdkName(), "Keystay", "JumpBackHash", "Guava", "Keystay is faster by");
      for (KeyShape shape : List.of(KeyShape.LONG, KeyShape.UUID_TEXT, KeyShape.DOCUMENT)) {
        row(other, report, 12, shape, HASHES);
      }
    }
    report.paragraph(
        """
        The table read saves a few nanoseconds over JumpBackHash's arithmetic, until the table
        outgrows the core's cache. The rest is hashing, which dominates from about 30 bytes. There
        the peer may pick its hash, and Keystay's placement fixes XXH3.
        """);
    firstLookups(setup, report);
  }

  /** Adds a row, and returns the hash with which JumpBackHash was fastest. */
  private static String row(
      Setup setup, Report report, int slots, KeyShape shape, List<String> hashes)
      throws RunnerException {
    boolean withGuava = slots == 12 && TYPICAL.contains(shape);
    List<String> methods = new ArrayList<>(hashes);
    methods.addAll(withGuava ? List.of("keystay", "guava") : List.of("keystay"));
    Jmh results =
        Jmh.run(
            setup,
            SlotLookupBenchmark.class,
            Map.of("slots", slots, "shape", shape),
            Jmh.only(methods.toArray(String[]::new)));
    String best = Collections.min(hashes, comparingDouble(hash -> results.nanos(hash).value()));
    Measurement ours = results.nanos("keystay");
    report.row(
        Report.decimals(slots, 0) + " slots; " + shape.label(),
        ours,
        results.nanos(best),
        withGuava ? results.nanos("guava") : "",
        Report.times(results.nanos(best).value() / ours.value()));
    return best;
  }

  private static void firstLookups(Setup setup, Report report) throws RunnerException {
    report.paragraph(
        """
        The table is the price. These are milliseconds for the first lookup in a new JVM, class
        loading included. JumpBackHash builds nothing, and took %s.
        """
            .formatted(
                Jmh.firstCallMillis(setup, FirstLookupBenchmark.class, Map.of(), "jumpBack")));
    report.table("slots", "first lookup", "table, kB");
    for (int slots : setup.pick(List.of(12, 1_000, 10_000, SlotRing.MAX_SLOTS), List.of(12))) {
      report.row(
          slots,
          Jmh.firstCallMillis(setup, FirstLookupBenchmark.class, Map.of("slots", slots), "keystay"),
          SlotRing.of(slots).arcs() * Character.BYTES / 1_000);
    }
  }
}
