package io.keystay.flink.kafka;

import java.util.Map;
import java.util.Set;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.kafka.common.TopicPartition;

/**
 * What the readers may do. A partition that is neither open nor held has yet to be judged.
 *
 * @param held the partitions that wait for the cut of a growth
 * @param caps for each partition that others wait for, the offset up to which its records may
 *     advance the watermark
 */
record Verdict(Set<TopicPartition> open, Set<TopicPartition> held, Map<TopicPartition, Long> caps)
    implements SourceEvent {
  static final Verdict NONE = new Verdict(Set.of(), Set.of(), Map.of());
}
