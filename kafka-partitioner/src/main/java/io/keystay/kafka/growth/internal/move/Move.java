package io.keystay.kafka.growth.internal.move;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keystay.kafka.Placement;
import io.keystay.kafka.internal.control.KeyLayout;
import java.util.Arrays;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;

/**
 * Which rows of a compacted topic move, and where.
 *
 * @param hasProducers whether it is a user's topic, and not a changelog
 */
public record Move(
    String topic, KeyLayout layout, Placement from, Placement to, boolean hasProducers) {
  /**
   * The header on what a move writes. It names the topic as well as the new partition count,
   * because Kafka Streams passes headers on to other topics.
   */
  private static final String HEADER = "keystay.moved";

  /** The home of a row that does not have the layout. */
  static final int NOWHERE = -1;

  public static Move ofValues(String topic, int from, Placement to) {
    return new Move(topic, KeyLayout.PLAIN, Placement.of(to.base(), from), to, true);
  }

  public int oldHome(byte[] row) {
    return home(from, row);
  }

  public int newHome(byte[] row) {
    return home(to, row);
  }

  public Header mark() {
    return new RecordHeader(HEADER, (topic + ":" + to.partitions()).getBytes(UTF_8));
  }

  /** Returns whether this move wrote the record, in this run or an earlier one. */
  public boolean wrote(ConsumerRecord<byte[], byte[]> record) {
    Header header = record.headers().lastHeader(HEADER);
    return header != null && Arrays.equals(header.value(), mark().value());
  }

  /** Returns whether any move of the record's topic wrote it. */
  public static boolean isMarked(ConsumerRecord<byte[], byte[]> record) {
    Header header = record.headers().lastHeader(HEADER);
    return header != null
        && header.value() != null
        && new String(header.value(), UTF_8).startsWith(record.topic() + ":");
  }

  private int home(Placement placement, byte[] row) {
    byte[] key = layout.keyOf(row);
    return key == null ? NOWHERE : placement.partitionOf(key);
  }
}
