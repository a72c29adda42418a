package io.keystay.benchmarks.ring;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.dynatrace.hash4j.hashing.Hashing;
import io.keystay.benchmarks.harness.Comparison;
import io.keystay.benchmarks.harness.Report;
import io.keystay.benchmarks.harness.Setup;
import io.keystay.ring.HashRing;
import io.keystay.ring.Ketama;
import io.keystay.ring.SlotRing;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;

/** The keys that move when one partition is added, and how evenly they then lie. */
public final class MovementComparison implements Comparison {
  private record Outcome(double moved, double peakOverMean) {}

  @Override
  public String title() {
    return "Keys moved by growth";
  }

  @Override
  public void run(Setup setup, Report report) {
    int keys = setup.pick(4_000_000, 100_000);
    Map<String, IntFunction<ToIntFunction<byte[]>>> rivals = new LinkedHashMap<>();
    rivals.put("Kafka's default", n -> key -> Murmur2.modN(key, n));
    rivals.put("ketama", MovementComparison::ketama);
    rivals.put("jump hash", n -> key -> jumpHash(key, n));
    rivals.put("Keystay", n -> SlotRing.of(n)::slotOf);

    report.paragraph(
        """
        The share of %s keys that change partition, and in brackets the fullest partition over the
        mean afterwards. With few keys to a partition, chance dominates that second figure for every
        placement, so the last column gives it exactly, from Keystay's arcs.
        """
            .formatted(Report.decimals(keys, 0)));
    List<String> headings = new ArrayList<>(List.of("partitions", "minimum"));
    headings.addAll(rivals.keySet());
    headings.add("fullest by arcs");
    report.table(headings.toArray(String[]::new));

    Map<String, Double> fromTwelve = new LinkedHashMap<>();
    for (int from : setup.pick(List.of(2, 12, 48, 200, 1_000, 9_999), List.of(12))) {
      List<Object> cells =
          new ArrayList<>(List.of(from + " → " + (from + 1), percent(1.0 / (from + 1))));
      rivals.forEach(
          (name, rival) -> {
            Outcome outcome = grow(rival, from, keys);
            cells.add(
                percent(outcome.moved()) + " (" + Report.decimals(outcome.peakOverMean(), 3) + ")");
            if (from == 12) {
              fromTwelve.put(name, 100 * outcome.moved());
            }
          });
      SlotRing ring = SlotRing.of(from + 1);
      int[] arcs = new int[ring.slots()];
      IntStream.range(0, ring.arcs()).forEach(arc -> arcs[ring.ownerOf(arc)]++);
      cells.add(Report.decimals(peakOverMean(arcs), 4));
      report.row(cells.toArray());
    }
    report.bars("Keys moved from 12 to 13 partitions, %", fromTwelve);
  }

  private static Outcome grow(IntFunction<ToIntFunction<byte[]>> rival, int from, int keys) {
    ToIntFunction<byte[]> before = rival.apply(from);
    ToIntFunction<byte[]> after = rival.apply(from + 1);
    int[] loads = new int[from + 1];
    int moved = 0;
    for (int i = 0; i < keys; i++) {
      byte[] key = ("user-" + i).getBytes(UTF_8);
      int partition = after.applyAsInt(key);
      loads[partition]++;
      moved += partition == before.applyAsInt(key) ? 0 : 1;
    }
    return new Outcome((double) moved / keys, peakOverMean(loads));
  }

  private static int jumpHash(byte[] key, int partitions) {
    return com.google.common.hash.Hashing.consistentHash(
        Hashing.xxh3_64().hashBytesToLong(key), partitions);
  }

  private static ToIntFunction<byte[]> ketama(int partitions) {
    HashRing<Integer> ring =
        HashRing.<Integer>builder(partition -> "partition-" + partition + ":11211")
            .ketama(Ketama.SPYMEMCACHED)
            .addAll(IntStream.range(0, partitions).boxed().toList())
            .build();
    return ring::nodeFor;
  }

  private static double peakOverMean(int[] loads) {
    var summary = Arrays.stream(loads).summaryStatistics();
    return summary.getMax() / summary.getAverage();
  }

  private static String percent(double fraction) {
    return Report.decimals(100 * fraction, fraction < 0.01 ? 3 : 1) + "%";
  }
}
