package io.keystay.kafka.internal.control;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One growth of a topic. It is stored without a cut before the partitions are added, which makes
 * gates hold them, and with the cut once no producer writes moved keys to the old partitions.
 *
 * @param topicId tells the topic from another of the same name
 * @param from the partitions in use before
 * @param to the partitions in use after
 * @param run the run of the command that switches the producers together, or empty in a timed
 *     growth, where each switches when it sees the new partitions
 * @param cut each old partition's end offset, or empty until that is known
 * @param groups the groups that read the topic at the cut, and lacked a commit in a new partition
 */
public record GrowthRecord(
    String topic,
    String topicId,
    String base,
    int from,
    int to,
    String run,
    List<Long> cut,
    List<String> groups) {
  static final String KEY_PREFIX = "growth/";
  static final String SWITCH_PREFIX = "switch/";

  private static final int VERSION = 1;

  public GrowthRecord {
    cut = List.copyOf(cut);
    groups = List.copyOf(groups);
  }

  /** Returns the record that holds the partitions that a timed growth is about to add. */
  public static GrowthRecord hold(String topic, String topicId, String base, int from, int to) {
    return new GrowthRecord(topic, topicId, base, from, to, "", List.of(), List.of());
  }

  /** Returns this growth as a cutover, in which producers keep the old count until the cut. */
  public GrowthRecord byCutover(String runId) {
    return new GrowthRecord(topic, topicId, base, from, to, runId, cut, groups);
  }

  public GrowthRecord withCut(List<Long> offsets, Collection<String> readers) {
    return new GrowthRecord(topic, topicId, base, from, to, run, offsets, List.copyOf(readers));
  }

  public boolean isCutover() {
    return !run.isEmpty();
  }

  public boolean hasCut() {
    return !cut.isEmpty();
  }

  /**
   * Returns whether the partition waits for this growth's cut. Until there is one, so does any that
   * someone else adds beyond those planned.
   */
  boolean holds(int partition) {
    return partition >= from && (partition < to || !hasCut());
  }

  /** Returns whether an offset lies in an old partition, before the cut if there is one yet. */
  public boolean precedesCut(int partition, long offset) {
    return partition < from && !appliesAt(partition, offset);
  }

  /** Returns whether every producer had to know of this growth when it wrote at this offset. */
  public boolean appliesAt(int partition, long offset) {
    return partition < from ? hasCut() && offset >= cut.get(partition) : partition < to;
  }

  public ControlRecord toControlRecord() {
    return ControlRecord.of(KEY_PREFIX + topic + "/" + from, VERSION, fields());
  }

  /**
   * Returns the record that switches the producers. It has a key of its own because gates of
   * release 0.1.0 read open transactions, and would act on a cut that is then aborted.
   */
  public ControlRecord toSwitch(boolean transactional) {
    Map<String, String> fields = fields();
    if (transactional) {
      fields.put(ControlState.TRANSACTIONAL, "true");
    }
    return ControlRecord.of(SWITCH_PREFIX + topic + "/" + from, VERSION, fields);
  }

  public static GrowthRecord of(ControlRecord record) {
    record.requireVersionAtMost(VERSION);
    return new GrowthRecord(
        record.get("topic"),
        record.get("topic.id"),
        record.get("base"),
        record.getInt("from"),
        record.getInt("to"),
        record.fields().getOrDefault("run", ""),
        record.offsets("cut"),
        record.list("group."));
  }

  private Map<String, String> fields() {
    Map<String, String> fields = new HashMap<>();
    fields.put("topic", topic);
    fields.put("topic.id", topicId);
    fields.put("base", base);
    fields.put("from", Integer.toString(from));
    fields.put("to", Integer.toString(to));
    if (isCutover()) {
      fields.put("run", run);
    }
    if (hasCut()) {
      fields.put("cut", ControlRecord.joinOffsets(cut));
    }
    ControlRecord.putList(fields, "group.", groups);
    return fields;
  }
}
