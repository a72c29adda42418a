package io.keystay.flink;

import static io.keystay.flink.job.Backend.HEAP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.keystay.flink.job.Backend;
import io.keystay.flink.job.CheckedJob;
import io.keystay.flink.job.CheckedJob.Mode;
import io.keystay.flink.job.Metadata;
import io.keystay.flink.job.SharedCluster;
import io.keystay.flink.job.Snapshot;
import io.keystay.testkit.flink.FlinkCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReference;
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
    try (var job = withGaps(backend, from)) {
      assertExactAfter(job, () -> job.flink().requestParallelism(to, to));
    }
  }

  /** From 2 to 3, which the receivers have too, Flink hands round only a part of the records. */
  @Tag("core")
  @ParameterizedTest
  @ValueSource(ints = {3, 1})
  void rescale_ofTheSendersAlone_isExact(int senders) throws Exception {
    try (var job = newJob(HEAP).withRelay("relay", 2).start(3)) {
      // The relay keeps no order, so an aligned barrier must part the first round from the next.
      Snapshot.CANONICAL.take(job.flink());
      assertExactAfter(job, () -> job.flink().requestParallelism("relay", senders));
    }
  }

  @Test
  void crash_isExact() throws Exception {
    try (var job = newJob(HEAP).withRestarts().start(4).rescale(3)) {
      assertExactAfter(job, job::orderCrash);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void restore_checkpointOfStockFlink_isExact(int parallelism) throws Exception {
    try (var job = newJob(HEAP).keystay(false).start(2)) {
      String checkpoint = congestedCheckpoint(job);
      job.keystay(true).resubmit(checkpoint, parallelism).finish().assertExact();
    }
  }

  @Test
  void plainKeyBy_keepsItsUnalignedCheckpoints() throws Exception {
    try (var job = newJob(HEAP).mode(Mode.SETTINGS_ALONE).start(2)) {
      congestedCheckpoint(job);
      job.flink().rescale(3);
      assertThat(job.flink().texts("stockReason")).singleElement().asString().contains("unaligned");
      job.finish().assertExact();
    }
  }

  @Test
  void restore_behindWhatIsNowAPlainKeyBy_isRefused() throws Exception {
    try (var job = withGaps(HEAP, 3)) {
      String checkpoint = congestedCheckpoint(job);
      job.mode(Mode.SETTINGS_ALONE).resubmitWithoutWaiting(checkpoint, 2);
      assertThat(job.flink().awaitFailure()).contains("make the change with a savepoint");
    }
  }

  @Test
  void export_isRefusedAndWritesNothing() throws Exception {
    try (var job = newJob(HEAP).start(2)) {
      Path folder = cluster.directory().resolve("never");
      String[] arguments = {congestedCheckpoint(job), folder.toString()};
      assertThatIOException()
          .isThrownBy(() -> ExportSavepoint.main(arguments))
          .withMessageContaining("records in flight");
      assertThat(folder).doesNotExist();
    }
  }

  /** A round has more records than the buffers hold. */
  private CheckedJob newJob(Backend backend) throws IOException {
    return new CheckedJob(cluster, backend).withoutPayload().keys(12_000).withBacklog().hurry();
  }

  /** A first rescale leaves each subtask with key groups that are not Flink's range. */
  private CheckedJob withGaps(Backend backend, int parallelism) throws Exception {
    return newJob(backend).start(4).rescale(parallelism);
  }

  /** Returns a checkpoint with records in the buffers of senders and of receivers. */
  private static String congestedCheckpoint(CheckedJob job) throws Exception {
    job.dawdle().allowRound();
    var latest = new AtomicReference<String>();
    job.flink()
        .await(
            "records in flight",
            () -> {
              latest.set(job.flink().checkpoint());
              return job.lastCheckpoint().getPersistedData() > 100_000
                  && Metadata.read(latest.get()).getOperatorStates().stream()
                      .flatMap(operator -> operator.getStates().stream())
                      .anyMatch(state -> state.getResultSubpartitionState().hasState());
            });
    job.hurry();
    return latest.get();
  }

  private static void assertExactAfter(CheckedJob job, Callable<?> restart) throws Exception {
    congestedCheckpoint(job);
    job.flink().awaitRestartAfter(restart);
    assertThat(job.flink().total("keyGroupsKept")).isPositive();
    job.finish().assertExact();
  }
}
