package io.keystay.flink.twophase;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summingLong;

import io.keystay.testkit.KeyStreams;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.functions.windowing.ProcessWindowFunction;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/** The records and functions that these tests aggregate. */
public final class Orders {
  private Orders() {}

  public record Order(String customerId, long amount, long time) {}

  /** Changes its accumulators in place, so any that is shared by mistake shows in the result. */
  static class Revenue implements AggregateFunction<Order, long[], Long> {
    private static final long serialVersionUID = 1L;

    @Override
    public long[] createAccumulator() {
      return new long[1];
    }

    @Override
    public long[] add(Order order, long[] sum) {
      sum[0] += order.amount();
      return sum;
    }

    @Override
    public long[] merge(long[] first, long[] second) {
      first[0] += second[0];
      return first;
    }

    @Override
    public Long getResult(long[] sum) {
      return sum[0];
    }
  }

  /** Names a result "key@start of its window". */
  static final class Labelled
      extends ProcessWindowFunction<Long, Tuple2<String, Long>, String, TimeWindow> {
    private static final long serialVersionUID = 1L;

    @Override
    public void process(
        String key, Context context, Iterable<Long> sums, Collector<Tuple2<String, Long>> out) {
      out.collect(Tuple2.of(key + "@" + context.window().getStart(), sums.iterator().next()));
    }
  }

  /** Returns an order a millisecond with Zipf 1.2 keys, each up to {@code disorder} ms behind. */
  static List<Order> zipf(int count, int disorder) {
    var random = new Random(count);
    List<Order> orders = new ArrayList<>();
    for (String key : KeyStreams.zipf(1.2, 1_000, count, 1)) {
      orders.add(
          new Order(key, 1 + random.nextInt(1_000), orders.size() - random.nextInt(disorder + 1)));
    }
    return orders;
  }

  /** Returns each customer's total. */
  static Map<String, Long> totals(List<Order> orders) {
    return orders.stream().collect(groupingBy(Order::customerId, summingLong(Order::amount)));
  }

  /** Returns the totals in windows of a second, named as {@link Labelled} does. */
  static Map<String, Long> totalsBySecond(List<Order> orders) {
    return orders.stream()
        .collect(
            groupingBy(
                order -> order.customerId() + "@" + Math.floorDiv(order.time(), 1_000) * 1_000,
                summingLong(Order::amount)));
  }
}
