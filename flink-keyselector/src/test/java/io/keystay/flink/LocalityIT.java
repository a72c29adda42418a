package io.keystay.flink;

import static io.keystay.flink.job.Backend.HEAP;
import static io.keystay.flink.job.Backend.ROCKSDB_INCREMENTAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.keystay.flink.job.Backend;
import io.keystay.flink.job.CheckedJob;
import io.keystay.flink.job.SharedCluster;
import io.keystay.testkit.flink.FlinkCluster;
import io.keystay.testkit.flink.RemoteStorage;
import org.apache.flink.runtime.checkpoint.CompletedCheckpointStats;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How little moves, as the records and the storage see it, and whether the metrics agree. */
@ExtendWith(SharedCluster.class)
class LocalityIT {
  // Small files would otherwise travel inside the checkpoint's metadata, and not be counted.
  private static final String NO_INLINE_FILES = "execution.checkpointing.data-inline-threshold=0";

  private final FlinkCluster cluster;

  LocalityIT(FlinkCluster cluster) {
    this.cluster = cluster;
  }

  @ParameterizedTest
  @ValueSource(ints = {4, 8, 32})
  void rescale_byOne_movesTheFewestKeyGroups(int from) throws Exception {
    int fewest = 128 / (from + 1);
    try (var own = FlinkCluster.start(from + 1);
        var stock = new CheckedJob(own, HEAP).withoutPayload().keystay(false);
        var keystay = new CheckedJob(own, HEAP).withoutPayload()) {
      assertThat(stock.start(from).rescale(from + 1).finish().assertExact().movedGroups())
          .hasSizeGreaterThan(fewest + 1);
      assertThat(keystay.start(from).rescale(from + 1).finish().assertExact().movedGroups())
          .hasSize(fewest);
    }
  }

  @Tag("core")
  @ParameterizedTest
  @EnumSource(names = {"HEAP", "ROCKSDB_INCREMENTAL"})
  void rescale_fourToFive_fetchesAQuarterOfStockAtMost(Backend backend) throws Exception {
    long stockBytes;
    try (var stock = new CheckedJob(cluster, backend, NO_INLINE_FILES).keystay(false)) {
      stockBytes = bytesToGrow(stock);
    }
    try (var job = new CheckedJob(cluster, backend, NO_INLINE_FILES)) {
      long bytes = bytesToGrow(job);

      assertThat(bytes).isBetween(1L, stockBytes / 4);
      assertThat(job.flink().total("bytesReadRemotely")).isCloseTo(bytes, withinPercentage(1));
      assertThat(job.flink().total("bytesReadLocally")).isGreaterThan(2 * bytes);
      assertThat(job.flink().metrics("keyGroupsKept")).containsOnly(0, 25, 26).hasSize(5);
      assertThat(job.flink().metrics("keyGroupsGained")).containsExactlyInAnyOrder(0, 0, 0, 0, 25);
      job.finish().assertExact();
    }
  }

  @Test
  void rescale_ofAnotherVertex_readsNoState() throws Exception {
    try (var job = new CheckedJob(cluster, ROCKSDB_INCREMENTAL).withRelay("relay", 2).start(2)) {
      job.flink().checkpoint();
      job.flink().awaitRestartAfter(() -> job.flink().requestParallelism("relay", 3));

      assertThat(job.flink().total("keyGroupsKept")).isEqualTo(128);
      assertThat(job.flink().metrics("bytesVerified")).containsExactly(0L, 0L);
      assertThat(job.flink().metrics("bytesReadRemotely")).containsExactly(0L, 0L);
      job.finish().assertExact();
    }
  }

  @Test
  void checkpoint_afterARescale_staysIncremental() throws Exception {
    try (var job = new CheckedJob(cluster, ROCKSDB_INCREMENTAL).keys(8000).start(3).rescale(4)) {
      job.flink().checkpoint();
      CompletedCheckpointStats stats = job.lastCheckpoint();
      assertThat(stats.getCheckpointedSize()).isLessThan(stats.getStateSize() / 2);
    }
  }

  @Test
  void checkpoint_afterARescale_deletesTheOldLocalCopies() throws Exception {
    try (var job = new CheckedJob(cluster, HEAP).start(2).rescale(5).checkpoint()) {
      // Each slot is left with one copy: its data, and its index.
      job.flink().await("old copies to go", () -> job.localCopies().size() == 2 * 5);
      assertThat(job.localCopies()).allMatch(file -> file.toString().contains("chk_2"));
    }
  }

  @Test
  void rescale_128GroupsAtParallelism100_reportsTheSkewAndMovesOneGroup() throws Exception {
    try (var wide = FlinkCluster.start(1, "taskmanager.numberOfTaskSlots=101");
        var job = new CheckedJob(wide, HEAP).withoutPayload().start(100)) {
      job.flink().awaitRunning();
      assertThat(job.flink().metrics("keystay.keyGroupSkew")).hasSize(100).containsOnly(1.5625);
      assertThat(job.rescale(101).flink().total("keyGroupsGained")).isOne();
      job.finish().assertExact();
    }
  }

  @Tag("soak")
  @Test
  void rescale_atParallelism500_movesOneShare() throws Exception {
    try (var wide =
            FlinkCluster.start(
                1,
                "taskmanager.numberOfTaskSlots=501",
                "taskmanager.memory.network.min=64m",
                "taskmanager.memory.network.max=64m");
        var job = new CheckedJob(wide, HEAP, "pipeline.max-parallelism=5000").withoutPayload()) {
      job.mode(CheckedJob.Mode.SETTINGS_ALONE).start(500).rescale(501);
      assertThat(job.flink().total("keyGroupsGained")).isEqualTo(5000 / 501);
      job.finish().assertExact();
    }
  }

  private static long bytesToGrow(CheckedJob job) throws Exception {
    job.keys(16_000).start(4);
    long before = RemoteStorage.bytesRead();
    job.rescale(5);
    return RemoteStorage.bytesRead() - before;
  }
}
