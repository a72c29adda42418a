package io.keystay.flink;

import static io.keystay.flink.job.Backend.HEAP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.keystay.flink.job.Backend;
import io.keystay.flink.job.CheckedJob;
import io.keystay.flink.job.SharedCluster;
import io.keystay.flink.job.Snapshot;
import io.keystay.testkit.flink.FlinkCluster;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Any snapshot becomes a savepoint that stands alone, and that stock Flink restores. */
@ExtendWith(SharedCluster.class)
class ExportSavepointIT {
  private final FlinkCluster cluster;
  @TempDir Path directory;

  ExportSavepointIT(FlinkCluster cluster) {
    this.cluster = cluster;
  }

  @Tag("core")
  @ParameterizedTest
  @CsvSource({"HEAP, CHECKPOINT", "ROCKSDB_INCREMENTAL, CHECKPOINT", "HEAP, CANONICAL"})
  void export_restoresAtEqualAndOtherParallelism(Backend backend, Snapshot kind) throws Exception {
    String storage = "execution.checkpointing.dir=" + directory.resolve("checkpoints").toUri();
    try (var job = new CheckedJob(cluster, backend, storage).keys(400).start(2).rescale(3)) {
      String snapshot = kind.take(job.flink());
      job.close();
      ExportSavepoint.main(new String[] {snapshot, directory.resolve("exported").toString()});
      FileUtils.deleteDirectory(directory.resolve("checkpoints").toFile());
      Path moved = Files.move(directory.resolve("exported"), directory.resolve("moved"));

      job.keystay(false).restore(moved.toString(), 4, 3).feed();
      job.resubmit(moved.toString(), 2).finish().assertExact();
    }
  }

  @Test
  void export_everyKindOfOperator_isExact() throws Exception {
    try (var job = new CheckedJob(cluster, HEAP).keys(100).withEveryOperator()) {
      String checkpoint = job.start(2).rescale(3).flink().checkpoint();
      String exported = directory.resolve("exported").toString();
      ExportSavepoint.main(new String[] {checkpoint, exported});
      job.keystay(false).resubmit(exported, 3).finish().assertExact();
    }
  }

  @Test
  void export_toAFolderThatExists_isRefusedAndLeavesIt() throws Exception {
    Path kept = Files.createFile(directory.resolve("kept"));
    try (var job = new CheckedJob(cluster, HEAP).keys(10).start(1)) {
      String[] arguments = {job.flink().checkpoint(), directory.toString()};
      assertThatIOException()
          .isThrownBy(() -> ExportSavepoint.main(arguments))
          .withMessageContaining("Name a new folder");
    }
    assertThat(kept).exists();
  }
}
