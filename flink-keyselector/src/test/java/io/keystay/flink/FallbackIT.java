package io.keystay.flink;

import static io.keystay.flink.job.Backend.HEAP;
import static io.keystay.flink.job.Backend.ROCKSDB_INCREMENTAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.keystay.flink.job.Backend;
import io.keystay.flink.job.CheckedJob;
import io.keystay.flink.job.CheckedJob.Mode;
import io.keystay.flink.job.RunningFlink;
import io.keystay.flink.job.SharedCluster;
import io.keystay.flink.job.Snapshot;
import io.keystay.testkit.flink.FlinkCluster;
import io.keystay.testkit.flink.FlinkJob;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.StreamFilter;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What Keystay cannot serve runs as in stock Flink, and says why. */
@ExtendWith(SharedCluster.class)
class FallbackIT {
  private static final String HEAP_TIMERS = "state.backend.rocksdb.timer-service.factory=HEAP";
  private static final AtomicLong RECORDS = new AtomicLong();

  private final FlinkCluster cluster;

  FallbackIT(FlinkCluster cluster) {
    this.cluster = cluster;
  }

  @ParameterizedTest
  @CsvSource({
    "HEAP, keystay.keyed.edges=explicit, is explicit",
    "HEAP, execution.checkpointing.file-merging.enabled=true, file-merging.enabled to false",
    "ROCKSDB_INCREMENTAL, " + HEAP_TIMERS + ", timer-service.factory to ROCKSDB"
  })
  void job_withAnUnsupportedSetting_isExact(Backend backend, String setting, String reason)
      throws Exception {
    try (var job = plainJob(backend).set(setting).start(2).rescale(3)) {
      assertRunsAsStock(job.flink(), reason);
      job.finish().assertExact();
    }
  }

  @Tag("core")
  @ParameterizedTest
  @EnumSource(names = {"SETTINGS_ALONE", "KEYSTAY_KEY_BY"})
  void stream_reinterpretedFurtherDown_isExact(Mode mode) throws Exception {
    try (var job = plainJob(HEAP).mode(mode).reinterpreting().start(2).rescale(3).rescale(2)) {
      assertRunsAsStock(job.flink(), "further down calls reinterpretAsKeyedStream");
      job.finish().assertExact();
    }
  }

  /** At equal parallelism the subtasks must hand their key groups to each other. */
  @ParameterizedTest
  @CsvSource({
    "HEAP, CHECKPOINT, 3",
    "HEAP, CANONICAL, 3",
    "HEAP, CHECKPOINT, 2",
    "ROCKSDB_INCREMENTAL, CHECKPOINT, 3",
    "ROCKSDB_INCREMENTAL, NATIVE, 4"
  })
  void job_thatWasTakenOver_returnsToFlinksRanges(Backend backend, Snapshot kind, int parallelism)
      throws Exception {
    try (var job = plainJob(backend).start(2).rescale(3)) {
      job.set("keystay.keyed.edges=explicit").resubmit(kind, parallelism).flink().awaitRunning();
      assertRunsAsStock(job.flink(), "is explicit");
      job.keystay(false).resubmit(Snapshot.CHECKPOINT, parallelism).finish().assertExact();
    }
  }

  @Test
  void restore_stockCheckpointWithHeapTimers_isTakenOverFromTheNext() throws Exception {
    try (var job = plainJob(ROCKSDB_INCREMENTAL).set(HEAP_TIMERS).keystay(false).start(2)) {
      job.set("state.backend.rocksdb.timer-service.factory=ROCKSDB").mode(Mode.SETTINGS_ALONE);
      job.resubmit(Snapshot.CHECKPOINT, 2).flink().awaitRunning();
      assertRunsAsStock(job.flink(), "heap timers");
      assertThat(job.rescale(3).rescale(4).flink().total("keyGroupsGained")).isEqualTo(128 / 4);
      job.finish().assertExact();
    }
  }

  @Test
  void operator_withRawKeyedState_runs() throws Exception {
    assertCounts("raw keyed state", keyed -> keyed.transform("raw", Types.LONG, new RawState()));
  }

  @Test
  void operator_withAsyncState_runs() throws Exception {
    assumeTrue(RunningFlink.isAtLeast("2.0"));
    assertCounts(
        "async state",
        keyed -> keyed.enableAsyncState().flatMap((number, out) -> count(number), Types.LONG));
  }

  @Test
  void operator_reinterpretedInItsChain_runs() throws Exception {
    assertCounts(
        "reinterpreted as keyed",
        keyed ->
            DataStreamUtils.reinterpretAsKeyedStream(keyed.filter(n -> true), n -> n, Types.LONG)
                .filter(FallbackIT::count));
  }

  private void assertCounts(String reason, Consumer<KeyedStream<Long, Long>> operator)
      throws Exception {
    RECORDS.set(0);
    Configuration config = Keystay.configure(cluster.jobConfig("parallelism.default=2"));
    var env = StreamExecutionEnvironment.getExecutionEnvironment(config);
    operator.accept(Keystay.keyBy(env.fromSequence(0, Long.MAX_VALUE / 2), n -> n));
    try (FlinkJob job = cluster.submit(env)) {
      job.awaitRunning();
      job.await("records", () -> RECORDS.get() > 1000);
      assertRunsAsStock(job, reason);
    }
  }

  private CheckedJob plainJob(Backend backend) throws IOException {
    return new CheckedJob(cluster, backend).keys(400).mode(Mode.SETTINGS_ALONE);
  }

  private static void assertRunsAsStock(FlinkJob job, String reason) {
    assertThat(job.texts("keystay.stockReason")).singleElement().asString().contains(reason);
    assertThat(job.metrics("keyGroupsKept")).isEmpty();
  }

  private static boolean count(long unused) {
    return RECORDS.incrementAndGet() > 0;
  }

  private static final class RawState extends StreamFilter<Long> {
    private static final long serialVersionUID = 1L;

    RawState() {
      super(FallbackIT::count);
    }

    @Override
    protected boolean isUsingCustomRawKeyedState() {
      return true;
    }
  }
}
