package io.keystay.flink;

import static io.keystay.flink.job.Backend.HEAP;
import static io.keystay.flink.job.Backend.ROCKSDB_INCREMENTAL;
import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.flink.job.Backend;
import io.keystay.flink.job.CheckedJob;
import io.keystay.flink.job.SharedCluster;
import io.keystay.flink.job.Snapshot;
import io.keystay.testkit.flink.FlinkCluster;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** State stays exact while a running job changes its parallelism. */
@ExtendWith(SharedCluster.class)
class RescaleIT {
  private final FlinkCluster cluster;

  RescaleIT(FlinkCluster cluster) {
    this.cluster = cluster;
  }

  @Test
  void groundTruth_holdsOnStockFlink() throws Exception {
    try (var job = new CheckedJob(cluster, HEAP).keystay(false).keys(200).withEveryOperator()) {
      job.start(2).rescale(3).finish().assertExact();
    }
  }

  @Test
  void groundTruth_showsLostState() throws Exception {
    try (var job = new CheckedJob(cluster, HEAP).keys(10).start(2).droppingState()) {
      assertThat(job.resubmit(Snapshot.CHECKPOINT, 2).finish().errors()).isNotEmpty();
    }
  }

  /** Groups leave and come back, so old data would return if it were not deleted. */
  @ParameterizedTest
  @EnumSource
  void rescale_upDownAndInPlace_isExact(Backend backend) throws Exception {
    try (var job = new CheckedJob(cluster, backend).withRestarts()) {
      job.start(2).rescale(5).crash().rescale(1).rescale(3).finish().assertExact();
      assertThat(job.restores()).isEqualTo(4);
    }
  }

  @Tag("core")
  @ParameterizedTest
  @EnumSource(names = {"HEAP", "ROCKSDB_INCREMENTAL"})
  void rescale_everyKindOfOperator_isExact(Backend backend) throws Exception {
    try (var job = new CheckedJob(cluster, backend).keys(200).withEveryOperator()) {
      job.start(2).rescale(3);
      assertThat(job.flink().metrics("keyGroupsKept")).hasSize(3 * job.keyedOperators());
      job.rescale(2).finish().assertExact();
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"HEAP", "ROCKSDB_INCREMENTAL"})
  void rescale_repeatedlyFromOneCheckpoint_isExact(Backend backend) throws Exception {
    try (var job = new CheckedJob(cluster, backend).start(2).rescale(3)) {
      job.flink().rescale(4);
      job.flink().rescale(2);
      job.feed().rescale(3).finish().assertExact();
    }
  }

  @Test
  void rescale_beforeAnyCheckpoint_isExact() throws Exception {
    try (var job = new CheckedJob(cluster, HEAP).start(2)) {
      job.flink().rescale(3);
      job.feed().finish().assertExact();
    }
  }

  @Test
  void rescale_subtasksWithoutKeys_isExact() throws Exception {
    try (var job = new CheckedJob(cluster, ROCKSDB_INCREMENTAL).keys(2)) {
      job.start(4).rescale(2).finish().assertExact();
    }
  }

  /** Up to 128 groups, RocksDB's keys begin with one byte, and past that with two. */
  @ParameterizedTest
  @CsvSource({
    "ROCKSDB_INCREMENTAL, 3",
    "ROCKSDB_INCREMENTAL, 129",
    "ROCKSDB_INCREMENTAL, 32768",
    "HEAP, 32768"
  })
  void rescale_otherNumbersOfKeyGroups_isExact(Backend backend, int keyGroups) throws Exception {
    try (var job = new CheckedJob(cluster, backend, "pipeline.max-parallelism=" + keyGroups)) {
      job.keys(400).start(2).rescale(3).finish().assertExact();
    }
  }

  @Test
  void rescale_compressedHeapSnapshot_isExact() throws Exception {
    try (var job =
        new CheckedJob(cluster, HEAP, "execution.checkpointing.snapshot-compression=true")) {
      job.start(2).rescale(3).rescale(2).finish().assertExact();
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"HEAP", "ROCKSDB_INCREMENTAL"})
  void rescale_severalSlotsPerTaskManager_isExact(Backend backend) throws Exception {
    try (var crowded = FlinkCluster.start(2, "taskmanager.numberOfTaskSlots=3");
        var job = new CheckedJob(crowded, backend).start(4).rescale(5)) {
      assertThat(job.flink().total("keyGroupsGained")).isEqualTo(128 / 5);
      job.rescale(2).finish().assertExact();
    }
  }

  @Test
  void rescale_withoutLocalRecovery_isExact() throws Exception {
    try (var remote = FlinkCluster.start(3, "execution.state-recovery.from-local=false");
        var job = new CheckedJob(remote, ROCKSDB_INCREMENTAL).start(2).rescale(3)) {
      assertThat(job.flink().total("keyGroupsGained")).isEqualTo(128);
      job.finish().assertExact();
    }
  }
}
