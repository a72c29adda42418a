package io.keystay.kafka.internal.control;

import java.util.Map;

/**
 * A topic's adoption, from which coordinated producers take its base.
 *
 * @param topicId tells the topic from another of the same name
 * @param partitions how many partitions were in use then; later growths have records of their own
 */
public record TopicRecord(String topic, String topicId, String base, int partitions) {
  static final String KEY_PREFIX = "topic/";

  private static final int VERSION = 1;

  public ControlRecord toControlRecord() {
    return ControlRecord.of(
        KEY_PREFIX + topic,
        VERSION,
        Map.of(
            "topic",
            topic,
            "topic.id",
            topicId,
            "base",
            base,
            "partitions",
            Integer.toString(partitions)));
  }

  public static TopicRecord of(ControlRecord record) {
    record.requireVersionAtMost(VERSION);
    return new TopicRecord(
        record.get("topic"),
        record.get("topic.id"),
        record.get("base"),
        record.getInt("partitions"));
  }
}
