package io.keystay.kafka.internal.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;

/**
 * The header on the copies and tombstones that moving a topic's rows writes. It names the topic as
 * well as the new partition count, because Kafka Streams passes headers on to other topics.
 */
public record MoveMarker(String topic, int partitions) implements Header {
  private static final String HEADER = "keystay.moved";

  /** Beside the marker, on the copy of a producer's delete: that tombstone does delete its key. */
  public static final String DELETE_HEADER = "keystay.moved.delete";

  @Override
  public String key() {
    return HEADER;
  }

  @Override
  public byte[] value() {
    return (topic + ":" + partitions).getBytes(UTF_8);
  }

  /** Returns whether the growth to so many partitions wrote the record. */
  public static boolean isOn(ConsumerRecord<?, ?> record, int partitions) {
    return text(record).equals(record.topic() + ":" + partitions);
  }

  /** Returns whether any growth of the record's topic wrote it. */
  public static boolean isOn(ConsumerRecord<?, ?> record) {
    return text(record).startsWith(record.topic() + ":");
  }

  /** Returns whether the record deletes only the original of a moved row, and not its key. */
  public static boolean deletesOriginal(ConsumerRecord<byte[], byte[]> record) {
    return record.value() == null
        && isOn(record)
        && record.headers().lastHeader(DELETE_HEADER) == null;
  }

  private static String text(ConsumerRecord<?, ?> record) {
    Header header = record.headers().lastHeader(HEADER);
    return header == null || header.value() == null ? "" : new String(header.value(), UTF_8);
  }
}
