package io.keystay.flink;

import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.flink.job.Backend;
import io.keystay.flink.job.CheckedJob;
import io.keystay.flink.job.Churn;
import io.keystay.testkit.flink.FlinkCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Random rescales, while TaskManagers in processes of their own are killed and replaced. */
@Tag("soak")
class KilledProcessesIT {
  private static final long SEED = Long.getLong("soak.seed", 1);
  private static final int STEPS = Integer.getInteger("soak.steps", 16);

  @ParameterizedTest
  @EnumSource(names = {"HEAP", "ROCKSDB_INCREMENTAL"})
  void randomKillsAndRescales_areExact(Backend backend) throws Exception {
    List<Integer> alive = new ArrayList<>(List.of(0, 1, 2, 3));
    try (var cluster = FlinkCluster.startInProcesses(alive.size(), "heartbeat.interval=500ms");
        var job = Churn.prepare(new CheckedJob(cluster, backend)).keys(4000).start(3)) {
      Churn.run(
          job,
          SEED,
          STEPS,
          alive.size(),
          Duration.ofSeconds(2),
          random -> {
            alive.add(Collections.max(alive) + 1);
            cluster.killTaskManager(alive.remove(random.nextInt(alive.size() - 1)));
            cluster.addTaskManagers(1);
          });
      // Asked now, since a finished job's graph holds all its results and outgrows Flink's RPC.
      assertThat(job.restores()).isGreaterThan(STEPS / 4);
      job.finish().assertExact();
      assertThat(alive).as("TaskManagers at the end").isNotEqualTo(List.of(0, 1, 2, 3));
    }
  }
}
