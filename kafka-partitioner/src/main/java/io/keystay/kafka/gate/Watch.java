package io.keystay.kafka.gate;

import io.keystay.kafka.internal.client.LogReader.Stretch;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.TopicHistory;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * All that a gate learns from the cluster, and tells it, other than through its consumer. Calls
 * come from the polling thread, and only {@link #follow} and {@link #read} wait for long.
 */
interface Watch extends AutoCloseable {
  /**
   * A topic that the consumer reads.
   *
   * @param firstCount how many partitions it had when the group's gates first saw it; the group is
   *     older than any beyond those
   * @param history accounts for every one of the partitions
   */
  record Topic(String id, int partitions, int firstCount, TopicHistory history) {}

  /**
   * What a gate has at one moment.
   *
   * @param member its id in the group, or empty if it was assigned its partitions by hand
   * @param generation the group's generation, or {@link #NO_GENERATION} in a rebalance or with no
   *     subscription
   * @param starts see {@link Progress#starts}
   */
  record Report(
      String member,
      int generation,
      Set<TopicPartition> partitions,
      Set<TopicPartition> held,
      Map<TopicPartition, Long> starts) {
    static final int NO_GENERATION = -1;
    static final Report NOTHING = new Report("", NO_GENERATION, Set.of(), Set.of(), Map.of());
  }

  /** Follows these topics from now on, and returns the present state of those that exist. */
  Map<String, Topic> follow(Set<String> topics);

  /** Returns the same map until a topic changes. Throws what went wrong in the background. */
  Map<String, Topic> topics();

  /** Ends the hold once the group has passed the cut of the growth that added its partition. */
  void judge(Hold hold);

  void report(Report report);

  /** Returns the group's commits as they were some seconds ago, the same map until read again. */
  Map<TopicPartition, OffsetAndMetadata> commits();

  /** Returns true, once, if the group waits for this member to give up the generation. */
  boolean awaitsRejoin(int generation);

  /** Shows records as they are stored. */
  void read(List<Stretch> stretches, Consumer<ConsumerRecord<byte[], byte[]>> action);

  @Override
  void close();

  static TopicHistory history(Map<String, Topic> topics, String name) {
    Topic topic = topics.get(name);
    return topic == null ? TopicHistory.EMPTY : topic.history();
  }

  /** Returns the growth whose cut a partition has to wait for. */
  static Optional<GrowthRecord> origin(Map<String, Topic> topics, TopicPartition partition) {
    return history(topics, partition.topic()).origin(partition.partition());
  }
}
