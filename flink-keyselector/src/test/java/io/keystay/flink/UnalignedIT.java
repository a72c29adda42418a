package io.keystay.flink;

import static io.keystay.flink.job.Backend.HEAP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.keystay.flink.job.Backend;
import io.keystay.flink.job.CheckedJob;
import io.keystay.flink.job.CheckedJob.Mode;
import io.keystay.flink.job.SharedCluster;
import io.keystay.testkit.flink.FlinkCluster;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Records that a checkpoint saved in flight reach the new owner of their key, in order and once.
 */
@ExtendWith(SharedCluster.class)
class UnalignedIT {
  private final FlinkCluster cluster;

  UnalignedIT(FlinkCluster cluster) {
    this.cluster = cluster;
  }

  @Tag("core")
  @ParameterizedTest
  @CsvSource({"HEAP, 2, 3", "ROCKSDB_INCREMENTAL, 3, 2"})
  void rescale_ofTheReceivers_isExact(Backend backend, int from, int to) throws Exception {
    try (var job = withGapsAndBacklog(backend, from)) {
      job.rescale(to);
      assertRestoredRecordsInFlight(job);
    }
  }

  /** From 2 to 3, which the receivers have too, Flink hands round only a part of the records. */
  @Tag("core")
  @ParameterizedTest
  @ValueSource(ints = {3, 1})
  void rescale_ofTheSendersAlone_isExact(int senders) throws Exception {
    try (var job = slowJob(HEAP).withRelay("relay", 2).start(3)) {
      job.step(() -> job.flink().requestParallelism("relay", senders));
      assertRestoredRecordsInFlight(job);
    }
  }

  @Test
  void crash_isExact() throws Exception {
    try (var job = withGapsAndBacklog(HEAP, 3)) {
      assertRestoredRecordsInFlight(job.crash());
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void restore_checkpointOfStockFlink_isExact(int parallelism) throws Exception {
    try (var job = slowJob(HEAP).keystay(false).start(2)) {
      String checkpoint = job.flink().checkpoint();
      assertThat(job.lastCheckpoint().getPersistedData()).isPositive();
      job.hurry().keystay(true).resubmit(checkpoint, parallelism).finish().assertExact();
    }
  }

  @Test
  void plainKeyBy_keepsItsUnalignedCheckpoints() throws Exception {
    try (var job = slowJob(HEAP).mode(Mode.SETTINGS_ALONE).start(2).rescale(3)) {
      assertThat(job.flink().texts("stockReason")).singleElement().asString().contains("unaligned");
      assertThat(job.lastCheckpoint().getPersistedData()).isPositive();
      job.finish().assertExact();
    }
  }

  @Test
  void restore_behindWhatIsNowAPlainKeyBy_isRefused() throws Exception {
    try (var job = withGapsAndBacklog(HEAP, 3)) {
      String checkpoint = job.flink().checkpoint();
      job.hurry().mode(Mode.SETTINGS_ALONE).resubmitWithoutWaiting(checkpoint, 2);
      assertThat(job.flink().awaitFailure()).contains("make the change with a savepoint");
    }
  }

  @Test
  void export_isRefusedAndWritesNothing() throws Exception {
    try (var job = slowJob(HEAP).start(2)) {
      Path folder = cluster.directory().resolve("never");
      String[] arguments = {job.flink().checkpoint(), folder.toString()};
      assertThatIOException()
          .isThrownBy(() -> ExportSavepoint.main(arguments))
          .withMessageContaining("records in flight");
      assertThat(folder).doesNotExist();
    }
  }

  private CheckedJob slowJob(Backend backend) throws IOException {
    return new CheckedJob(cluster, backend)
        .withoutPayload()
        .withRestarts()
        .keys(2400)
        .withBacklog();
  }

  /** A first rescale leaves each subtask with key groups that are not Flink's range. */
  private CheckedJob withGapsAndBacklog(Backend backend, int parallelism) throws Exception {
    CheckedJob job = slowJob(backend).start(4).rescale(parallelism);
    job.flink().checkpoint();
    return job.dawdle().feed();
  }

  private static void assertRestoredRecordsInFlight(CheckedJob job) throws Exception {
    assertThat(job.lastCheckpoint().getPersistedData()).isPositive();
    assertThat(job.flink().total("keyGroupsKept")).isPositive();
    long restores = job.restores();
    job.finish().assertExact();
    assertThat(restores).isBetween(1L, 2L);
  }
}
