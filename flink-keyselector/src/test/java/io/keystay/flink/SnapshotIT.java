package io.keystay.flink;

import static io.keystay.flink.job.Backend.HEAP;
import static io.keystay.flink.job.Backend.ROCKSDB_INCREMENTAL;
import static io.keystay.flink.job.Snapshot.CANONICAL;
import static io.keystay.flink.job.Snapshot.CHECKPOINT;
import static io.keystay.flink.job.Snapshot.NATIVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.keystay.flink.job.Backend;
import io.keystay.flink.job.CheckedJob;
import io.keystay.flink.job.CheckedJob.Mode;
import io.keystay.flink.job.Metadata;
import io.keystay.flink.job.SharedCluster;
import io.keystay.flink.job.Snapshot;
import io.keystay.testkit.flink.FlinkCluster;
import java.util.stream.Stream;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** A new job starts from the snapshot of an old one: Keystay's, or stock Flink's. */
@ExtendWith(SharedCluster.class)
class SnapshotIT {
  private final FlinkCluster cluster;

  SnapshotIT(FlinkCluster cluster) {
    this.cluster = cluster;
  }

  static Stream<Arguments> backendsAndSnapshots() {
    return Stream.of(Backend.values())
        .flatMap(backend -> Stream.of(Snapshot.values()).map(kind -> arguments(backend, kind)));
  }

  /** The live rescale leaves gaps between each subtask's key groups. */
  @ParameterizedTest
  @MethodSource("backendsAndSnapshots")
  void restore_atEqualHigherAndLowerParallelism_isExact(Backend backend, Snapshot kind)
      throws Exception {
    try (var job = new CheckedJob(cluster, backend).start(2).rescale(3)) {
      job.resubmit(kind, 3).resubmit(kind, 4).resubmit(kind, 2).finish().assertExact();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "HEAP, CHECKPOINT, 1",
    "HEAP, CANONICAL, 2",
    "HEAP, NATIVE, 3",
    "ROCKSDB_FULL, CHECKPOINT, 2",
    "ROCKSDB_FULL, CANONICAL, 3",
    "ROCKSDB_FULL, NATIVE, 1",
    "ROCKSDB_INCREMENTAL, CHECKPOINT, 3",
    "ROCKSDB_INCREMENTAL, CANONICAL, 1",
    "ROCKSDB_INCREMENTAL, NATIVE, 2"
  })
  void restore_fromStockFlink_isExactAndThenStaysInPlace(
      Backend backend, Snapshot kind, int parallelism) throws Exception {
    try (var job = new CheckedJob(cluster, backend).keystay(false).start(2)) {
      job.keystay(true).resubmit(kind, parallelism).rescale(parallelism + 1);
      assertThat(job.flink().total("keyGroupsGained")).isEqualTo(128 / (parallelism + 1));
      job.finish().assertExact();
    }
  }

  @Tag("core")
  @ParameterizedTest
  @EnumSource(names = {"HEAP", "ROCKSDB_INCREMENTAL"})
  void restore_intoKeystayAndBackToStockFlink_isExact(Backend backend) throws Exception {
    try (var job = new CheckedJob(cluster, backend).keystay(false).start(3)) {
      job.mode(Mode.SETTINGS_ALONE).resubmit(CHECKPOINT, 2).rescale(3);
      job.keystay(true).resubmit(NATIVE, 3);
      job.keystay(false).resubmit(CANONICAL, 2).finish().assertExact();
    }
  }

  /** Keystay refuses file merging, so a job that used it comes in with merged files. */
  @ParameterizedTest
  @EnumSource(names = {"HEAP", "ROCKSDB_INCREMENTAL"})
  void restore_claimedStockCheckpointOfMergedFiles_isExact(Backend backend) throws Exception {
    String merging = "execution.checkpointing.file-merging.enabled=";
    try (var job = new CheckedJob(cluster, backend, merging + true).keystay(false).start(3)) {
      job.keystay(true).set(merging + false, "execution.state-recovery.claim-mode=CLAIM");
      job.resubmit(CHECKPOINT, 2).resubmit(CHECKPOINT, 2).finish().assertExact();
    }
  }

  @ParameterizedTest
  @CsvSource({"false, are in no snapshot", "true, are in two snapshots"})
  void restore_oneSubtaskMissingOrTwice_stops(boolean twice, String message) throws Exception {
    try (var job = new CheckedJob(cluster, HEAP).keys(10).start(2)) {
      String checkpoint = job.flink().checkpoint();
      CheckpointMetadata metadata = Metadata.read(checkpoint);
      for (OperatorState operator : metadata.getOperatorStates()) {
        if (operator.getState(0).getManagedKeyedState().hasState()) {
          operator.putState(
              1, twice ? operator.getState(0) : OperatorSubtaskState.builder().build());
        }
      }
      Metadata.write(checkpoint, metadata);

      job.resubmitWithoutWaiting(checkpoint, 1);
      assertThat(job.flink().awaitFailure()).contains(message);
    }
  }

  @Test
  void restore_everyOperatorWithoutUids_findsItsState() throws Exception {
    try (var job = new CheckedJob(cluster, HEAP).keys(200).withEveryOperator()) {
      job.keystay(false).start(2).keystay(true).resubmit(CANONICAL, 3);
      job.keystay(false).resubmit(CANONICAL, 2).finish().assertExact();
    }
  }

  @Test
  void restore_canonicalSavepointOnAnotherBackend_isExact() throws Exception {
    try (var job = new CheckedJob(cluster, HEAP).start(2).rescale(3)) {
      job.backend(ROCKSDB_INCREMENTAL).resubmit(CANONICAL, 3);
      job.backend(HEAP).resubmit(CANONICAL, 2).finish().assertExact();
    }
  }

  /** Any other way back must fail, and never run on with state that is cut short. */
  @Tag("core")
  @ParameterizedTest
  @CsvSource({
    "HEAP, CHECKPOINT, 2, Unexpected state handle type",
    "ROCKSDB_INCREMENTAL, CHECKPOINT, 2, Incompatible version",
    "ROCKSDB_INCREMENTAL, NATIVE, 3, Incompatible version",
    "HEAP, CANONICAL, 3, The key group must belong to the backend",
    "ROCKSDB_INCREMENTAL, CANONICAL, 3, The key group must belong to the backend"
  })
  void restore_onStockFlinkByAnotherWay_fails(
      Backend backend, Snapshot kind, int parallelism, String message) throws Exception {
    try (var job = new CheckedJob(cluster, backend).keys(400).start(2).rescale(3)) {
      job.keystay(false).resubmitWithoutWaiting(kind, parallelism);
      assertThat(job.flink().awaitFailure()).contains(message);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "true, HEAP, ROCKSDB_INCREMENTAL",
    "true, ROCKSDB_INCREMENTAL, HEAP",
    "false, HEAP, ROCKSDB_INCREMENTAL",
    "false, ROCKSDB_INCREMENTAL, HEAP"
  })
  void restore_checkpointOfAnotherBackend_isRefused(boolean keystay, Backend from, Backend to)
      throws Exception {
    try (var job = new CheckedJob(cluster, from).keystay(keystay).keys(10).start(1)) {
      job.keystay(true).backend(to).resubmitWithoutWaiting(CHECKPOINT, 1);
      assertThat(job.flink().awaitFailure())
          .contains("Another state backend wrote this snapshot", "restore a canonical savepoint");
    }
  }
}
