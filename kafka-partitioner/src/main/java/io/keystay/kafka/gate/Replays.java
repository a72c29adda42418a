package io.keystay.kafka.gate;

import io.keystay.kafka.internal.control.GrowthRecord;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;

/**
 * The partitions in which the application has sought. Its group's commits may have passed a cut
 * long ago, so there its own position must pass too. For the polling thread.
 */
final class Replays {
  private final Consumer<?, ?> consumer;
  private final Set<TopicPartition> sought = new HashSet<>();

  Replays(Consumer<?, ?> consumer) {
    this.consumer = consumer;
  }

  void add(TopicPartition partition) {
    sought.add(partition);
  }

  void removeAll(Collection<TopicPartition> partitions) {
    partitions.forEach(sought::remove);
  }

  boolean havePassed(GrowthRecord growth) {
    return sought.stream()
        .filter(partition -> partition.topic().equals(growth.topic()))
        .noneMatch(old -> growth.precedesCut(old.partition(), Gate.position(consumer, old)));
  }
}
