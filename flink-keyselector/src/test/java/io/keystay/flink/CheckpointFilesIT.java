package io.keystay.flink;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.flink.job.Backend;
import io.keystay.flink.job.CheckedJob;
import io.keystay.flink.job.Disk;
import io.keystay.flink.job.Metadata;
import io.keystay.flink.job.SharedCluster;
import io.keystay.flink.job.Snapshot;
import io.keystay.testkit.Await;
import io.keystay.testkit.flink.FlinkCluster;
import io.keystay.testkit.flink.FlinkJob;
import io.keystay.testkit.flink.RemoteStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Checkpoint storage holds the files of the retained checkpoints: no more, and no fewer. */
@ExtendWith(SharedCluster.class)
class CheckpointFilesIT {
  private final FlinkCluster cluster;
  @TempDir Path storage;

  CheckpointFilesIT(FlinkCluster cluster) {
    this.cluster = cluster;
  }

  @ParameterizedTest
  @EnumSource
  void checkpoints_acrossRescalesAndCrashes_neitherLeakNorLoseFiles(Backend backend)
      throws Exception {
    try (var own = FlinkCluster.start(4, "execution.checkpointing.num-retained=2");
        var job = job(own, backend).start(2)) {
      String before = job.flink().checkpoint();
      FlinkJob flink = job.flink();
      List<Callable<?>> changes =
          List.of(
              () -> flink.requestParallelism(4, 4),
              () -> flink.requestParallelism(1, 1),
              () -> flink.requestParallelism(3, 3),
              job::orderCrash);
      for (Callable<?> change : changes) {
        job.feed().flink().awaitRestartAfter(change);
        String after = job.feed().flink().checkpoint();
        awaitOnlyTheFilesOf(job, before, after);
        before = after;
      }
      job.finish().assertExact();
      Await.until("all files to go", () -> stored().isEmpty());
      assertThat(Disk.filesUnder(own.directory()))
          .noneMatch(file -> file.toString().contains("keystay-restore-"));
    }
  }

  @Tag("core")
  @Test
  void checkpoint_claimedByANewJob_isReusedAndThenDeleted() throws Exception {
    try (var job = job(cluster, Backend.ROCKSDB_INCREMENTAL).set(retention("RETAIN")).start(2)) {
      job.set("execution.state-recovery.claim-mode=CLAIM", retention("DELETE"));
      job.resubmit(Snapshot.CHECKPOINT, 2);
      Set<Path> claimed = stored();
      awaitOnlyTheFilesOf(job, job.flink().checkpoint());
      assertThat(stored()).containsAnyElementsOf(claimed);
      job.rescale(3).finish().assertExact();
    }
    Await.until("all files to go", () -> stored().isEmpty());
  }

  /** The new job's checkpoint would otherwise name the savepoint's files by relative paths. */
  @Tag("core")
  @ParameterizedTest
  @ValueSource(ints = {2, 1})
  void nativeSavepoint_claimedByANewJob_isDeletedAndItsSuccessorRestores(int parallelism)
      throws Exception {
    try (var job = job(cluster, Backend.ROCKSDB_INCREMENTAL).set(retention("RETAIN")).start(2)) {
      String savepoint = job.flink().savepoint(SavepointFormatType.NATIVE);
      job.set("execution.state-recovery.claim-mode=CLAIM").resubmit(savepoint, parallelism);
      String successor = job.flink().checkpoint();
      Path folder = Metadata.fileOf(savepoint).getParent();
      job.flink().await("the savepoint to go", () -> Disk.filesUnder(folder).findAny().isEmpty());

      job.resubmit(successor, parallelism).finish().assertExact();
    }
  }

  @Test
  void nativeSavepoint_notClaimed_isLeftWhole() throws Exception {
    try (var job = job(cluster, Backend.ROCKSDB_INCREMENTAL).start(2)) {
      String savepoint = job.flink().savepoint(SavepointFormatType.NATIVE);
      Path folder = Metadata.fileOf(savepoint).getParent();
      List<Path> files = Disk.filesUnder(folder).toList();
      job.resubmit(savepoint, 1).rescale(2).finish().assertExact();

      Await.until("all checkpoints to go", () -> stored().isEmpty());
      assertThat(Disk.filesUnder(folder)).containsExactlyInAnyOrderElementsOf(files);
    }
  }

  @Test
  void checkpoint_notClaimed_mayBeDeletedAfterTheFirstOfTheNewJob() throws Exception {
    try (var job = job(cluster, Backend.ROCKSDB_INCREMENTAL).set(retention("RETAIN")).start(2)) {
      job.resubmit(Snapshot.CHECKPOINT, 2);
      Set<Path> old = stored();
      job.checkpoint();
      for (Path file : old) {
        Files.delete(file);
      }
      job.rescale(3).finish().assertExact();
    }
  }

  private CheckedJob job(FlinkCluster on, Backend backend) throws IOException {
    return new CheckedJob(on, backend)
        .withRestarts()
        .withSmallTables()
        .set("execution.checkpointing.dir=" + RemoteStorage.uriOf(storage), retention("DELETE"));
  }

  private static String retention(String action) {
    return "execution.checkpointing.externalized-checkpoint-retention=%s_ON_CANCELLATION"
        .formatted(action);
  }

  private void awaitOnlyTheFilesOf(CheckedJob job, String... checkpoints) throws IOException {
    Set<Path> needed = new HashSet<>();
    for (String checkpoint : checkpoints) {
      needed.addAll(filesOf(checkpoint));
    }
    assertThat(needed).hasSizeGreaterThan(checkpoints.length);
    job.flink().await("older files to go", () -> needed.containsAll(stored()));
    assertThat(stored()).isEqualTo(needed);
  }

  private Set<Path> stored() {
    return Disk.filesUnder(storage).collect(toSet());
  }

  private static Set<Path> filesOf(String checkpoint) throws IOException {
    Stream<Path> files =
        Metadata.read(checkpoint).getOperatorStates().stream()
            .flatMap(operator -> operator.getStates().stream())
            .flatMap(subtask -> subtask.getManagedKeyedState().stream())
            .map(IncrementalRemoteKeyedStateHandle.class::cast)
            .flatMap(IncrementalRemoteKeyedStateHandle::streamSubHandles)
            .filter(FileStateHandle.class::isInstance)
            .map(file -> Path.of(((FileStateHandle) file).getFilePath().getPath()));
    return Stream.concat(files, Stream.of(Metadata.fileOf(checkpoint))).collect(toSet());
  }
}
