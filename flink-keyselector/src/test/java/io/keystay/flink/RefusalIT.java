package io.keystay.flink;

import static io.keystay.testkit.flink.FlinkCluster.with;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.keystay.flink.job.SharedCluster;
import io.keystay.testkit.flink.FlinkCluster;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.ExceptionUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** What only the cluster can see is refused there, before an operator has had a record. */
@Tag("core")
@ExtendWith(SharedCluster.class)
class RefusalIT {
  private static final AtomicLong RECORDS = new AtomicLong();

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

  @Test
  void job_thatWouldUndoTheClustersRocksDb_isRefused() throws Exception {
    try (var own = FlinkCluster.start(2, "state.backend.type=rocksdb")) {
      assertThat(refusal(own, Keystay.configure(own.jobConfig()), RefusalIT::countByKey))
          .contains("Set keystay.state.backend");
    }
  }

  @Test
  void key_thatChangesOnTheWay_stopsTheJob() throws Exception {
    var env = StreamExecutionEnvironment.getExecutionEnvironment(configured());
    Keystay.keyBy(env.fromSequence(1, 1000), n -> RECORDS.incrementAndGet(), Types.LONG)
        .filter(n -> true);
    assertThat(cluster.submit(env).awaitFailure())
        .contains("which it does not own", "key selector is deterministic");
  }

  private Configuration configured(String... settings) {
    return with(Keystay.configure(cluster.jobConfig("parallelism.default=2")), settings);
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
}
