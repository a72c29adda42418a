package io.keystay.kafka.internal.control;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.TopicDescription;

/**
 * A stretch of each of a topic's partitions in which every misplaced record has a copy at its key's
 * home, so that an application skips the original.
 *
 * @param base with the number of stretches, the placement that the records are misplaced under
 * @param starts the first offset of each stretch
 * @param ends the offset after each stretch
 */
public record CopiedRanges(String base, List<Long> starts, List<Long> ends) {
  private static final int VERSION = 1;

  public CopiedRanges {
    starts = List.copyOf(starts);
    ends = List.copyOf(ends);
  }

  /** Returns what was last resent for an application in one of its topics. */
  public static Optional<CopiedRanges> resent(
      ControlState view, String application, TopicDescription topic) {
    return view.records(resentKey(application, topic)).stream().findAny().map(CopiedRanges::of);
  }

  /** Returns what was last resent in a topic, for each application that reads it. */
  public static List<CopiedRanges> resent(ControlState view, TopicDescription topic) {
    return view.records(resentPrefix(topic)).stream()
        .filter(record -> record.key().endsWith("/" + topic.topicId()))
        .map(CopiedRanges::of)
        .toList();
  }

  /** Returns what each growth of a compacted topic has moved. */
  public static List<CopiedRanges> values(ControlState view, TopicDescription topic) {
    return view.records(valuesPrefix(topic)).stream().map(CopiedRanges::of).toList();
  }

  /** Returns whether an offset lies in its partition's stretch. */
  public boolean spans(int partition, long offset) {
    return partition < ends.size()
        && offset >= starts.get(partition)
        && offset < ends.get(partition);
  }

  /** Returns the record that {@link #resent} finds. */
  public ControlRecord asResent(String application, TopicDescription topic) {
    return toControlRecord(resentKey(application, topic));
  }

  /** Returns a record that {@link #values} finds. */
  public ControlRecord asValues(TopicDescription topic) {
    return toControlRecord(valuesPrefix(topic) + ends.size());
  }

  public static CopiedRanges of(ControlRecord record) {
    record.requireVersionAtMost(VERSION);
    return new CopiedRanges(record.get("base"), record.offsets("starts"), record.offsets("ends"));
  }

  private ControlRecord toControlRecord(String key) {
    return ControlRecord.of(
        key,
        VERSION,
        Map.of(
            "base",
            base,
            "starts",
            ControlRecord.joinOffsets(starts),
            "ends",
            ControlRecord.joinOffsets(ends)));
  }

  private static String resentKey(String application, TopicDescription topic) {
    return resentPrefix(topic) + application + "/" + topic.topicId();
  }

  private static String resentPrefix(TopicDescription topic) {
    return "resent/" + topic.name() + "/";
  }

  private static String valuesPrefix(TopicDescription topic) {
    return "moved/" + topic.name() + "/" + topic.topicId() + "/";
  }
}
