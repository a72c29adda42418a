package io.keystay.flink.twophase;

import static io.keystay.flink.twophase.Results.last;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.flink.Keystay;
import io.keystay.flink.twophase.Orders.Labelled;
import io.keystay.flink.twophase.Orders.Order;
import io.keystay.flink.twophase.Orders.Revenue;
import io.keystay.testkit.flink.FlinkCluster;
import io.keystay.testkit.flink.FlinkJob;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.AggregatingState;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Results across checkpoints, crashes, rescales and savepoints. */
@Tag("core")
class TwoPhaseRecoveryIT {
  private static final int DISORDER = 300;
  private static final TumblingEventTimeWindows SECONDS = TumblingEventTimeWindows.of(ofSeconds(1));
  private static final AtomicBoolean CRASH = new AtomicBoolean();

  private static FlinkCluster cluster;
  private static volatile boolean slow;

  private final Feed feed = new Feed();
  private final Results<Tuple2<String, Long>> running = new Results<>();
  private final Results<Tuple2<String, Long>> windowed = new Results<>();
  private final List<Order> orders = Orders.zipf(60_000, DISORDER);
  private int sent;

  @BeforeAll
  static void startCluster() throws Exception {
    cluster = FlinkCluster.start(1, "taskmanager.numberOfTaskSlots=5");
  }

  @AfterAll
  static void stopCluster() throws Exception {
    cluster.close();
  }

  @ParameterizedTest
  @CsvSource({"hashmap, false, false", "hashmap, false, true", "rocksdb, true, true"})
  void aggregate_rescaledAndCrashed_exact(String backend, boolean keystay, boolean unaligned)
      throws Exception {
    try (FlinkJob job = submit(config(backend, keystay, unaligned))) {
      for (int parallelism : new int[] {5, 2}) {
        checkpointMidStream(job, unaligned);
        job.rescale(parallelism);
      }
      checkpointMidStream(job, unaligned);
      crash(job);
      assertThat(job.total("keystay.keyGroupsKept") > 0).isEqualTo(keystay);
      assertExactAtTheEnd(job);
    }
  }

  @Tag("soak")
  @ParameterizedTest
  @CsvSource({
    "hashmap, false, false",
    "hashmap, true, true",
    "rocksdb, false, true",
    "rocksdb, true, false"
  })
  void aggregate_randomFaultsUnderFrequentCheckpoints_exact(
      String backend, boolean keystay, boolean unaligned) throws Exception {
    var random = new Random(backend.hashCode());
    Configuration config = config(backend, keystay, unaligned);
    try (FlinkJob job = submit(FlinkCluster.with(config, FlinkCluster.checkpointEvery("20ms")))) {
      int parallelism = 3;
      for (int fault = 0; fault < 25; fault++) {
        send(random.nextInt(2_000));
        LockSupport.parkNanos(random.nextInt(100_000_000));
        if (random.nextBoolean()) {
          crash(job);
        } else {
          parallelism = (parallelism + random.nextInt(4)) % 5 + 1;
          job.rescale(parallelism);
        }
      }
      assertExactAtTheEnd(job);
    }
  }

  @Test
  void aggregate_savepointFromPlainKeyByAndBack_exact() throws Exception {
    SavepointRestoreSettings restore = SavepointRestoreSettings.none();
    for (boolean twoPhase : new boolean[] {false, true}) {
      try (FlinkJob job = cluster.submit(jobFrom(twoPhase, restore))) {
        send(1_500);
        job.await("the orders to be read", feed::isRead);
        restore = SavepointRestoreSettings.forPath(job.savepoint(SavepointFormatType.CANONICAL));
      }
    }
    send(1_500);

    assertExactAtTheEnd(cluster.submit(jobFrom(false, restore)));
  }

  private static Configuration config(String backend, boolean keystay, boolean unaligned) {
    Configuration config =
        cluster.jobConfig(
            "state.backend.type=" + backend,
            "execution.checkpointing.incremental=true",
            "execution.checkpointing.unaligned.enabled=" + unaligned,
            "restart-strategy.type=fixed-delay",
            "restart-strategy.fixed-delay.attempts=30",
            "restart-strategy.fixed-delay.delay=0s");
    return keystay ? Keystay.configure(config) : config;
  }

  /** Nothing but barriers and watermarks moves the parts, so a checkpoint always finds some. */
  private FlinkJob submit(Configuration config) throws Exception {
    var env = StreamExecutionEnvironment.getExecutionEnvironment(config).setParallelism(3);
    var byCustomer = TwoPhase.keyBy(feed.in(env), Order::customerId).maxDelay(Duration.ofDays(1));
    running.listenTo(byCustomer.aggregate(new Faulty()));
    windowed.listenTo(byCustomer.window(SECONDS).aggregate(new Faulty(), new Labelled()));
    return cluster.submit(env);
  }

  private StreamGraph jobFrom(boolean twoPhase, SavepointRestoreSettings restore) {
    var env = StreamExecutionEnvironment.getExecutionEnvironment(cluster.jobConfig());
    DataStream<Order> input = feed.in(env.setParallelism(twoPhase ? 3 : 2));
    if (twoPhase) {
      var byCustomer = TwoPhase.keyBy(input, Order::customerId);
      running.listenTo(byCustomer.aggregate(new Revenue()).uid("running"));
      windowed.listenTo(
          byCustomer.window(SECONDS).aggregate(new Revenue(), new Labelled()).uid("windowed"));
    } else {
      var byCustomer = input.keyBy(Order::customerId);
      running.listenTo(byCustomer.process(new RunningRevenue()).uid("running"));
      windowed.listenTo(
          byCustomer.window(SECONDS).aggregate(new Revenue(), new Labelled()).uid("windowed"));
    }
    StreamGraph graph = env.getStreamGraph();
    graph.setSavepointRestoreSettings(restore);
    return graph;
  }

  /** Checkpoints in the middle of a window, and goes on, so that a restore has work to undo. */
  private void checkpointMidStream(FlinkJob job, boolean withRecordsInFlight) throws Exception {
    send(1_200);
    job.await("the orders to be read", feed::isRead);
    slow = withRecordsInFlight;
    send(200);
    job.await("the orders to be read", feed::isRead);
    job.checkpoint();
    slow = false;
    var stats = job.graph().getCheckpointStatsSnapshot().getHistory();
    assertThat(stats.getLatestCompletedCheckpoint().getPersistedData() > 0)
        .isEqualTo(withRecordsInFlight);
    send(1_200);
    job.await("the orders to be read", feed::isRead);
  }

  private void crash(FlinkJob job) throws Exception {
    job.awaitRestartAfter(
        () -> {
          CRASH.set(true);
          return send(10);
        });
  }

  private Feed send(int count) {
    sent += count;
    return feed.send(orders.subList(sent - count, sent), DISORDER);
  }

  private void assertExactAtTheEnd(FlinkJob job) throws Exception {
    feed.end();
    job.awaitEnd();
    assertThat(last(running)).isEqualTo(Orders.totals(orders.subList(0, sent)));
    // A replay may fire a window again, but never with another result.
    Map<String, Long> truth = Orders.totalsBySecond(orders.subList(0, sent));
    assertThat(last(windowed)).isEqualTo(truth);
    assertThat(windowed.all()).allMatch(result -> result.f1.equals(truth.get(result.f0)));
  }

  /** What a job would have in place of a running two-phase aggregate. */
  private static final class RunningRevenue
      extends KeyedProcessFunction<String, Order, Tuple2<String, Long>> {
    private static final long serialVersionUID = 1L;

    private transient AggregatingState<Order, Long> total;

    @Override
    public void open(OpenContext context) {
      total =
          getRuntimeContext()
              .getAggregatingState(
                  new AggregatingStateDescriptor<>("aggregate", new Revenue(), long[].class));
    }

    @Override
    public void processElement(Order order, Context context, Collector<Tuple2<String, Long>> out)
        throws Exception {
      total.add(order);
      out.collect(Tuple2.of(order.customerId(), total.get()));
    }
  }

  private static final class Faulty extends Revenue {
    private static final long serialVersionUID = 1L;

    @Override
    public long[] add(Order order, long[] sum) {
      if (CRASH.getAndSet(false)) {
        throw new IllegalStateException("A planned crash");
      }
      LockSupport.parkNanos(slow ? 100_000_000 : 0);
      return super.add(order, sum);
    }
  }
}
