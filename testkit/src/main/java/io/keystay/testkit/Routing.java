package io.keystay.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToIntFunction;

/** Where each record of a stream went, and what that did to load and to keys. Immutable. */
public final class Routing {
  private final List<String> keys;
  private final int slots;
  private final int[] slotOfRecord;

  private Routing(List<String> keys, int slots, int[] slotOfRecord) {
    this.keys = keys;
    this.slots = slots;
    this.slotOfRecord = slotOfRecord;
  }

  /** Passes each record's key to the router, in order. */
  public static Routing of(List<String> keys, int slots, ToIntFunction<byte[]> router) {
    return new Routing(
        keys, slots, keys.stream().map(key -> key.getBytes(UTF_8)).mapToInt(router).toArray());
  }

  /** Reads a topic whose keys are text. Its records come in no order across partitions. */
  public static Routing of(Broker broker, String topic) {
    var records = broker.readAll(topic);
    return new Routing(
        records.stream().map(record -> new String(record.key(), UTF_8)).toList(),
        broker.partitionCount(topic),
        records.stream().mapToInt(record -> record.partition()).toArray());
  }

  /** Returns the records of the fullest slot over the mean. */
  public double peakOverMean() {
    return worstStretch(slotOfRecord.length);
  }

  /** Returns the largest {@link #peakOverMean} of any so many consecutive records. */
  public double worstStretch(int records) {
    int length = Math.min(records, slotOfRecord.length);
    int[] loads = new int[slots];
    int peak = 0;
    for (int i = 0; i < slotOfRecord.length; i++) {
      if (i >= length) {
        loads[slotOfRecord[i - length]]--;
      }
      peak = Math.max(peak, ++loads[slotOfRecord[i]]);
    }
    return (double) peak * slots / length;
  }

  /** Returns the most records that a slot ever had over a multiple of the mean so far. */
  public double worstExcess(double factor) {
    int[] loads = new int[slots];
    double worst = 0;
    for (int i = 0; i < slotOfRecord.length; i++) {
      worst = Math.max(worst, ++loads[slotOfRecord[i]] - factor * (i + 1) / slots);
    }
    return worst;
  }

  /** Returns the keys whose records went to more than one slot. */
  public Set<String> splitKeys() {
    Map<String, Integer> firstSlots = new HashMap<>();
    Set<String> split = new HashSet<>();
    for (int i = 0; i < slotOfRecord.length; i++) {
      Integer first = firstSlots.putIfAbsent(keys.get(i), slotOfRecord[i]);
      if (first != null && first != slotOfRecord[i]) {
        split.add(keys.get(i));
      }
    }
    return split;
  }

  /** Returns the number of slots that got a record. */
  public int slotsUsed() {
    return (int) Arrays.stream(slotOfRecord).distinct().count();
  }
}
