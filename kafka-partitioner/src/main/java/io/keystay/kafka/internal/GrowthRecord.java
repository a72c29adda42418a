package io.keystay.kafka.internal;

import static java.util.stream.Collectors.joining;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One growth of a live topic, as the control topic remembers it. It is stored twice: without a cut
 * before the partitions are added, which holds them, and with the cut once no producer writes moved
 * keys to the old partitions. The format is in {@code docs/growing-topics.md}.
 *
 * @param topicId tells the topic from an earlier one of the same name
 * @param from the partition count before
 * @param placement the placement after
 * @param cut each old partition's end offset, or empty until that is known
 * @param groups the groups that read the topic at the cut, and lacked a commit in a new partition
 */
public record GrowthRecord(
    String topic,
    String topicId,
    int from,
    Placement placement,
    List<Long> cut,
    List<String> groups) {
  private static final int VERSION = 1;

  public GrowthRecord {
    cut = List.copyOf(cut);
    groups = List.copyOf(groups);
  }

  /** Returns the record that holds the partitions that a growth is about to add. */
  public static GrowthRecord hold(String topic, String topicId, int from, Placement placement) {
    return new GrowthRecord(topic, topicId, from, placement, List.of(), List.of());
  }

  public GrowthRecord withCut(List<Long> offsets, Collection<String> readers) {
    return new GrowthRecord(topic, topicId, from, placement, offsets, List.copyOf(readers));
  }

  public int to() {
    return placement.partitions();
  }

  public boolean hasCut() {
    return !cut.isEmpty();
  }

  /**
   * Returns whether the partition waits for this growth's cut. Until there is one, so does any that
   * someone else adds beyond those planned.
   */
  boolean holds(int partition) {
    return partition >= from && (partition < to() || !hasCut());
  }

  /** Returns whether an offset lies in an old partition, before the cut if there is one yet. */
  public boolean precedesCut(int partition, long offset) {
    return partition < from && !governs(partition, offset);
  }

  /** Returns whether every producer had to know of this growth when it wrote at this offset. */
  public boolean governs(int partition, long offset) {
    return partition < from ? hasCut() && offset >= cut.get(partition) : partition < to();
  }

  static String keyPrefix(String topic) {
    return "growth/" + topic + "/";
  }

  public ControlRecord toControlRecord() {
    Map<String, String> fields = new HashMap<>();
    fields.put("topic", topic);
    fields.put("topic.id", topicId);
    fields.put("base", placement.base().toString());
    fields.put("from", Integer.toString(from));
    fields.put("to", Integer.toString(to()));
    if (hasCut()) {
      fields.put("cut", cut.stream().map(String::valueOf).collect(joining(",")));
    }
    ControlRecord.putList(fields, "group.", groups);
    return ControlRecord.of(keyPrefix(topic) + from, VERSION, fields);
  }

  public static GrowthRecord of(ControlRecord record) {
    Map<String, String> fields = record.requireVersionAtMost(VERSION).fields();
    List<String> groups = record.list("group.");
    return new GrowthRecord(
        record.get("topic"),
        record.get("topic.id"),
        Integer.parseInt(record.get("from")),
        Placement.of(Base.parse(record.get("base")), Integer.parseInt(record.get("to"))),
        fields.containsKey("cut")
            ? Arrays.stream(record.get("cut").split(",")).map(Long::valueOf).toList()
            : List.of(),
        groups);
  }
}
