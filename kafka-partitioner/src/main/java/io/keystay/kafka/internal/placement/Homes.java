package io.keystay.kafka.internal.placement;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import io.keystay.kafka.internal.control.CopiedRanges;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.MoveMarker;
import io.keystay.kafka.internal.control.Stamp;
import io.keystay.kafka.internal.control.TopicHistory;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * The one rule for whether a record is misplaced: it has a key, and lies outside that key's home
 * for no reason that its stamp gives. An instance applies the rule across a topic's growths, and is
 * immutable.
 */
public final class Homes {
  private final List<GrowthRecord> growths;
  private final List<Placement> placements;

  private Homes(List<GrowthRecord> growths) {
    this.growths = growths;
    this.placements = growths.stream().map(Homes::placement).toList();
  }

  public static Homes of(TopicHistory history) {
    return new Homes(history.growths());
  }

  /** Returns the placement after a growth. */
  public static Placement placement(GrowthRecord growth) {
    return Placement.of(Base.parse(growth.base()), growth.to());
  }

  public static boolean isMisplaced(Placement placement, ConsumerRecord<byte[], byte[]> record) {
    return isMisplaced(placement, record, record.key());
  }

  /**
   * Returns whether a record lies with the state of its whole key. To a store, it is no excuse that
   * the record spilled from a bounded topic, or was placed by a part of its key.
   */
  public static boolean isAtHome(Placement placement, ConsumerRecord<byte[], byte[]> record) {
    return record.key() == null || placement.partitionOf(record.key()) == record.partition();
  }

  /** As {@link #isMisplaced(Placement, ConsumerRecord)}, for a record that is deserialized. */
  public static boolean isMisplaced(
      Placement placement, ConsumerRecord<?, ?> record, byte @Nullable [] key) {
    if (key == null || placement.partitionOf(key) == record.partition()) {
      return false;
    }
    return Stamp.of(record)
        .map(
            stamp ->
                !stamp.bounded()
                    && placement.partitionOf(stamp.placingPart(key)) != record.partition())
        .orElse(true);
  }

  /**
   * Returns whether a record lies where no producer should have put it when it was written. Keys
   * move only to new partitions, so a key that is at home under a later count was at home under an
   * earlier one too.
   */
  public boolean isMisplaced(ConsumerRecord<?, ?> record, byte @Nullable [] key) {
    int partition = record.partition();
    for (int i = 0; i < growths.size(); i++) {
      GrowthRecord growth = growths.get(i);
      if (growth.appliesAt(partition, record.offset())) {
        Placement placement = placements.get(i);
        // Someone may have added the new partitions in several steps, with producers following
        // each.
        return isMisplaced(placement, record, key)
            && !MoveMarker.isOn(record)
            && (partition < growth.from()
                || isMisplaced(Placement.of(placement.base(), partition + 1), record, key));
      }
    }
    return false;
  }

  /** Returns whether a record is a misplaced original that has a copy at its key's home. */
  public static boolean hasCopy(CopiedRanges copied, ConsumerRecord<byte[], byte[]> record) {
    return copied.spans(record.partition(), record.offset())
        && !isAtHome(Placement.of(Base.parse(copied.base()), copied.ends().size()), record);
  }
}
