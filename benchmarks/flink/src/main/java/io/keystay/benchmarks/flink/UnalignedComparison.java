package io.keystay.benchmarks.flink;

import io.keystay.benchmarks.harness.Comparison;
import io.keystay.benchmarks.harness.Measurement;
import io.keystay.benchmarks.harness.Report;
import io.keystay.benchmarks.harness.Setup;
import io.keystay.flink.Keystay;
import io.keystay.testkit.flink.FlinkCluster;
import io.keystay.testkit.flink.FlinkJob;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** How long a checkpoint takes while a slow keyed operator holds its senders back. */
public final class UnalignedComparison implements Comparison {
  private static final Duration SERVICE_TIME = Duration.ofNanos(200_000);
  private static final LongAdder SERVED = new LongAdder();

  private enum Edge {
    STOCK,
    SETTINGS_ALONE,
    KEYSTAY_KEY_BY
  }

  @Override
  public String title() {
    return "Flink: checkpoints under back pressure";
  }

  @Override
  public void run(Setup setup, Report report) throws Exception {
    int checkpoints = setup.pick(15, 3);
    report
        .paragraph(
            """
            An endless source fills the buffers in front of a keyed operator that waits 0.2 ms for each \
            record, at parallelism 2. The time is the JobManager's, from trigger to completion, in \
            milliseconds: the median of %d checkpoints ± half the distance between the quartiles, after \
            a job that warms up.
            """
                .formatted(checkpoints))
        .table("checkpoints", "stock Flink", "Keystay, plain keyBy", "Keystay.keyBy");
    try (var cluster = FlinkCluster.start(2, "taskmanager.memory.segment-size=32k")) {
      millis(cluster, Edge.KEYSTAY_KEY_BY, 3 * checkpoints);
      report.row(
          "unaligned",
          millis(cluster, Edge.STOCK, checkpoints),
          millis(cluster, Edge.SETTINGS_ALONE, checkpoints),
          millis(cluster, Edge.KEYSTAY_KEY_BY, checkpoints));
    }
  }

  private static Measurement millis(FlinkCluster cluster, Edge edge, int checkpoints)
      throws Exception {
    Configuration config =
        cluster.jobConfig(
            "parallelism.default=2", "execution.checkpointing.unaligned.enabled=true");
    var env =
        StreamExecutionEnvironment.getExecutionEnvironment(
            edge == Edge.STOCK ? config : Keystay.configure(config));
    DataStream<Long> numbers = env.fromSequence(0, Long.MAX_VALUE / 2);
    KeySelector<Long, Long> key = number -> number % 10_000;
    (edge == Edge.KEYSTAY_KEY_BY
            ? Keystay.keyBy(numbers, key, Types.LONG)
            : numbers.keyBy(key, Types.LONG))
        .reduce(UnalignedComparison::addSlowly);
    List<Long> durations = new ArrayList<>();
    try (FlinkJob job = cluster.submit(env)) {
      for (int i = 0; i < checkpoints; i++) {
        SERVED.reset();
        job.await("the buffers to fill", () -> SERVED.sum() > 500);
        job.checkpoint();
        var history = job.graph().getCheckpointStatsSnapshot().getHistory();
        durations.add(
            Objects.requireNonNull(history.getLatestCompletedCheckpoint()).getEndToEndDuration());
      }
    }
    return Measurement.of(durations);
  }

  private static long addSlowly(long sum, long number) {
    LockSupport.parkNanos(SERVICE_TIME.toNanos());
    SERVED.increment();
    return sum + number;
  }
}
