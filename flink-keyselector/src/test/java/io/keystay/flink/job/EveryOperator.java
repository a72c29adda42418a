package io.keystay.flink.job;

import static org.apache.flink.api.common.typeinfo.Types.INT;
import static org.apache.flink.api.common.typeinfo.Types.STRING;

import java.lang.reflect.Method;
import java.time.Duration;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.functions.CoGroupFunction;
import org.apache.flink.api.common.functions.JoinFunction;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.cep.CEP;
import org.apache.flink.cep.PatternSelectFunction;
import org.apache.flink.cep.pattern.Pattern;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.functions.co.KeyedBroadcastProcessFunction;
import org.apache.flink.streaming.api.functions.co.KeyedCoProcessFunction;
import org.apache.flink.streaming.api.functions.co.ProcessJoinFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.functions.windowing.WindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.WindowAssigner;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/** Windows, joins, a pattern, two inputs, a broadcast and a sink, all fed by one keyed stream. */
@SuppressWarnings("SameNameButDifferent") // Each of Flink's functions has its own Context.
final class EveryOperator {
  /** How many of these operators have keyed state. */
  static final int KEYED = 15;

  private static final Duration TWO_ROUNDS = Duration.ofMillis(2);
  private static final Duration ALL_ROUNDS = Duration.ofHours(1);

  private EveryOperator() {}

  /** Returns the ground truth: the lines of a key. */
  static Stream<String> truth(int key, int rounds) {
    Stream<String> pairsOfRounds =
        IntStream.iterate(0, start -> start < rounds, start -> start + 2)
            .mapToObj(start -> line(key, "tumbling", start, Math.min(2, rounds - start)));
    // Each round joins itself and the one before.
    return Stream.concat(
        pairsOfRounds,
        Stream.of(
            line(key, "session", 0, rounds),
            line(key, "joined", 0, 2 * rounds - 1),
            line(key, "plain", 0, rounds),
            line(key, "window join", 0, rounds * rounds),
            line(key, "coGroup", 0, 1),
            line(key, "pattern", 0, rounds - 1),
            line(key, "union", 0, 2 * rounds),
            key + " connected " + 2 * rounds,
            key + " broadcast " + rounds));
  }

  static void add(
      DataStream<Event> events,
      KeyedStream<Event, Integer> keyed,
      Function<DataStream<Event>, KeyedStream<Event, Integer>> keyBy) {
    count("tumbling", keyed, TumblingEventTimeWindows.of(TWO_ROUNDS));
    count("session", keyed, EventTimeSessionWindows.withGap(TWO_ROUNDS));
    count("plain", events.keyBy(Event::key), TumblingEventTimeWindows.of(ALL_ROUNDS));

    DataStream<Event> joined =
        keyed
            .intervalJoin(keyBy.apply(events))
            .between(Duration.ofMillis(-1), Duration.ZERO)
            .process(new Left());
    count("joined", keyBy.apply(joined), TumblingEventTimeWindows.of(ALL_ROUNDS));

    // These three call keyBy themselves.
    var windows = TumblingEventTimeWindows.of(ALL_ROUNDS);
    Object pairs = events.join(events).where(Event::key).equalTo(Event::key).window(windows);
    JoinFunction<Event, Event, Event> left = (first, second) -> first;
    count("window join", keyBy.apply(apply(pairs, JoinFunction.class, left)), windows);
    Object groups = events.coGroup(events).where(Event::key).equalTo(Event::key).window(windows);
    CoGroupFunction<Event, Event, Event> one =
        (all, same, out) -> out.collect(all.iterator().next());
    count("coGroup", keyBy.apply(apply(groups, CoGroupFunction.class, one)), windows);
    var inARow = CEP.pattern(keyed, Pattern.<Event>begin("first").next("second"));
    PatternSelectFunction<Event, Event> second = match -> match.get("second").get(0);
    count("pattern", keyBy.apply(inARow.select(second, events.getType())), windows);

    Lines.keep("connected", keyed.connect(events.keyBy(Event::key)).process(new CountBoth()));
    var rules =
        events
            .filter(e -> e.key() == 0)
            .setParallelism(Script.SENDERS)
            .broadcast(new MapStateDescriptor<>("r", INT, INT));
    Lines.keep("broadcast", keyed.connect(rules).process(new CountBesideBroadcast()));
    keyed.sinkTo(new DiscardingSink<>());

    // A union is not keyed, so this edge leads to an operator without key groups.
    DataStream<Event> twice = keyed.union(events.rebalance()).filter(event -> true);
    count("union", twice.keyBy(Event::key), TumblingEventTimeWindows.of(ALL_ROUNDS));
  }

  /** Calls {@code apply} by name, since it has another return type in Flink 1.20. */
  @SuppressWarnings("unchecked")
  private static DataStream<Event> apply(Object windows, Class<?> kind, Object function) {
    try {
      Method apply = windows.getClass().getMethod("apply", kind, TypeInformation.class);
      return (DataStream<Event>) apply.invoke(windows, function, TypeInformation.of(Event.class));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Every Flink has this method", e);
    }
  }

  private static void count(
      String name, KeyedStream<Event, Integer> keyed, WindowAssigner<Object, TimeWindow> windows) {
    WindowFunction<Integer, String, Integer, TimeWindow> describe =
        (key, window, count, out) ->
            out.collect(line(key, name, window.getStart(), count.iterator().next()));
    Lines.keep(name, keyed.window(windows).aggregate(new Count(), describe, INT, STRING));
  }

  private static String line(int key, String name, long start, int count) {
    return key + " " + name + " from " + start + ": " + count;
  }

  private static ValueStateDescriptor<Integer> counter() {
    return new ValueStateDescriptor<>("count", INT);
  }

  private static void increment(ValueState<Integer> count) throws Exception {
    count.update(count.value() == null ? 1 : count.value() + 1);
  }

  private static final class Left extends ProcessJoinFunction<Event, Event, Event> {
    private static final long serialVersionUID = 1L;

    @Override
    public void processElement(Event left, Event right, Context context, Collector<Event> out) {
      out.collect(left);
    }
  }

  /** Asks for its state only once a record comes, so a subtask may have none at a checkpoint. */
  private static final class CountBoth
      extends KeyedCoProcessFunction<Integer, Event, Event, String> {
    private static final long serialVersionUID = 1L;

    @Override
    public void processElement1(Event event, Context context, Collector<String> out)
        throws Exception {
      increment(getRuntimeContext().getState(counter()));
      context.timerService().registerEventTimeTimer(0);
    }

    @Override
    public void processElement2(Event event, Context context, Collector<String> out)
        throws Exception {
      processElement1(event, context, out);
    }

    @Override
    public void onTimer(long time, OnTimerContext context, Collector<String> out) throws Exception {
      int count = getRuntimeContext().getState(counter()).value();
      out.collect(context.getCurrentKey() + " connected " + count);
    }
  }

  private static final class CountBesideBroadcast
      extends KeyedBroadcastProcessFunction<Integer, Event, Event, String> {
    private static final long serialVersionUID = 1L;

    @Override
    public void processElement(Event event, ReadOnlyContext context, Collector<String> out)
        throws Exception {
      increment(getRuntimeContext().getState(counter()));
      context.timerService().registerEventTimeTimer(0);
    }

    @Override
    public void processBroadcastElement(Event event, Context context, Collector<String> out)
        throws Exception {
      context.applyToKeyedState(counter(), (key, count) -> count.update(count.value()));
    }

    @Override
    public void onTimer(long time, OnTimerContext context, Collector<String> out) throws Exception {
      int count = getRuntimeContext().getState(counter()).value();
      out.collect(context.getCurrentKey() + " broadcast " + count);
    }
  }
}
