package io.keystay.kafka.growth;

import static io.keystay.kafka.streams.TestApplication.forEachKey;
import static io.keystay.kafka.streams.TestApplication.key;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.apache.kafka.streams.kstream.Suppressed.BufferConfig.unbounded;
import static org.apache.kafka.streams.kstream.Suppressed.untilTimeLimit;
import static org.apache.kafka.streams.kstream.Suppressed.untilWindowCloses;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import io.keystay.kafka.streams.TestApplication;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BinaryOperator;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.EmitStrategy;
import org.apache.kafka.streams.kstream.ForeachAction;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.apache.kafka.streams.kstream.KGroupedStream;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.SessionWindows;
import org.apache.kafka.streams.kstream.SlidingWindows;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.kstream.WindowedSerdes;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.SessionStore;
import org.apache.kafka.streams.state.Stores;
import org.apache.kafka.streams.state.WindowStore;

/**
 * An application with each kind of store that can grow. Its input is such that every result needs
 * state from before each growth, and is known by arithmetic alone.
 */
final class EveryStore {
  private static final String TICK = "tick";
  private static final Duration BETWEEN_ROUNDS = Duration.ofSeconds(10);

  private final TestApplication app;
  private final String clicks;
  private final String left;
  private final String right;
  private final String customers;
  private final String orders;
  private final Map<String, Map<String, String>> results = new ConcurrentHashMap<>();
  private int rounds;

  EveryStore(TestApplication app, int partitions) {
    this.app = app;
    clicks = app.input("clicks", partitions);
    left = app.input("left", partitions);
    right = app.input("right", partitions);
    customers = app.input("customers", partitions);
    orders = app.input("orders", partitions);
    app.topology(
        builder -> {
          KStream<String, String> stream = builder.stream(clicks);
          aggregate(builder, stream);
          aggregateInWindows(stream.groupByKey(Grouped.with(Serdes.String(), Serdes.String())));
          join(builder, stream);
        });
  }

  /** Sends a click for each key, and at first the rows that later records join. */
  void sendRound() {
    if (rounds == 0) {
      app.send(customers, Duration.ZERO, forEachKey(i -> "old" + i));
      app.send(orders, Duration.ZERO, forEachKey(i -> key(i / 2)));
      // The second record differs from the first only in its sequence number.
      app.send(left, "L");
      app.send(left, "L");
    }
    app.send(clicks, BETWEEN_ROUNDS.multipliedBy(++rounds), forEachKey(i -> "click"));
  }

  /** Sends records for the even keys alone, and then moves time past every window. */
  void sendLastRound() {
    Duration time = BETWEEN_ROUNDS.multipliedBy(rounds + 1);
    app.send(clicks, time, forEachKey(i -> i % 2 == 0 ? "click" : null));
    app.send(right, time, forEachKey(i -> i % 2 == 0 ? "R" : null));
    app.send(customers, time, forEachKey(i -> i % 2 == 0 ? "new" + i : null));
    Map<String, String> ticks = new HashMap<>();
    IntStream.range(0, 100).forEach(i -> ticks.put(TICK + i, TICK));
    app.send(clicks, ofHours(3), ticks);
    app.send(right, ofHours(3), ticks);
  }

  void assertExact() {
    IntFunction<Object> count = i -> rounds + 1 - i % 2;
    Map<String, IntFunction<Object>> expected = new HashMap<>();
    for (String name :
        new String[] {"count", "custom", "window", "session", "final-session", "sliding"}) {
      expected.put(name, count);
    }
    for (String name : new String[] {"suppress", "suppress-window", "suppress-session", "final"}) {
      expected.put(name, count);
    }
    expected.put("regrouped", i -> i % 2 == 0 ? 2 * rounds + 1 : null);
    expected.put("window-table", i -> i % 2 == 0 ? 2 * rounds + 1 : null);
    expected.put("stream-table", i -> ",joined".repeat(rounds + 1 - i % 2).substring(1));
    expected.put("outer", i -> i % 2 == 0 ? "L|R,L|R" : "L|null,L|null");
    expected.put("foreign-key", i -> (i / 2 % 2 == 0 ? "new" : "old") + i / 2);
    assertSoftly(
        softly ->
            expected.forEach(
                (name, value) ->
                    softly
                        .assertThat(results.get(name))
                        .as(name)
                        .containsExactlyInAnyOrderEntriesOf(
                            forEachKey(i -> value.apply(i) == null ? null : "" + value.apply(i)))));
  }

  private void aggregate(StreamsBuilder builder, KStream<String, String> stream) {
    KTable<String, Long> counts = stream.groupByKey().count();
    counts.toStream().foreach(last("count"));
    counts.suppress(untilTimeLimit(ofHours(1), unbounded())).toStream().foreach(all("suppress"));
    stream
        .groupBy((key, value) -> evenNeighbour(key))
        .count()
        .toStream()
        .foreach(last("regrouped"));

    var custom = Stores.lruMap("custom", 1_000);
    builder.addStateStore(Stores.keyValueStoreBuilder(custom, Serdes.String(), Serdes.Long()));
    stream.process(Counter::new, "custom").foreach(last("custom"));
  }

  private void aggregateInWindows(KGroupedStream<String, String> grouped) {
    var hourly = TimeWindows.ofSizeWithNoGrace(ofHours(1));
    KTable<Windowed<String>, Long> windows = grouped.windowedBy(hourly).count();
    windows.toStream().foreach(last("window"));
    windows.suppress(untilWindowCloses(unbounded())).toStream().foreach(all("suppress-window"));
    var windowedKeys = WindowedSerdes.timeWindowedSerdeFrom(String.class, hourly.size());
    // The subtractor takes each window's earlier value from the key-value store.
    windows
        .filter((window, count) -> true, Materialized.with(windowedKeys, Serdes.Long()))
        .groupBy(
            (window, count) -> KeyValue.pair(evenNeighbour(window.key()), count),
            Grouped.with(Serdes.String(), Serdes.Long()))
        .reduce(Long::sum, (sum, count) -> sum - count)
        .toStream()
        .foreach(last("window-table"));
    grouped
        .windowedBy(hourly)
        .emitStrategy(EmitStrategy.onWindowClose())
        .count(
            Materialized.<String, Long, WindowStore<Bytes, byte[]>>as("final")
                .withRetention(ofHours(12)))
        .toStream()
        .foreach(all("final"));

    KTable<Windowed<String>, Long> sessions =
        grouped.windowedBy(SessionWindows.ofInactivityGapWithNoGrace(ofMinutes(1))).count();
    sessions.toStream().foreach(last("session"));
    sessions.suppress(untilWindowCloses(unbounded())).toStream().foreach(all("suppress-session"));
    grouped
        .windowedBy(SessionWindows.ofInactivityGapWithNoGrace(ofMinutes(1)))
        .emitStrategy(EmitStrategy.onWindowClose())
        .count(
            Materialized.<String, Long, SessionStore<Bytes, byte[]>>as("final-session")
                .withRetention(ofHours(12)))
        .toStream()
        .foreach(all("final-session"));
    grouped
        .windowedBy(SlidingWindows.ofTimeDifferenceWithNoGrace(ofMinutes(10)))
        .count()
        .toStream()
        .foreach(largest("sliding"));
  }

  private void join(StreamsBuilder builder, KStream<String, String> stream) {
    KTable<String, String> table = builder.table(customers);
    stream.repartition().join(table, (click, customer) -> "joined").foreach(all("stream-table"));
    builder
        .<String, String>table(orders)
        .join(table, (String customer) -> customer, (order, customer) -> customer)
        .toStream()
        .foreach(last("foreign-key"));
    builder.<String, String>stream(left)
        .outerJoin(
            builder.<String, String>stream(right),
            (a, b) -> a + "|" + b,
            JoinWindows.ofTimeDifferenceWithNoGrace(ofMinutes(10)))
        .foreach(all("outer"));
  }

  private static String evenNeighbour(String key) {
    return key.startsWith(TICK) ? key : key(Integer.parseInt(key.substring(1)) / 2 * 2);
  }

  private ForeachAction<Object, Object> last(String name) {
    return collect(name, (earlier, later) -> later);
  }

  private ForeachAction<Object, Object> all(String name) {
    return collect(name, (earlier, later) -> earlier + "," + later);
  }

  private ForeachAction<Object, Object> largest(String name) {
    return collect(name, (a, b) -> Long.parseLong(a) > Long.parseLong(b) ? a : b);
  }

  private ForeachAction<Object, Object> collect(String name, BinaryOperator<String> merge) {
    return (key, value) -> {
      String text = (key instanceof Windowed<?> window ? window.key() : key).toString();
      if (!text.startsWith(TICK) && value != null) {
        results
            .computeIfAbsent(name, absent -> new ConcurrentHashMap<>())
            .merge(text, value.toString(), merge);
      }
    };
  }

  private static final class Counter extends ContextualProcessor<String, String, String, Long> {
    @Override
    public void process(Record<String, String> record) {
      KeyValueStore<String, Long> store = context().getStateStore("custom");
      Long before = store.get(record.key());
      long count = before == null ? 1 : before + 1;
      store.put(record.key(), count);
      context().forward(record.withValue(count));
    }
  }
}
