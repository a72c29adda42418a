package io.keystay.flink;

import static io.keystay.flink.job.Backend.HEAP;
import static io.keystay.flink.job.Backend.ROCKSDB_INCREMENTAL;
import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.flink.job.Backend;
import io.keystay.flink.job.CheckedJob;
import io.keystay.flink.job.Churn;
import io.keystay.flink.job.Damage;
import io.keystay.flink.job.SharedCluster;
import io.keystay.flink.job.Snapshot;
import io.keystay.testkit.flink.FlinkCluster;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** State stays exact when tasks, TaskManagers, the JobManager and disks fail. */
@ExtendWith(SharedCluster.class)
class FaultIT {
  private final FlinkCluster cluster;

  FaultIT(FlinkCluster cluster) {
    this.cluster = cluster;
  }

  @Tag("core")
  @ParameterizedTest
  @EnumSource(names = {"HEAP", "ROCKSDB_INCREMENTAL"})
  void taskManagerLost_onlyItsGroupsMove(Backend backend) throws Exception {
    try (var own = FlinkCluster.start(4);
        var job = new CheckedJob(own, backend).withRestarts().start(4)) {
      job.step(() -> own.killTaskManager(0).addTaskManagers(1));
      assertThat(job.flink().total("keyGroupsGained")).as("with a replacement").isEqualTo(32);

      job.step(
          () -> {
            own.killTaskManager(1);
            return job.flink().requestParallelism(3, 3);
          });
      assertThat(job.flink().metrics("keyGroupsKept")).as("without").containsExactly(32, 32, 32);
      job.finish().assertExact();
    }
  }

  /** The table lives in the JobManager's memory, and dies with it. */
  @ParameterizedTest
  @EnumSource(names = {"HEAP", "ROCKSDB_INCREMENTAL"})
  void jobManagerFailover_isExact(Backend backend) throws Exception {
    try (var own = FlinkCluster.startWithFailover(4);
        var job = new CheckedJob(own, backend).withRestarts().start(2).rescale(3).checkpoint()) {
      job.flink().failOverJobManager();
      job.feed();
      assertThat(job.restores()).isPositive();
      job.rescale(4).finish().assertExact();
    }
  }

  /** Flink names a heap snapshot, and RocksDB's metadata, by a UUID. */
  @ParameterizedTest
  @CsvSource({
    "HEAP, CUT_SHORT, [-0-9a-f]+",
    "HEAP, MISSING, [-0-9a-f]+",
    "HEAP, ONE_BIT_FLIPPED, [-0-9a-f]+",
    "HEAP, CUT_SHORT, _task_state_snapshot",
    "ROCKSDB_INCREMENTAL, ONE_BIT_FLIPPED, [-0-9a-f]+",
    "ROCKSDB_INCREMENTAL, CUT_SHORT, MANIFEST.*",
    "ROCKSDB_INCREMENTAL, ZEROED, .*sst",
    "ROCKSDB_FULL, MISSING, .*sst"
  })
  void localCopyDamaged_fallsBackToRemoteStorage(Backend backend, Damage damage, String files)
      throws Exception {
    try (var job = new CheckedJob(cluster, backend).start(2)) {
      job.step(
          () -> {
            damage.apply(job, files);
            return job.flink().requestParallelism(3, 3);
          });
      assertThat(job.flink().metrics("keyGroupsKept")).containsExactly(0, 0, 0);
      job.finish().assertExact();
    }
  }

  @Tag("core")
  @Test
  void badBlockInALocalTable_afterARescale_failsItsTaskOnce() throws Exception {
    try (var job = new CheckedJob(cluster, ROCKSDB_INCREMENTAL).withRestarts().start(2)) {
      job.step(
          () -> {
            Damage.FIRST_BIT_FLIPPED.apply(job, ".*sst");
            return job.flink().requestParallelism(3, 3);
          });
      job.finish().assertExact();

      // Each of the two copies fails one task, maybe at the same time.
      assertThat(job.restores()).isBetween(2L, 3L);
    }
  }

  /** That scheduler keeps one execution graph, and so one table, through all restarts. */
  @Test
  void crash_underTheDefaultScheduler_isExact() throws Exception {
    try (var own = FlinkCluster.start(3, "jobmanager.scheduler=default");
        var job = new CheckedJob(own, ROCKSDB_INCREMENTAL).withRestarts().start(2)) {
      job.resubmit(Snapshot.NATIVE, 3).flink().awaitRestartAfter(job::orderCrash);
      job.crash();
      assertThat(job.flink().total("keyGroupsKept")).isEqualTo(128);
      job.finish().assertExact();
    }
  }

  @ParameterizedTest
  @CsvSource({"HEAP, 1", "ROCKSDB_FULL, 2"})
  void randomCrashesAndRescales_areExact(Backend backend, long seed) throws Exception {
    churn(new CheckedJob(cluster, backend), seed);
  }

  @Test
  void randomCrashesAndRescales_incrementalCheckpoints_areExact() throws Exception {
    churn(new CheckedJob(cluster, ROCKSDB_INCREMENTAL), 3);
  }

  @Test
  void randomCrashesAndRescales_everyKindOfOperator_areExact() throws Exception {
    churn(new CheckedJob(cluster, HEAP).keys(100).withEveryOperator(), 4);
  }

  private static void churn(CheckedJob job, long seed) throws Exception {
    try (job) {
      Churn.prepare(job).start(3);
      Churn.run(job, seed, 10, 5, Duration.ofMillis(250), random -> job.orderCrash());
      job.finish().assertExact();
      assertThat(job.restores()).isGreaterThan(2);
    }
  }
}
