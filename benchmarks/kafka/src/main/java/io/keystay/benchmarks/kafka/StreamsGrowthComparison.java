package io.keystay.benchmarks.kafka;

import io.keystay.benchmarks.harness.Comparison;
import io.keystay.benchmarks.harness.Measurement;
import io.keystay.benchmarks.harness.Report;
import io.keystay.benchmarks.harness.Setup;
import io.keystay.kafka.growth.ApplicationGrowth;
import io.keystay.kafka.growth.GrowthListener;
import io.keystay.testkit.Broker;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** What it costs a stateful Kafka Streams application to gain a partition. */
public final class StreamsGrowthComparison implements Comparison {
  private static final int FROM = 12;
  private static final int TO = 13;
  private static final int RECORDS_PER_KEY = 2;

  private enum Arm {
    GROW("Keystay: grow"),
    RESET("Kafka's default: reset and reprocess"),
    RESTORE("for scale: a full restore, with no growth");

    final String label;

    Arm(String label) {
      this.label = label;
    }
  }

  private record Trial(long restored, long reprocessed, double tool, double downtime) {}

  @Override
  public String title() {
    return "Growing a Streams application";
  }

  @Override
  public void run(Setup setup, Report report) throws IOException {
    int keys = setup.pick(1_000_000, 20_000);
    int runs = setup.pick(3, 1);
    Map<Arm, List<Trial>> trials = new EnumMap<>(Arm.class);
    for (int run = 0; run < runs; run++) {
      try (Broker broker = Broker.start();
          var app = new CountingApplication(broker, FROM, keys, RECORDS_PER_KEY)) {
        app.build();
        trials.computeIfAbsent(Arm.RESTORE, arm -> new ArrayList<>()).add(restore(app));
        trials.computeIfAbsent(Arm.GROW, arm -> new ArrayList<>()).add(grow(broker, app));
        trials.computeIfAbsent(Arm.RESET, arm -> new ArrayList<>()).add(reset(app));
      }
    }
    report
        .paragraph(
            """
            One instance counts %,d keys in RocksDB, on Streams' default settings, and goes from %d \
            to %d partitions. Each key has had %d records, and the broker has not yet compacted the \
            changelog. Downtime runs from the stopped application to the restarted one having caught up, \
            and every count is then checked. For Keystay it covers the checks, the move and the \
            restore. The reset deletes the changelog and the local state and rewinds the input, as \
            `kafka-streams-application-reset` does. Each time is the median of %d runs.
            """
                .formatted(keys, FROM, TO, RECORDS_PER_KEY, runs))
        .table("way", "rows restored", "records reprocessed", "tool, s", "whole downtime, s");
    trials.forEach(
        (arm, done) ->
            report.row(
                arm.label,
                done.get(0).restored(),
                done.get(0).reprocessed(),
                arm == Arm.RESTORE ? "" : Measurement.of(done, Trial::tool),
                Measurement.of(done, Trial::downtime)));
    report.paragraph(
        """
        Growth restores each moved key's row and its tombstone: %s fewer rows than a fully compacted \
        changelog holds, which is one for each key. The reset is shown at its best. Its time rises with the input's history, it needs all of that \
        history, and it emits every result again. It also leaves each count in its key's old \
        partition, so the input would first have to be copied or repartitioned, which is not timed.
        """
            .formatted(Report.times(keys / restored(trials, Arm.GROW))));
  }

  private static Trial restore(CountingApplication app) throws IOException {
    app.deleteLocalState();
    return time(app, true, 0, () -> {});
  }

  private static Trial grow(Broker broker, CountingApplication app) {
    var growth = ApplicationGrowth.of(app.id, TO);
    return time(
        app, true, 0, () -> growth.plan(broker.clientConfig()).execute(GrowthListener.NONE));
  }

  private static Trial reset(CountingApplication app) throws IOException {
    app.deleteLocalState();
    return time(app, false, app.records(), app::reset);
  }

  private static Trial time(CountingApplication app, boolean keystay, long backlog, Runnable tool) {
    long start = System.nanoTime();
    tool.run();
    long toolEnded = System.nanoTime();
    app.start(keystay, backlog);
    long caughtUp = System.nanoTime();
    app.checkAndStop();
    return new Trial(
        app.restored(), app.processed(), (toolEnded - start) / 1e9, (caughtUp - start) / 1e9);
  }

  private static double restored(Map<Arm, List<Trial>> trials, Arm arm) {
    return Measurement.of(trials.getOrDefault(arm, List.of()), Trial::restored).value();
  }
}
