package io.keystay.kafka;

import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.Uuid;

/**
 * The most partitions that each topic was seen to have. Thread-safe.
 *
 * <p>A topic never shrinks, but a producer's view of it can: the producer believes whichever broker
 * answered last, and that one may lag. A key that went back to its old partition would lose its
 * order, so the larger count stands, and the producer holds such records until it finds their
 * leader again. Counts go by topic id, so a topic that is deleted and made again starts afresh.
 */
final class PartitionCounts {
  private static final int SPARE_TOPICS = 1_024;

  private final ConcurrentMap<Uuid, Integer> largest = new ConcurrentHashMap<>();

  int of(String topic, Cluster cluster) {
    int partitions = cluster.partitionsForTopic(topic).size();
    if (partitions == 0) {
      throw new IllegalArgumentException("The metadata has no partitions for the topic " + topic);
    }
    Uuid id = cluster.topicId(topic);
    if (id.equals(Uuid.ZERO_UUID)) {
      return partitions; // Brokers before 2.8 have no topic ids.
    }
    if (largest.size() > SPARE_TOPICS + 2 * cluster.topics().size()) {
      largest.keySet().removeIf(known -> cluster.topicName(known) == null);
    }
    return largest.merge(id, partitions, Math::max);
  }
}
