package io.keystay.flink.twophase;

import static io.keystay.flink.twophase.Results.last;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.flink.routing.RingPartitioner;
import io.keystay.flink.twophase.Orders.Labelled;
import io.keystay.flink.twophase.Orders.Order;
import io.keystay.flink.twophase.Orders.Revenue;
import io.keystay.testkit.Await;
import io.keystay.testkit.KeyStreams;
import io.keystay.testkit.flink.FlinkCluster;
import io.keystay.testkit.flink.FlinkJob;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingProcessingTimeWindows;
import org.apache.flink.util.OutputTag;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Results and load in jobs that run undisturbed. */
@Tag("core")
class TwoPhaseIT {
  private static final Duration NEVER = Duration.ofDays(1);
  private static final Map<Thread, Integer> LOADS = new ConcurrentHashMap<>();

  private static FlinkCluster cluster;
  private static volatile boolean stalled;

  private final Feed feed = new Feed();
  private final StreamExecutionEnvironment env =
      StreamExecutionEnvironment.getExecutionEnvironment(cluster.jobConfig()).setParallelism(3);
  private final DataStream<Order> orders = feed.in(env);

  @BeforeAll
  static void startCluster() throws Exception {
    cluster = FlinkCluster.start(1, "taskmanager.numberOfTaskSlots=16");
  }

  @AfterAll
  static void stopCluster() throws Exception {
    cluster.close();
  }

  @BeforeEach
  void clearLoads() {
    LOADS.clear();
  }

  @Test
  void aggregate_running_endsAtTheTotalsAndStaysAheadOfTheWatermark() throws Exception {
    List<Order> sent = Orders.zipf(20_000, 50);
    feed.send(sent, 50).end();

    DataStream<Tuple2<String, Long>> revenue =
        TwoPhase.keyBy(orders, Order::customerId).aggregate(new Revenue());
    var results = Results.of(revenue);
    cluster.submit(env).awaitEnd();

    assertThat(last(results)).isEqualTo(Orders.totals(sent));
    assertThat(results.behindTheWatermark()).isEmpty();
  }

  @Test
  void aggregate_inputStopsWithoutEnding_resultArrivesAfterMaxDelay() throws Exception {
    var results = Results.of(TwoPhase.keyBy(orders, Order::customerId).aggregate(new Revenue()));
    feed.send(new Order("ada", 5, 0));

    try (FlinkJob job = cluster.submit(env)) {
      job.await("a result", () -> !results.all().isEmpty());
    }

    assertThat(results.all()).containsExactly(Tuple2.of("ada", 5L));
  }

  @Test
  void aggregate_moreKeysThanTheBufferHolds_sendsPartsOnEarly() throws Exception {
    env.setParallelism(1);
    var results =
        Results.of(
            TwoPhase.keyBy(orders, Order::customerId).maxDelay(NEVER).aggregate(new Revenue()));
    IntStream.range(0, PartBuffer.CAPACITY).forEach(i -> feed.send(new Order("c" + i, 1, 0)));

    try (FlinkJob job = cluster.submit(env)) {
      job.await("every key", () -> results.all().size() >= PartBuffer.CAPACITY);
    }

    assertThat(last(results))
        .hasSize(PartBuffer.CAPACITY)
        .allSatisfy((k, v) -> assertThat(v).isOne());
  }

  /** Many orders are further behind than the watermark allows, some too far for any window. */
  @ParameterizedTest
  @CsvSource({
    "200, 200,   0, false", // tumbling
    "200, 200, 150, true",
    "300, 100,   0, true", // sliding
    "300, 100, 150, false",
    "100, 300,   0, false", // with gaps between the windows
  })
  void window_lateOrders_sameResultsAndLateDataAsKeyBy(
      int size, int slide, int lateness, boolean objectReuse) throws Exception {
    if (objectReuse) {
      env.getConfig().enableObjectReuse();
    }
    feed.send(Orders.zipf(6_000, 600), 20).end();
    var windows = SlidingEventTimeWindows.of(ofMillis(size), ofMillis(slide));
    var late = new OutputTag<Order>("late", orders.getType());

    var twoPhase =
        TwoPhase.keyBy(orders, Order::customerId)
            .window(windows)
            .allowedLateness(ofMillis(lateness))
            .sideOutputLateData(late)
            .aggregate(new Revenue(), new Labelled());
    var plain =
        orders
            .keyBy(Order::customerId)
            .window(windows)
            .allowedLateness(ofMillis(lateness))
            .sideOutputLateData(late)
            .aggregate(new Revenue(), new Labelled());
    var results = Results.of(twoPhase);
    var expected = Results.of(plain);
    var lateData = Results.of(twoPhase.getSideOutput(late));
    var expectedLateData = Results.of(plain.getSideOutput(late));
    cluster.submit(env).awaitEnd();

    assertThat(last(results)).isNotEmpty().isEqualTo(last(expected));
    assertThat(lateData.all().stream().map(Order::toString).sorted().toList())
        .isNotEmpty()
        .isEqualTo(expectedLateData.all().stream().map(Order::toString).sorted().toList());
    if (lateness == 0) {
      assertThat(results.all()).hasSameSizeAs(expected.all());
    }
  }

  @Test
  void window_lateOrderWithoutSideOutput_droppedAndCounted() throws Exception {
    DataStream<Long> revenuePerMinute =
        TwoPhase.keyBy(orders, Order::customerId)
            .window(TumblingEventTimeWindows.of(Duration.ofMinutes(1)))
            .allowedLateness(Duration.ofSeconds(10))
            .aggregate(new Revenue());
    var results = Results.of(revenuePerMinute);
    feed.send(new Order("ada", 5, 0)).watermark(70_000).send(new Order("ada", 7, 1));

    try (FlinkJob job = cluster.submit(env)) {
      job.await("the drop", () -> job.total("numLateRecordsDropped") == 1);
      feed.end();
      job.awaitEnd();
    }

    assertThat(results.all()).containsExactly(5L);
  }

  @Test
  void window_processingTime_countsEachOrderOnce() throws Exception {
    List<Order> sent = Orders.zipf(5_000, 0);
    long total = sent.stream().mapToLong(Order::amount).sum();
    feed.send(sent, 0);
    var results =
        Results.of(
            TwoPhase.keyBy(orders, Order::customerId)
                .window(TumblingProcessingTimeWindows.of(ofMillis(20)))
                .aggregate(new Revenue()));

    try (FlinkJob job = cluster.submit(env)) {
      job.await("all orders", () -> results.all().stream().mapToLong(sum -> sum).sum() >= total);
    }

    assertThat(results.all().stream().mapToLong(sum -> sum).sum()).isEqualTo(total);
  }

  @Test
  void window_inputResumesFromIdle_waitsForTheSlowestSubtask() throws Exception {
    env.setParallelism(2);
    var results =
        Results.of(
            TwoPhase.keyBy(orders, Order::customerId)
                .window(TumblingEventTimeWindows.of(ofSeconds(1)))
                .aggregate(new Stalling(), new Labelled()));
    stalled = true;

    try (FlinkJob job = cluster.submit(env)) {
      feed.watermark(0).goIdle();
      job.await("idleness to pass both phases", () -> results.idle() == 2);
      feed.send(new Order("slow", 5, 500)).watermark(2_000);
      IntStream.range(0, 30).forEach(i -> feed.send(new Order("c" + i, 1, 2_500)));
      job.await(
          "parts that followed the other subtask's watermark",
          () ->
              job.total("Merge.0.numRecordsIn") > 0
                  && job.total("Merge.1.numRecordsIn") > 0
                  && results.idle() == 0);
      stalled = false;
      feed.end();
      job.awaitEnd();
    }

    assertThat(last(results)).containsEntry("slow@0", 5L);
  }

  @Test
  void window_batchMode_sameResults() throws Exception {
    List<Order> sent = Orders.zipf(3_000, 500);
    var batch = StreamExecutionEnvironment.createLocalEnvironment(2);
    batch.setRuntimeMode(RuntimeExecutionMode.BATCH);
    DataStream<Order> bounded =
        batch
            .fromData(sent)
            .assignTimestampsAndWatermarks(
                WatermarkStrategy.<Order>forMonotonousTimestamps()
                    .withTimestampAssigner((order, none) -> order.time()));
    var results =
        Results.of(
            TwoPhase.keyBy(bounded, Order::customerId)
                .window(TumblingEventTimeWindows.of(ofSeconds(1)))
                .aggregate(new Revenue(), new Labelled()));

    batch.execute();

    assertThat(last(results)).isEqualTo(Orders.totalsBySecond(sent));
  }

  @Test
  void aggregate_mergeWasNeverWritten_failsBeforeAnyResult() throws Exception {
    var results = Results.of(TwoPhase.keyBy(orders, Order::customerId).aggregate(new Unmerged()));
    feed.send(new Order("ada", 5, 0)).end();

    assertThat(cluster.submit(env).awaitFailure()).contains("ignores one of its arguments");
    assertThat(results.all()).isEmpty();
  }

  @Test
  void aggregate_zipfKeysFromTwelveSenders_noSubtaskOfTwelveOverTheCap() throws Exception {
    env.setParallelism(12);
    List<String> keys = KeyStreams.zipf(1.2, 100_000, 120_000, 1);
    keys.forEach(key -> feed.send(new Order(key, 1, 0)));
    feed.end();

    TwoPhase.keyBy(orders.map(order -> order), Order::customerId).aggregate(new Counted());
    cluster.submit(env).awaitEnd();

    assertThat(LOADS).hasSize(12);
    assertThat(Collections.max(LOADS.values())).isLessThanOrEqualTo(keys.size() / 12 * 5 / 4);
  }

  @Test
  void partitionCustom_sixteenEquallyBusyKeys_noSubtaskOfSixteenOverTheCap() throws Exception {
    env.setParallelism(16);
    List<String> keys = KeyStreams.uniform(16, 32_000, 1);
    keys.forEach(key -> feed.send(new Order(key, 1, 0)));
    feed.end();

    orders.partitionCustom(RingPartitioner.bounded(), Order::customerId).map(new LookUpCustomer());
    cluster.submit(env).awaitEnd();

    assertThat(LOADS.values().stream().mapToInt(load -> load).sum()).isEqualTo(keys.size());
    assertThat(Collections.max(LOADS.values())).isLessThanOrEqualTo(keys.size() / 16 * 5 / 4);
  }

  private static void countLoad() {
    LOADS.merge(Thread.currentThread(), 1, Integer::sum);
  }

  private static final class LookUpCustomer implements MapFunction<Order, Order> {
    private static final long serialVersionUID = 1L;

    @Override
    public Order map(Order order) {
      countLoad();
      return order;
    }
  }

  private static final class Counted extends Revenue {
    private static final long serialVersionUID = 1L;

    @Override
    public long[] add(Order order, long[] sum) {
      countLoad();
      return super.add(order, sum);
    }
  }

  private static final class Stalling extends Revenue {
    private static final long serialVersionUID = 1L;

    @Override
    public long[] add(Order order, long[] sum) {
      Await.until("the stall to end", () -> !stalled || !order.customerId().equals("slow"));
      return super.add(order, sum);
    }
  }

  private static final class Unmerged extends Revenue {
    private static final long serialVersionUID = 1L;

    @Override
    public long[] merge(long[] first, long[] second) {
      return first;
    }
  }
}
