package io.keystay.benchmarks.flink;

import static io.keystay.benchmarks.harness.Report.decimals;
import static io.keystay.benchmarks.harness.Report.times;
import static io.keystay.testkit.flink.FlinkCluster.with;

import io.keystay.benchmarks.harness.Comparison;
import io.keystay.benchmarks.harness.Measurement;
import io.keystay.benchmarks.harness.Report;
import io.keystay.benchmarks.harness.Setup;
import io.keystay.testkit.flink.FlinkCluster;
import io.keystay.testkit.flink.RemoteStorage;
import io.keystay.testkit.flink.RemoteStorage.Speed;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;

/** The state that a job fetches, and the time that it stands still, as it grows from 4 to 5. */
public final class RescaleComparison implements Comparison {
  private static final Speed OBJECT_STORE = new Speed(Duration.ofMillis(30), 50e6);
  private static final double MEGABYTE = 1e6;

  private record State(String name, String backend, long keys) {}

  private record Trial(double megabytes, double seconds) {}

  private record Trials(List<Trial> all) {
    Trials() {
      this(new ArrayList<>());
    }

    double megabytes() {
      return Measurement.of(all, Trial::megabytes).value();
    }

    Measurement seconds() {
      return Measurement.of(all, Trial::seconds);
    }
  }

  @Override
  public String title() {
    return "Flink: state fetched and downtime";
  }

  @Override
  public void run(Setup setup, Report report) throws Exception {
    int trials = setup.pick(3, 1);
    report
        .paragraph(
            """
            A running job grows from 4 to 5 TaskManagers under the adaptive scheduler, with local \
            recovery on for both sides. Values are 1,000 random bytes; RocksDB has its default file \
            sizes and incremental checkpoints. Every trial starts from the same snapshot. Bytes are \
            counted in the storage, and downtime runs from the request until every subtask has \
            processed a record. "Object store" waits 30 ms for each request and reads 50 MB/s on \
            each stream. Each stock subtask opens 4 streams, and the one subtask of Keystay's that \
            fetches anything opens 16. All TaskManagers share one machine. Median of %d trials ± half their range.
            """
                .formatted(trials))
        .table(
            "state, storage",
            "stock MB fetched",
            "Keystay MB fetched",
            "less by",
            "stock downtime, s",
            "Keystay downtime, s");
    Map<String, Double> fetched = new LinkedHashMap<>();
    for (State state :
        List.of(
            new State("heap", "hashmap", setup.pick(500_000, 50_000)),
            new State("RocksDB", "rocksdb", setup.pick(2_000_000, 100_000)))) {
      try (var cluster = FlinkCluster.start(5, "taskmanager.memory.managed.size=512m")) {
        Configuration config =
            cluster.jobConfig(
                "parallelism.default=4",
                "state.backend.type=" + state.backend(),
                "execution.checkpointing.incremental=true");
        String label =
            state.name() + " " + decimals(fill(cluster, config, state) / MEGABYTE, 0) + " MB";
        for (Speed speed : List.of(Speed.DISK, OBJECT_STORE)) {
          var stock = new Trials();
          var keystay = new Trials();
          for (int i = 0; i < trials; i++) {
            stock.all().add(grow(cluster, config, false, speed));
            keystay.all().add(grow(cluster, config, true, speed));
          }
          report.row(
              label + (speed.equals(Speed.DISK) ? ", local disk" : ", object store"),
              decimals(stock.megabytes(), 0),
              decimals(keystay.megabytes(), 0),
              times(stock.megabytes() / keystay.megabytes()),
              stock.seconds(),
              keystay.seconds());
          fetched.put(label + ", stock Flink", stock.megabytes());
          fetched.put(label + ", Keystay", keystay.megabytes());
        }
      }
    }
    report.bars("MB fetched to grow from 4 to 5 TaskManagers", fetched);
  }

  /**
   * Writes the snapshot that all trials start from, names it in the config, and returns its size.
   */
  private static long fill(FlinkCluster cluster, Configuration config, State state)
      throws Exception {
    Configuration retaining =
        with(
            config.clone(),
            "execution.checkpointing.externalized-checkpoint-retention=RETAIN_ON_CANCELLATION");
    try (var job = new StatefulJob(cluster, retaining, false, state.keys())) {
      with(config, "execution.state-recovery.path=" + job.checkpoint());
      return job.checkpointBytes();
    }
  }

  private static Trial grow(
      FlinkCluster cluster, Configuration config, boolean keystay, Speed speed) throws Exception {
    try (var job = new StatefulJob(cluster, config.clone(), keystay, 0)) {
      job.checkpoint();
      System.gc(); // No trial pays for the garbage of the one before.
      RemoteStorage.setSpeed(speed);
      long before = RemoteStorage.bytesRead();
      Duration downtime = job.rescale(5).downtime();
      return new Trial((RemoteStorage.bytesRead() - before) / MEGABYTE, downtime.toNanos() / 1e9);
    } finally {
      RemoteStorage.setSpeed(Speed.DISK);
    }
  }
}
