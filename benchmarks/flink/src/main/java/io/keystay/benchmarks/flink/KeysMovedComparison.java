package io.keystay.benchmarks.flink;

import static io.keystay.benchmarks.harness.Report.percent;

import io.keystay.benchmarks.harness.Comparison;
import io.keystay.benchmarks.harness.Report;
import io.keystay.benchmarks.harness.Setup;
import io.keystay.testkit.flink.FlinkCluster;
import java.util.List;

/** How many keys a live rescale sends to another TaskManager. */
public final class KeysMovedComparison implements Comparison {
  private static final int KEY_GROUPS = 128;

  private record Step(int from, int to) {}

  @Override
  public String title() {
    return "Flink: keys that change TaskManager";
  }

  @Override
  public void run(Setup setup, Report report) throws Exception {
    report
        .paragraph(
            """
            A running job with 128 key groups is rescaled by the adaptive scheduler, with local \
            recovery on and one slot for each TaskManager. Each of 10,000 keys reports where it \
            runs before and after. The minimum is the share of key groups that a balanced table \
            must move; groups differ a little in their number of keys.
            """)
        .table("parallelism", "stock Flink", "Keystay", "minimum");
    List<Step> steps =
        setup.pick(
            List.of(
                new Step(4, 5), new Step(8, 9), new Step(32, 33), new Step(4, 8), new Step(8, 4)),
            List.of(new Step(4, 5)));
    for (Step step : steps) {
      int most = Math.max(step.from(), step.to());
      int fewest = Math.abs(step.to() - step.from()) * (KEY_GROUPS / most);
      try (var cluster = FlinkCluster.start(most)) {
        report.row(
            step.from() + " → " + step.to(),
            percent(moved(cluster, step, false)),
            percent(moved(cluster, step, true)),
            percent((double) fewest / KEY_GROUPS));
      }
    }
  }

  private static double moved(FlinkCluster cluster, Step step, boolean keystay) throws Exception {
    var config =
        cluster.jobConfig(
            "parallelism.default=" + step.from(), "pipeline.max-parallelism=" + KEY_GROUPS);
    try (var job = new StatefulJob(cluster, config, keystay, StatefulJob.PROBED_KEYS)) {
      job.checkpoint();
      return job.rescale(step.to()).keysMoved();
    }
  }
}
