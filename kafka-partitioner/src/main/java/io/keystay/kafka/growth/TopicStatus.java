package io.keystay.kafka.growth;

import static java.util.Comparator.comparing;

import io.keystay.kafka.Base;
import io.keystay.kafka.growth.internal.status.GroupStatuses;
import io.keystay.kafka.growth.internal.status.GrowthStatuses;
import io.keystay.kafka.growth.status.GroupStatus;
import io.keystay.kafka.growth.status.GrowthUnderWay;
import io.keystay.kafka.growth.status.PastGrowth;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.control.ControlState;
import io.keystay.kafka.internal.control.TopicHistory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/**
 * What the cluster records of a topic, and how its growths stand.
 *
 * <p>Reading it writes nothing. While a growth is under way it takes up to six seconds, to see
 * whether that growth's command lives.
 *
 * @param base empty if the topic has not been adopted
 * @param activePartitions how many of its partitions coordinated producers use
 * @param growths the oldest first
 * @param groups the consumer groups that read it, in the order of their names
 */
public record TopicStatus(
    String topic,
    Optional<Base> base,
    int activePartitions,
    int partitions,
    List<PastGrowth> growths,
    Optional<GrowthUnderWay> underWay,
    List<GroupStatus> groups) {

  /**
   * Reads the status of one topic.
   *
   * @param clientConfig the settings that connect any Kafka client to the cluster
   * @throws UnknownTopicOrPartitionException if there is no such topic
   */
  public static TopicStatus read(Map<String, ?> clientConfig, String topic) {
    return read(clientConfig, control -> List.of(topic), history -> true).stream()
        .findFirst()
        .orElseThrow(() -> new UnknownTopicOrPartitionException("There is no topic " + topic));
  }

  /**
   * Reads the status of each topic whose name has a record, in the order of their names. Groups are
   * left out for a topic that has never begun to grow, where no gate can hold anything.
   */
  public static List<TopicStatus> readAll(Map<String, ?> clientConfig) {
    return read(clientConfig, TopicHistory::topics, history -> !history.growths().isEmpty());
  }

  private static List<TopicStatus> read(
      Map<String, ?> clientConfig,
      Function<ControlState, List<String>> names,
      Predicate<TopicHistory> withGroups) {
    try (var kafka = Connection.open(clientConfig);
        var growths = new GrowthStatuses(kafka)) {
      ControlState control = growths.read();
      growths.watch(kafka.topics().describe(names.apply(control)).values());
      List<TopicStatus> all = new ArrayList<>();
      // A growth may have added partitions during the watch.
      for (TopicDescription topic : kafka.topics().describe(names.apply(control)).values()) {
        int count = topic.partitions().size();
        TopicHistory history = TopicHistory.of(control, topic);
        var groups = new GroupStatuses(kafka, topic.name(), count, history);
        all.add(
            new TopicStatus(
                topic.name(),
                history.base(count).map(Base::parse),
                history.activeCount(count),
                count,
                GrowthStatuses.past(history),
                growths.underWay(history),
                withGroups.test(history) ? groups.read() : List.of()));
      }
      return all.stream().sorted(comparing(TopicStatus::topic)).toList();
    }
  }
}
