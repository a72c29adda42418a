package io.keystay.benchmarks.flink;

import static io.keystay.benchmarks.harness.Report.decimals;
import static io.keystay.benchmarks.harness.Report.percent;
import static io.keystay.benchmarks.harness.Report.times;

import io.keystay.benchmarks.harness.Comparison;
import io.keystay.benchmarks.harness.Measurement;
import io.keystay.benchmarks.harness.Report;
import io.keystay.benchmarks.harness.Setup;
import io.keystay.flink.Keystay;
import io.keystay.testkit.flink.FlinkCluster;
import io.keystay.testkit.flink.FlinkJob;
import io.keystay.testkit.flink.RemoteStorage;
import io.keystay.testkit.flink.ScriptedSource;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** SQL on Keystay's backend and on a stock one, with no other difference. */
public final class SqlComparison implements Comparison {
  private static final AtomicInteger SENT = new AtomicInteger();

  @Override
  public String title() {
    return "Flink: SQL by settings alone";
  }

  @Override
  public void run(Setup setup, Report report) throws Exception {
    int bids = setup.pick(150_000, 20_000);
    int runs = setup.pick(5, 1);
    report
        .paragraph(
            """
            Three queries in the style of Nexmark read %,d bids, ten for each auction, with state in \
            RocksDB and incremental checkpoints. The job then grows from 4 to 5 TaskManagers, and the \
            storage counts what is fetched. Throughput is that of the same bids at parallelism 1, in \
            thousands a second, from the first bid to the end of the job. The sides take turns after a \
            warm-up; median of %d runs ± half the distance between the quartiles.
            """
                .formatted(bids, runs))
        .table(
            "query",
            "stock MB fetched",
            "Keystay MB fetched",
            "less by",
            "stock throughput",
            "Keystay throughput",
            "Keystay's share");
    try (var cluster =
        FlinkCluster.start(
            5, "taskmanager.memory.managed.size=256m", "taskmanager.memory.segment-size=32k")) {
      for (Auctions query : Auctions.values()) {
        double stockBytes = megabytesToGrow(cluster, query, false, bids);
        double keystayBytes = megabytesToGrow(cluster, query, true, bids);
        List<Double> stock = new ArrayList<>();
        List<Double> keystay = new ArrayList<>();
        for (int run = 0; run < runs; run++) {
          stock.add(thousandsPerSecond(cluster, query, false, bids));
          keystay.add(thousandsPerSecond(cluster, query, true, bids));
        }
        report.row(
            query.title,
            decimals(stockBytes, 1),
            decimals(keystayBytes, 1),
            times(stockBytes / keystayBytes),
            Measurement.of(stock),
            Measurement.of(keystay),
            percent(Measurement.of(keystay).value() / Measurement.of(stock).value()));
      }
    }
  }

  private static double megabytesToGrow(
      FlinkCluster cluster, Auctions query, boolean keystay, int bids) throws Exception {
    try (FlinkJob job = submit(cluster, query, keystay, 4, new Numbers(bids, false))) {
      job.await("all bids", () -> SENT.get() == bids);
      job.checkpoint();
      long before = RemoteStorage.bytesRead();
      job.rescale(5);
      return (RemoteStorage.bytesRead() - before) / 1e6;
    }
  }

  private static double thousandsPerSecond(
      FlinkCluster cluster, Auctions query, boolean keystay, int bids) throws Exception {
    try (FlinkJob job = submit(cluster, query, keystay, 1, new Numbers(bids, true))) {
      job.awaitEnd();
      long end = job.graph().getStatusTimestamp(JobStatus.FINISHED);
      return (double) bids / (end - Numbers.firstMillis);
    }
  }

  private static FlinkJob submit(
      FlinkCluster cluster, Auctions query, boolean keystay, int parallelism, Numbers numbers)
      throws Exception {
    SENT.set(0);
    Configuration config =
        cluster.jobConfig(
            "parallelism.default=" + parallelism,
            "state.backend.type=rocksdb",
            "execution.checkpointing.incremental=true",
            "execution.checkpointing.checkpoints-after-tasks-finish=false");
    var env =
        StreamExecutionEnvironment.getExecutionEnvironment(
            keystay ? Keystay.configure(config) : config);
    query.addTo(numbers.in(env, Types.LONG, 1));
    return cluster.submit(env);
  }

  private static final class Numbers extends ScriptedSource<Long> {
    private static final long serialVersionUID = 1L;
    private static volatile long firstMillis;

    private final int count;
    private final boolean ends;

    Numbers(int count, boolean ends) {
      this.count = count;
      this.ends = ends;
    }

    @Override
    protected boolean play(int step) {
      if (step == 0) {
        firstMillis = System.currentTimeMillis();
      }
      SENT.lazySet(step);
      if (step < count) {
        output.collect(new StreamRecord<>((long) step));
      }
      return step < count;
    }

    @Override
    protected boolean hasEnded() {
      return ends && SENT.get() == count;
    }
  }
}
