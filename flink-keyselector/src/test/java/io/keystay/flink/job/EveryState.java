package io.keystay.flink.job;

import static java.util.stream.Collectors.toMap;
import static org.apache.flink.api.common.typeinfo.Types.INT;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.AggregatingState;
import org.apache.flink.api.common.state.AggregatingStateDescriptor;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ReducingState;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.InternalTimer;
import org.apache.flink.streaming.api.operators.InternalTimerService;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.Triggerable;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Writes, overwrites and deletes every kind of keyed state and timer. At the end it lists all that
 * is in its backend, so that what should have left shows as well as what is missing.
 */
final class EveryState extends AbstractStreamOperator<String>
    implements OneInputStreamOperator<Event, String>, Triggerable<Integer, VoidNamespace> {
  /** Starts a line that gives a key and the TaskManager of each of its rounds. */
  static final String PLACES = "places ";

  private static final long serialVersionUID = 1L;
  private static final long NEVER = Long.MAX_VALUE - 1;
  private static final int PAYLOAD_BYTES = 1000;

  private final int payloadBytes;
  private final Script pace;
  private transient String taskManager;
  private transient InternalTimerService<VoidNamespace> timers;
  private transient ValueState<byte[]> payload;
  private transient ListState<String> places;
  private transient MapState<Integer, Integer> lastTwo;
  private transient ReducingState<Integer> sum;
  private transient AggregatingState<Event, Integer> count;
  private transient ListState<Integer> lasting;
  private transient ValueState<Integer> expiring;

  /** Takes the script that says when to hurry, or null to do so always. */
  EveryState(boolean heavy, Script pace) {
    this.pace = pace;
    this.payloadBytes = heavy ? PAYLOAD_BYTES : 1;
  }

  /** Returns the ground truth: the lines of a key, but for its places. */
  static Stream<String> truth(int key, int rounds) {
    List<Integer> all = IntStream.range(0, rounds).boxed().toList();
    Map<Integer, Integer> lastTwo =
        all.stream().skip(Math.max(0, rounds - 2)).collect(toMap(round -> round, round -> key));
    return Stream.concat(
        Stream.of(
            line(key, true, new TreeMap<>(lastTwo), rounds * (rounds - 1) / 2, rounds, all, null),
            key + " waits for " + NEVER),
        all.stream()
            .filter(round -> key % 2 == 0 || round == rounds - 1)
            .map(round -> key + " fired at " + round));
  }

  @Override
  public void open() {
    var context = getRuntimeContext();
    taskManager = context.getMetricGroup().getAllVariables().get("<tm_id>");
    timers = getInternalTimerService("timers", VoidNamespaceSerializer.INSTANCE, this);
    payload =
        context.getState(
            new ValueStateDescriptor<>("payload", BytePrimitiveArraySerializer.INSTANCE));
    places = context.getListState(new ListStateDescriptor<>("places", Types.STRING));
    lastTwo = context.getMapState(new MapStateDescriptor<>("lastTwo", INT, INT));
    sum = context.getReducingState(new ReducingStateDescriptor<>("sum", Integer::sum, INT));
    count =
        context.getAggregatingState(new AggregatingStateDescriptor<>("count", new Count(), INT));
    var forAges = new ListStateDescriptor<>("lasting", INT);
    forAges.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofDays(365_000)).build());
    lasting = context.getListState(forAges);
    var forAMoment = new ValueStateDescriptor<>("expiring", INT);
    forAMoment.enableTimeToLive(StateTtlConfig.newBuilder(Duration.ofMillis(1)).build());
    expiring = context.getState(forAMoment);
  }

  @Override
  public void processElement(StreamRecord<Event> record) throws Exception {
    if (pace != null) {
      pace.dawdle();
    }
    Event event = record.getValue();
    if (event.round() == 0) {
      payload.update(payloadOf(event.key()));
      expiring.update(0);
      timers.registerProcessingTimeTimer(VoidNamespace.INSTANCE, NEVER);
    }
    places.add(taskManager);
    lastTwo.put(event.round(), event.key());
    lastTwo.remove(event.round() - 2);
    sum.add(event.round());
    count.add(event);
    lasting.add(event.round());
    timers.registerEventTimeTimer(VoidNamespace.INSTANCE, event.round());
    if (event.key() % 2 == 1) {
      timers.deleteEventTimeTimer(VoidNamespace.INSTANCE, event.round() - 1);
    }
  }

  @Override
  public void onEventTime(InternalTimer<Integer, VoidNamespace> timer) {
    emit(timer.getKey() + " fired at " + timer.getTimestamp());
  }

  @Override
  public void onProcessingTime(InternalTimer<Integer, VoidNamespace> timer) {
    emit(timer.getKey() + " fired too soon");
  }

  @Override
  public void finish() throws Exception {
    timers.forEachProcessingTimeTimer((unused, at) -> emit(getCurrentKey() + " waits for " + at));
    List<Integer> keys;
    try (var stored = this.<Integer>getKeyedStateBackend().getKeys("sum", VoidNamespace.INSTANCE)) {
      keys = stored.toList();
    }
    for (int key : keys) {
      setCurrentKey(key);
      Map<Integer, Integer> entries = new TreeMap<>();
      lastTwo.entries().forEach(entry -> entries.put(entry.getKey(), entry.getValue()));
      List<Integer> rounds = new ArrayList<>();
      lasting.get().forEach(rounds::add);
      boolean intact = Arrays.equals(payload.value(), payloadOf(key));
      emit(line(key, intact, entries, sum.get(), count.get(), rounds, expiring.value()));
      emit(PLACES + key + " " + String.join(" ", places.get()));
    }
  }

  private void emit(String line) {
    output.collect(new StreamRecord<>(line));
  }

  private byte[] payloadOf(int key) {
    byte[] bytes = new byte[payloadBytes];
    new Random(key).nextBytes(bytes);
    return bytes;
  }

  private static String line(int key, Object... states) {
    return key + " holds " + Arrays.toString(states);
  }
}
