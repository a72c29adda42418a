package io.keystay.benchmarks.flink;

import static io.keystay.benchmarks.harness.AggregationRace.WIDTH;
import static java.util.function.Function.identity;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import io.keystay.benchmarks.harness.AggregationRace;
import io.keystay.benchmarks.harness.Comparison;
import io.keystay.benchmarks.harness.Report;
import io.keystay.benchmarks.harness.Setup;
import io.keystay.flink.twophase.TwoPhase;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAccumulator;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.functions.windowing.ProcessWindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/** Flink's two-phase aggregation against a plain {@code keyBy}. */
public final class HotKeysComparison implements Comparison {
  // The cluster runs in this JVM, so its tasks reach these directly.
  private static final Map<String, Long> COUNTS = new ConcurrentHashMap<>();
  private static final LongAccumulator LAST_RESULT = new LongAccumulator(Math::max, Long.MIN_VALUE);
  private static volatile List<String> backlog = List.of();
  private static volatile long firstRead;

  @Override
  public String title() {
    return "Flink: aggregating hot keys";
  }

  @Override
  public void run(Setup setup, Report report) throws Exception {
    report.paragraph(
        """
        A job on a local cluster counts a backlog by key in one event-time window, at parallelism \
        12 with heap state. The time runs from the first record read to the last result, and every \
        count is checked. Plain `keyBy` has 1,200 key groups, so that all subtasks own as many. \
        The merge has 12 subtasks of its own, which wait alongside those of the first phase.
        """);
    AggregationRace.run(
        setup,
        report,
        "plain keyBy",
        keys -> drain(keys, false),
        keys -> drain(keys, true),
        setup.pick(36_000, 6_000),
        setup.pick(2_000_000, 200_000));
  }

  private static Duration drain(List<String> keys, boolean twoPhase) throws Exception {
    backlog = keys;
    COUNTS.clear();
    firstRead = 0;
    LAST_RESULT.reset();
    var env = StreamExecutionEnvironment.createLocalEnvironment(WIDTH);
    env.setMaxParallelism(100 * WIDTH);
    env.getConfig().enableObjectReuse();
    DataStream<String> records =
        env.fromSequence(0, keys.size() - 1)
            .map(HotKeysComparison::read)
            .assignTimestampsAndWatermarks(
                WatermarkStrategy.<String>forMonotonousTimestamps()
                    .withTimestampAssigner((key, none) -> 0));
    var window = TumblingEventTimeWindows.of(Duration.ofMinutes(1));
    var results =
        twoPhase
            ? TwoPhase.keyBy(records, key -> key, Types.STRING)
                .window(window)
                .aggregate(new Count(), new Collect())
            : records
                .keyBy(key -> key, Types.STRING)
                .window(window)
                .aggregate(new Count(), new Collect());
    results.sinkTo(new DiscardingSink<>());
    env.execute();
    if (!COUNTS.equals(keys.stream().collect(groupingBy(identity(), counting())))) {
      throw new IllegalStateException("The counts are wrong");
    }
    return Duration.ofNanos(LAST_RESULT.get() - firstRead);
  }

  private static String read(long index) {
    if (firstRead == 0) {
      firstRead = System.nanoTime();
    }
    return backlog.get((int) index);
  }

  private static final class Count implements AggregateFunction<String, Long, Long> {
    private static final long serialVersionUID = 1L;

    @Override
    public Long createAccumulator() {
      return 0L;
    }

    @Override
    public Long add(String key, Long count) {
      return AggregationRace.add(count);
    }

    @Override
    public Long merge(Long first, Long second) {
      return AggregationRace.merge(first, second);
    }

    @Override
    public Long getResult(Long count) {
      return count;
    }
  }

  private static final class Collect extends ProcessWindowFunction<Long, Long, String, TimeWindow> {
    private static final long serialVersionUID = 1L;

    @Override
    public void process(String key, Context context, Iterable<Long> counts, Collector<Long> out) {
      COUNTS.merge(key, counts.iterator().next(), Long::sum);
      LAST_RESULT.accumulate(System.nanoTime());
    }
  }
}
