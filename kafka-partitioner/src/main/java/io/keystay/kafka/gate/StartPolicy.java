package io.keystay.kafka.gate;

import io.keystay.kafka.gate.Watch.Topic;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.GrowthRecord;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;

/**
 * Decides where a consumer starts in the partitions of one assignment that have no commit. A group
 * must miss nothing in a partition that is younger than itself; in any other, its own reset policy
 * applies.
 */
final class StartPolicy {
  private final Consumer<?, ?> consumer;
  private final Map<TopicPartition, Long> before;
  private final Map<GrowthRecord, Boolean> predated = new HashMap<>();

  /**
   * @param before the consumer's positions before the rebalance. New partitions cause one, and the
   *     reset policy would skip what the old ones got meanwhile.
   */
  StartPolicy(Consumer<?, ?> consumer, Map<TopicPartition, Long> before) {
    this.consumer = consumer;
    this.before = before;
  }

  /** Seeks if need be, and returns whether the partition is younger than the group. */
  boolean start(TopicPartition partition, Topic topic) {
    Optional<GrowthRecord> origin = topic.history().origin(partition.partition());
    if (partition.partition() < topic.firstCount()
        && origin.filter(growth -> predated.computeIfAbsent(growth, this::predates)).isEmpty()) {
      Optional.ofNullable(before.get(partition)).ifPresent(at -> consumer.seek(partition, at));
      return false;
    }
    consumer.seekToBeginning(List.of(partition));
    if (origin.isEmpty() && partition.partition() < topic.partitions()) {
      Gate.LOG.warn(
          "{} was added by hand, and not by a growth. It is read from its beginning, but the keys"
              + " that producers move there may arrive out of order. Coordinated producers move"
              + " none until Keystay grows the topic to the count that it has now.",
          partition);
    }
    return true;
  }

  /** A growth lists only the groups that it could see, so a commit before the cut counts too. */
  private boolean predates(GrowthRecord growth) {
    if (!growth.hasCut() || growth.groups().contains(consumer.groupMetadata().groupId())) {
      return true;
    }
    Set<TopicPartition> old = Set.copyOf(Topics.partitions(growth.topic(), growth.from()));
    return consumer.committed(old).entrySet().stream()
        .filter(commit -> commit.getValue() != null)
        .anyMatch(c -> growth.precedesCut(c.getKey().partition(), c.getValue().offset()));
  }
}
