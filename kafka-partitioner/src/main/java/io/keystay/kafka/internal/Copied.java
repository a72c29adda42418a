package io.keystay.kafka.internal;

import static java.util.stream.Collectors.joining;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * A stretch of each of a topic's partitions in which every misplaced record has a copy at its key's
 * home, so that an application skips the original.
 *
 * @param placement what the records are misplaced under
 * @param starts the first offset of each stretch
 * @param ends the offset after each stretch
 */
public record Copied(Placement placement, List<Long> starts, List<Long> ends) {
  private static final int VERSION = 1;

  public Copied {
    starts = List.copyOf(starts);
    ends = List.copyOf(ends);
  }

  /** Returns what was last resent for an application in one of its topics. */
  public static Optional<Copied> resent(
      ControlTopic view, String application, TopicDescription topic) {
    return view.records(resentKey(application, topic)).stream().findAny().map(Copied::of);
  }

  /** Returns what was last resent in a topic, for each application that reads it. */
  public static List<Copied> resent(ControlTopic view, TopicDescription topic) {
    return view.records(resentPrefix(topic)).stream()
        .filter(record -> record.key().endsWith("/" + topic.topicId()))
        .map(Copied::of)
        .toList();
  }

  /** Returns what each growth of a compacted topic has moved. */
  public static List<Copied> values(ControlTopic view, TopicDescription topic) {
    return view.records(valuesPrefix(topic)).stream().map(Copied::of).toList();
  }

  /** Returns whether a record is such an original. */
  public boolean covers(ConsumerRecord<byte[], byte[]> record) {
    int partition = record.partition();
    return partition < ends.size()
        && record.offset() >= starts.get(partition)
        && record.offset() < ends.get(partition)
        && record.key() != null
        && placement.partitionOf(record.key()) != partition;
  }

  /** Returns the record that {@link #resent} finds. */
  public ControlRecord asResent(String application, TopicDescription topic) {
    return toControlRecord(resentKey(application, topic));
  }

  /** Returns a record that {@link #values} finds. */
  public ControlRecord asValues(TopicDescription topic) {
    return toControlRecord(valuesPrefix(topic) + placement.partitions());
  }

  public static Copied of(ControlRecord record) {
    List<Long> ends = offsets(record.requireVersionAtMost(VERSION).get("ends"));
    return new Copied(
        Placement.of(Base.parse(record.get("base")), ends.size()),
        offsets(record.get("starts")),
        ends);
  }

  private ControlRecord toControlRecord(String key) {
    return ControlRecord.of(
        key,
        VERSION,
        Map.of("base", placement.base().toString(), "starts", text(starts), "ends", text(ends)));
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

  private static String text(List<Long> offsets) {
    return offsets.stream().map(String::valueOf).collect(joining(","));
  }

  private static List<Long> offsets(String text) {
    return Arrays.stream(text.split(",")).map(Long::valueOf).toList();
  }
}
