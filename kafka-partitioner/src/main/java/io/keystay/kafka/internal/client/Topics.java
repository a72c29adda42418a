package io.keystay.kafka.internal.client;

import static io.keystay.kafka.internal.client.Blocking.await;
import static io.keystay.kafka.internal.client.Blocking.retrying;
import static java.util.stream.Collectors.toMap;

import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidPartitionsException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** Blocking forms of the admin calls about topics. Thread-safe. */
public final class Topics {
  private final Admin admin;

  Topics(Admin admin) {
    this.admin = admin;
  }

  /** Returns the topic's description, or nothing if there is no such topic. */
  public Optional<TopicDescription> describe(String topic) {
    return Optional.ofNullable(describe(List.of(topic)).get(topic));
  }

  /** Returns the descriptions of those topics that exist, by name. */
  public Map<String, TopicDescription> describe(Collection<String> topics) {
    Map<String, TopicDescription> found = new HashMap<>();
    for (var answer : admin.describeTopics(topics).topicNameValues().entrySet()) {
      try {
        found.put(answer.getKey(), await(answer.getValue()));
      } catch (UnknownTopicOrPartitionException | InvalidTopicException absent) {
        // A name that Kafka forbids is absent too.
      } catch (TopicAuthorizationException unnamed) {
        throw new TopicAuthorizationException(Set.of(answer.getKey()));
      }
    }
    return found;
  }

  /** Returns the number of partitions of a topic that must exist. */
  public int partitionCount(String topic) {
    return describe(topic)
        .orElseThrow(() -> new UnknownTopicOrPartitionException("There is no topic " + topic))
        .partitions()
        .size();
  }

  /** Returns the topic's settings, with the broker's defaults filled in. */
  public Config settings(String topic) {
    var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    return await(admin.describeConfigs(List.of(resource)).all()).values().iterator().next();
  }

  /** Brings a topic to at least so many partitions, and waits until each has a leader. */
  public void growTo(String topic, int total) {
    try {
      await(admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(total))).all());
    } catch (InvalidPartitionsException e) {
      // The controller says this if the partitions exist already, as after a retried request.
      retrying(() -> requirePartitions(topic, total));
    }
    awaitLeaders(topic, total);
  }

  /** Waits until a topic that was just created or grown answers on its first partitions. */
  public void awaitLeaders(String topic, int count) {
    retrying(() -> endOffsets(requirePartitions(topic, count)));
  }

  private List<TopicPartition> requirePartitions(String topic, int count) {
    if (partitionCount(topic) < count) {
      throw new UnknownTopicOrPartitionException(topic + " lacks some of " + count + " partitions");
    }
    return partitions(topic, count);
  }

  /** Returns the offsets of the oldest records that are still kept. */
  public Map<TopicPartition, Long> startOffsets(Collection<TopicPartition> partitions) {
    return offsets(partitions, OffsetSpec.earliest());
  }

  /** Returns the high watermarks, which lie past the records of open transactions too. */
  public Map<TopicPartition, Long> endOffsets(Collection<TopicPartition> partitions) {
    return offsets(partitions, OffsetSpec.latest());
  }

  /** Returns where each partition's first record at or after a time is, or else its end. */
  public Map<TopicPartition, Long> offsetsSince(
      Collection<TopicPartition> partitions, Instant time) {
    Map<TopicPartition, Long> found = new HashMap<>(endOffsets(partitions));
    offsets(partitions, OffsetSpec.forTimestamp(time.toEpochMilli()))
        .forEach(
            (partition, offset) ->
                found.computeIfPresent(partition, (same, end) -> offset < 0 ? end : offset));
    return found;
  }

  private Map<TopicPartition, Long> offsets(
      Collection<TopicPartition> partitions, OffsetSpec spec) {
    var request = partitions.stream().collect(toMap(partition -> partition, partition -> spec));
    return await(admin.listOffsets(request).all()).entrySet().stream()
        .collect(toMap(Map.Entry::getKey, entry -> entry.getValue().offset()));
  }

  /** Returns a topic's first partitions, in order. */
  public static List<TopicPartition> partitions(String topic, int count) {
    return IntStream.range(0, count).mapToObj(p -> new TopicPartition(topic, p)).toList();
  }
}
