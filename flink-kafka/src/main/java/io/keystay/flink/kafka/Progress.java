package io.keystay.flink.kafka;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.kafka.common.TopicPartition;

/**
 * How far the whole job has processed some partitions. A reader sends it for the splits that it is
 * given, and after each checkpoint.
 *
 * @param offsets the next offset of each, or one of the markers of {@link KafkaPartitionSplit}
 * @param reading those that are known to have been let through the gate
 * @param asks whether the reader has new splits, and waits for a {@link Verdict} on them
 */
record Progress(Map<TopicPartition, Long> offsets, Set<TopicPartition> reading, boolean asks)
    implements SourceEvent {
  static final Progress NONE = new Progress(Map.of(), Set.of(), false);

  /** Returns this with a later report laid over it. */
  Progress then(Progress later) {
    Map<TopicPartition, Long> allOffsets = new HashMap<>(offsets);
    allOffsets.putAll(later.offsets);
    Set<TopicPartition> allReading = new HashSet<>(reading);
    allReading.removeAll(later.offsets.keySet());
    allReading.addAll(later.reading);
    return new Progress(allOffsets, allReading, false);
  }
}
