package io.keystay.benchmarks.flink;

import io.keystay.flink.Keystay;
import io.keystay.testkit.flink.FlinkCluster;
import java.io.IOException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFilterFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** Watches an endless job count by key. It does so little that any cost of routing shows. */
@State(Scope.Benchmark)
public class ThroughputBenchmark {
  static final int KEYS = 10_000;
  private static final int BATCH = 5_000;
  private static final Semaphore BATCHES = new Semaphore(0);

  @Param("hashmap")
  String backend;

  @Param("true")
  boolean keystay;

  private FlinkCluster cluster;

  @Setup
  public void start() throws Exception {
    cluster =
        FlinkCluster.start(
            1,
            "taskmanager.numberOfTaskSlots=2",
            "taskmanager.memory.segment-size=32k",
            "taskmanager.memory.managed.size=256m");
    var config = cluster.jobConfig("parallelism.default=2", "state.backend.type=" + backend);
    var env =
        StreamExecutionEnvironment.getExecutionEnvironment(
            keystay ? Keystay.configure(config) : config);
    DataStream<Long> numbers = env.fromSequence(0, Long.MAX_VALUE / 2);
    KeySelector<Long, Long> key = number -> number % KEYS;
    (keystay ? Keystay.keyBy(numbers, key, Types.LONG) : numbers.keyBy(key, Types.LONG))
        .filter(new Count());
    cluster.submit(env).awaitRunning();
  }

  @Setup(Level.Iteration)
  public void forgetEarlierBatches() {
    BATCHES.drainPermits();
  }

  @Benchmark
  @OperationsPerInvocation(BATCH)
  public void record() throws InterruptedException, TimeoutException {
    if (!BATCHES.tryAcquire(1, TimeUnit.MINUTES)) {
      throw new TimeoutException("The job has stopped");
    }
  }

  @TearDown
  public void stop() throws Exception {
    cluster.close();
  }

  @SuppressWarnings("NullAway.Init") // Set in open.
  private static final class Count extends RichFilterFunction<Long> {
    private static final long serialVersionUID = 1L;

    private transient ValueState<Long> count;
    private transient int inBatch;

    @Override
    public void open(OpenContext unused) {
      count = getRuntimeContext().getState(new ValueStateDescriptor<>("count", Types.LONG));
    }

    @Override
    public boolean filter(Long number) throws IOException {
      Long before = count.value();
      count.update(before == null ? 1 : before + 1);
      if (++inBatch == BATCH) {
        inBatch = 0;
        BATCHES.release();
      }
      return false;
    }
  }
}
