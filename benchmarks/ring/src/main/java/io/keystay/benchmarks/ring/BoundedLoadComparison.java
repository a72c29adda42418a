package io.keystay.benchmarks.ring;

import static io.keystay.ring.BoundedLoad.DEFAULT_FACTOR;

import io.keystay.benchmarks.harness.Comparison;
import io.keystay.benchmarks.harness.Report;
import io.keystay.benchmarks.harness.Setup;
import io.keystay.ring.BoundedLoad;
import io.keystay.ring.SlotRing;
import io.keystay.testkit.KeyStreams;
import io.keystay.testkit.Routing;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** How well the bound evens out skewed streams, and how many keys it splits to do so. */
public final class BoundedLoadComparison implements Comparison {
  private static final int KEYS = 100_000;
  private static final int STRETCH_PER_PARTITION = 2_000;

  @Override
  public String title() {
    return "Hot keys: load and keys split";
  }

  @Override
  public void run(Setup setup, Report report) throws IOException {
    report.paragraph(
        """
        Load is the fullest partition over the mean, under a cap of 1.25. *Worst stretch* is the
        same for the worst run of 2,000 records a partition. *Excess* is the most records that any
        partition was ever over the cap. A key is split if it reached two partitions; the textbook
        rule spills whichever key finds its partition full. Generated streams have a million
        records of 100,000 keys, and *drifting* is Zipf 1.2 with new hot keys every 100,000. These
        are counts, with no error.
        """);
    Map<String, List<String>> streams = streams(setup);
    for (int partitions : List.of(12, 48)) {
      report.table(
          partitions + " partitions",
          "load: murmur2",
          "Keystay",
          "worst stretch: textbook",
          "Keystay",
          "excess",
          "keys split: textbook",
          "Keystay",
          "fewer");
      streams.forEach((name, keys) -> compare(name, keys, partitions, report));
    }
  }

  private static void compare(String name, List<String> keys, int partitions, Report report) {
    SlotRing ring = SlotRing.of(partitions);
    var stock = Routing.of(keys, partitions, key -> Murmur2.modN(key, partitions));
    var textbook = Routing.of(keys, partitions, new TextbookBound(ring, DEFAULT_FACTOR)::route);
    var keystay = Routing.of(keys, partitions, BoundedLoad.over(ring, DEFAULT_FACTOR)::route);
    int textbookSplits = textbook.splitKeys().size();
    int splits = keystay.splitKeys().size();
    report.row(
        name,
        stock.peakOverMean(),
        keystay.peakOverMean(),
        textbook.worstStretch(STRETCH_PER_PARTITION * partitions),
        keystay.worstStretch(STRETCH_PER_PARTITION * partitions),
        (int) Math.ceil(keystay.worstExcess(DEFAULT_FACTOR)),
        textbookSplits,
        splits,
        splits == 0 ? "–" : Report.times((double) textbookSplits / splits));
  }

  private static Map<String, List<String>> streams(Setup setup) throws IOException {
    int records = setup.pick(1_000_000, 100_000);
    Map<String, List<String>> streams = new LinkedHashMap<>();
    streams.put("uniform", KeyStreams.uniform(KEYS, records, 1));
    for (double exponent : List.of(0.8, 1.0, 1.2, 1.5)) {
      streams.put("Zipf " + exponent, KeyStreams.zipf(exponent, KEYS, records, 1));
    }
    streams.put("drifting", KeyStreams.drifting(1.2, KEYS, records, records / 10, 1));
    streams.putAll(setup.traces());
    return streams;
  }
}
