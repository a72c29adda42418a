package io.keystay.flink.kafka;

import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.flink.connector.kafka.source.split.KafkaPartitionSplit;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Holds back the watermarks of the old partitions of a growth, in one subtask.
 *
 * <p>The records that wait in a new partition are about as old as the cut. So until they are read,
 * no watermark may come from a record past the cut. A watermark generator does not see offsets, but
 * each checkpoint pairs a split's offset with its watermark. While a split is capped, it therefore
 * emits only those pairs, and only up to the cap.
 */
final class WatermarkCaps {
  /** Flink makes a source's reader and generators apart, but on the thread of their task. */
  private static final ThreadLocal<Map<UUID, WatermarkCaps>> OF_TASK =
      ThreadLocal.withInitial(HashMap::new);

  /** The watermarks of one split. */
  static final class Split {
    private static final long NO_CAP = Long.MAX_VALUE;
    private static final int MARKS_KEPT = 16;

    private final NavigableMap<Long, Long> watermarksByOffset = new TreeMap<>();
    private long cap = NO_CAP;
    private long latest = Long.MIN_VALUE;

    boolean isCapped() {
      return cap != NO_CAP;
    }

    void generated(long watermark) {
      latest = Math.max(latest, watermark);
    }

    /** Notes that all watermarks so far came from records before this offset. */
    void mark(long offset) {
      if (isCapped() && watermarksByOffset.size() < MARKS_KEPT) {
        watermarksByOffset.put(offset, latest);
      }
    }

    /** Returns the highest watermark that may be emitted. */
    long allowed() {
      if (!isCapped()) {
        watermarksByOffset.clear();
        return latest;
      }
      Map.Entry<Long, Long> last = watermarksByOffset.floorEntry(cap);
      if (last == null) {
        return Long.MIN_VALUE;
      }
      watermarksByOffset.headMap(last.getKey()).clear();
      return last.getValue();
    }
  }

  private final Map<String, Split> splits = new HashMap<>();
  private boolean anyCapped;
  private int openings;

  /** The split whose record is being emitted. */
  @Nullable Split current;

  static WatermarkCaps of(UUID source) {
    return OF_TASK.get().computeIfAbsent(source, unused -> new WatermarkCaps());
  }

  Split of(String splitId) {
    return splits.computeIfAbsent(splitId, unused -> new Split());
  }

  /** Takes the caps of a verdict, and whether it has opened a split of this subtask. */
  void set(Map<TopicPartition, Long> caps, boolean opened) {
    splits.values().forEach(split -> split.cap = Split.NO_CAP);
    caps.forEach((partition, cap) -> of(KafkaPartitionSplit.toSplitId(partition)).cap = cap);
    anyCapped = !caps.isEmpty();
    openings += opened ? 1 : 0;
  }

  boolean anyCapped() {
    return anyCapped;
  }

  /** Returns how often splits have been opened. */
  int openings() {
    return openings;
  }
}
