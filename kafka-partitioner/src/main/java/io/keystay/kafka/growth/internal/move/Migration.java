package io.keystay.kafka.growth.internal.move;

import io.keystay.kafka.Placement;
import io.keystay.kafka.internal.control.KeyLayout;
import io.keystay.kafka.internal.control.MoveMarker;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;

/**
 * Which rows of a compacted topic move, and where.
 *
 * @param hasProducers whether it is a user's topic, and not a changelog
 */
public record Migration(
    String topic, KeyLayout layout, Placement from, Placement to, boolean hasProducers) {
  /** The home of a row that does not have the layout. */
  private static final int NOWHERE = -1;

  public static Migration ofValues(String topic, int from, Placement to) {
    return new Migration(topic, KeyLayout.PLAIN, Placement.of(to.base(), from), to, true);
  }

  int oldHome(byte[] row) {
    return home(from, row);
  }

  public int newHome(byte[] row) {
    return home(to, row);
  }

  /** Returns whether this migration wrote the record, in this run or an earlier one. */
  boolean wrote(ConsumerRecord<byte[], byte[]> record) {
    return MoveMarker.isOn(record, to.partitions());
  }

  /**
   * Returns what moves a row: its copy, and the original's tombstone. A changelog's copies carry no
   * marker, since some stores would restore it as part of the row.
   */
  List<ProducerRecord<byte[], byte[]>> recordsFor(RowVersion row) {
    Header marker = new MoveMarker(topic, to.partitions());
    List<Header> headers = new ArrayList<>(row.headers());
    if (hasProducers) {
      headers.add(marker);
    }
    if (hasProducers && row.value() == null) {
      headers.add(new RecordHeader(MoveMarker.DELETE_HEADER, new byte[0]));
    }
    Long time = row.timestamp() < 0 ? null : row.timestamp();
    return List.of(
        new ProducerRecord<>(topic, newHome(row.key()), time, row.key(), row.value(), headers),
        new ProducerRecord<>(topic, row.partition(), time, row.key(), null, List.of(marker)));
  }

  private int home(Placement placement, byte[] row) {
    byte[] key = layout.keyOf(row);
    return key == null ? NOWHERE : placement.partitionOf(key);
  }
}
