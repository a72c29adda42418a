package io.keystay.kafka.gate;

import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * In topics that have grown, commits the position of partitions that have given the application no
 * record yet.
 *
 * <p>A consumer that starts at the end of a quiet partition leaves no trace if it commits only what
 * it has processed, and the group's gates would wait for records that nobody will read. With no
 * record handed out, the position is safe to commit. For the polling thread.
 */
final class IdleCommits {
  private static final Duration PERIOD = Duration.ofMillis(500);
  private static final Duration TIMEOUT = Duration.ofSeconds(1);

  private final Consumer<?, ?> consumer;
  private final Map<TopicPartition, @Nullable OffsetAndMetadata> idle = new HashMap<>();
  private long due = System.nanoTime();

  IdleCommits(Consumer<?, ?> consumer) {
    this.consumer = consumer;
  }

  void add(TopicPartition partition, @Nullable OffsetAndMetadata commit) {
    idle.put(partition, commit);
  }

  void removeAll(Collection<TopicPartition> partitions) {
    partitions.forEach(idle::remove);
  }

  void commitIfDue(Set<String> grownTopics) {
    if (grownTopics.isEmpty() || System.nanoTime() - due < 0) {
      return;
    }
    Map<TopicPartition, OffsetAndMetadata> commits = new HashMap<>();
    idle.forEach(
        (partition, last) -> {
          if (grownTopics.contains(partition.topic())) {
            long position = Gate.position(consumer, partition);
            if (position > (last == null ? -1 : last.offset())) {
              String metadata = last == null ? "" : last.metadata();
              commits.put(partition, new OffsetAndMetadata(position, metadata));
            }
          }
        });
    try {
      if (!commits.isEmpty()) {
        consumer.commitSync(commits, TIMEOUT);
        idle.putAll(commits);
      }
    } catch (RebalanceInProgressException | CommitFailedException | TimeoutException e) {
      // The next round tries again.
    }
    due = System.nanoTime() + PERIOD.toNanos();
  }
}
