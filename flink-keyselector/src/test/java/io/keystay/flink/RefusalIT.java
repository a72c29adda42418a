package io.keystay.flink;

import static io.keystay.flink.job.Backend.HEAP;
import static io.keystay.flink.job.Backend.ROCKSDB_INCREMENTAL;
import static io.keystay.testkit.flink.FlinkCluster.with;
import static org.apache.flink.streaming.api.datastream.DataStreamUtils.reinterpretAsKeyedStream;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.keystay.flink.job.CheckedJob;
import io.keystay.flink.job.SharedCluster;
import io.keystay.flink.job.Snapshot;
import io.keystay.testkit.flink.FlinkCluster;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.asyncprocessing.operators.AsyncStreamFlatMap;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.co.CoMapFunction;
import org.apache.flink.streaming.api.operators.StreamFilter;
import org.apache.flink.util.ExceptionUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What only the cluster can see is refused there, before an operator has had a record. */
@Tag("both-versions")
@ExtendWith(SharedCluster.class)
class RefusalIT {
  private static final AtomicLong RECORDS = new AtomicLong();
  private static final String HEAP_TIMERS = "state.backend.rocksdb.timer-service.factory=HEAP";

  private final FlinkCluster cluster;

  RefusalIT(FlinkCluster cluster) {
    this.cluster = cluster;
  }

  @BeforeEach
  void forgetRecords() {
    RECORDS.set(0);
  }

  @Test
  void job_withoutKeystaysBackend_isRefused() {
    assertThat(refusal(cluster, cluster.jobConfig(), RefusalIT::countByKey))
        .contains("Call Keystay.configure(config)");
  }

  @Test
  void job_thatFlinkTurnsIntoABatch_isRefused() {
    Configuration config = configured("execution.runtime-mode=AUTOMATIC");
    config.removeKey("execution.checkpointing.interval");
    assertThat(refusal(cluster, config, RefusalIT::countByKey)).contains("in streaming mode");
  }

  @ParameterizedTest
  @CsvSource({
    "state.changelog.enabled=true, Set state.changelog.enabled to false",
    "execution.checkpointing.file-merging.enabled=true, file-merging.enabled to false",
    HEAP_TIMERS + ", timer-service.factory to ROCKSDB"
  })
  void job_onAClusterWithAnUnsupportedSetting_isRefused(String setting, String wayOut)
      throws Exception {
    try (var own = FlinkCluster.start(2, setting)) {
      Configuration config = Keystay.configure(own.jobConfig("state.backend.type=rocksdb"));
      assertThat(refusal(own, config, RefusalIT::countByKey)).contains(wayOut);
    }
  }

  @Test
  void job_thatWouldUndoTheClustersRocksDb_isRefused() throws Exception {
    try (var own = FlinkCluster.start(2, "state.backend.type=rocksdb")) {
      assertThat(refusal(own, Keystay.configure(own.jobConfig()), RefusalIT::countByKey))
          .contains("Set keystay.state.backend");
    }
  }

  @Test
  void operator_withKeystayAndStockInputs_isRefused() {
    assertThat(refusal(numbers -> keyed(numbers).connect(numbers.keyBy(n -> n)).map(new Both())))
        .contains("Use Keystay.keyBy on all of them, or on none");
  }

  @Test
  void operator_withRawKeyedState_isRefused() {
    assertThat(refusal(numbers -> keyed(numbers).transform("raw", Types.LONG, new RawState())))
        .contains("raw keyed state. Give this operator a plain keyBy");
  }

  @Test
  void operator_withAsyncState_isRefused() {
    assertThat(refusal(numbers -> keyed(numbers).transform("async", Types.LONG, asyncCount())))
        .contains("does not support async state");
  }

  @Test
  void operator_withAsyncStateBehindAPlainKeyBy_runs() throws Exception {
    var env = StreamExecutionEnvironment.getExecutionEnvironment(configured());
    keyed(env.fromSequence(1, 100))
        .filter(n -> true)
        .keyBy(n -> n)
        .transform("async", Types.LONG, asyncCount());
    cluster.submit(env).awaitEnd();
    assertThat(RECORDS).hasValue(100);
  }

  @Test
  @SuppressWarnings("deprecation")
  void operator_withQueryableState_isRefused() {
    assertThat(refusal(numbers -> keyed(numbers).asQueryableState("numbers")))
        .contains("queryable state. Give this operator a plain keyBy");
  }

  @Test
  void operator_onAReinterpretedStream_isRefused() {
    Consumer<DataStream<Long>> job =
        numbers ->
            reinterpretAsKeyedStream(keyed(numbers).filter(n -> true), n -> n, Types.LONG)
                .filter(RefusalIT::count);
    assertThat(refusal(job)).contains("Use Keystay.keyBy again");
  }

  @Test
  void key_thatChangesOnTheWay_stopsTheJob() throws Exception {
    var env = StreamExecutionEnvironment.getExecutionEnvironment(configured());
    Keystay.keyBy(env.fromSequence(1, 1000), n -> RECORDS.incrementAndGet(), Types.LONG)
        .filter(n -> true);
    assertThat(cluster.submit(env).awaitFailure())
        .contains("which it does not own", "key selector is deterministic");
  }

  @Test
  void restore_stockCheckpointWithHeapTimers_isRefusedButItsSavepointWorks() throws Exception {
    for (Snapshot kind : new Snapshot[] {Snapshot.CHECKPOINT, Snapshot.CANONICAL}) {
      try (var job = new CheckedJob(cluster, ROCKSDB_INCREMENTAL, HEAP_TIMERS).keystay(false)) {
        job.keys(20).start(1).set("state.backend.rocksdb.timer-service.factory=ROCKSDB");
        job.keystay(true).resubmitWithoutWaiting(kind, 2);
        if (kind == Snapshot.CHECKPOINT) {
          assertThat(job.flink().awaitFailure()).contains("heap timers", "a canonical savepoint");
        } else {
          job.feed().finish().assertExact();
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void restore_stockCheckpointWithRecordsInFlight_isRefused(int parallelism) throws Exception {
    try (var job =
        new CheckedJob(cluster, HEAP)
            .withBacklog(CheckedJob.Backlog.UNDER_TEST)
            .keys(600)
            .keystay(false)
            .start(2)) {
      job.keystay(true).resubmitWithoutWaiting(Snapshot.CHECKPOINT, parallelism);
      assertThat(job.flink().awaitFailure())
          .contains("in-flight", "an aligned checkpoint or a savepoint");
    }
  }

  private Configuration configured(String... settings) {
    return with(Keystay.configure(cluster.jobConfig("parallelism.default=2")), settings);
  }

  private String refusal(Consumer<DataStream<Long>> job) {
    return refusal(cluster, configured(), job);
  }

  private static String refusal(
      FlinkCluster cluster, Configuration config, Consumer<DataStream<Long>> job) {
    var env = StreamExecutionEnvironment.getExecutionEnvironment(config).setParallelism(2);
    job.accept(env.fromSequence(1, 100));
    Throwable failure = catchThrowable(() -> cluster.submit(env).awaitEnd());
    assertThat(RECORDS).hasValue(0);
    return ExceptionUtils.stringifyException(failure);
  }

  private static KeyedStream<Long, Long> keyed(DataStream<Long> numbers) {
    return Keystay.keyBy(numbers, n -> n);
  }

  private static void countByKey(DataStream<Long> numbers) {
    keyed(numbers).filter(RefusalIT::count);
  }

  private static boolean count(long unused) {
    return RECORDS.incrementAndGet() > 0;
  }

  private static AsyncStreamFlatMap<Long, Long> asyncCount() {
    return new AsyncStreamFlatMap<>((number, out) -> count(number));
  }

  private static final class Both implements CoMapFunction<Long, Long, Boolean> {
    private static final long serialVersionUID = 1L;

    @Override
    public Boolean map1(Long number) {
      return count(number);
    }

    @Override
    public Boolean map2(Long number) {
      return count(number);
    }
  }

  private static final class RawState extends StreamFilter<Long> {
    private static final long serialVersionUID = 1L;

    RawState() {
      super(RefusalIT::count);
    }

    @Override
    protected boolean isUsingCustomRawKeyedState() {
      return true;
    }
  }
}
