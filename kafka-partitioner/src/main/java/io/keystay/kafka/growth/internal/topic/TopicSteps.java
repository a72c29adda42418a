package io.keystay.kafka.growth.internal.topic;

import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.plan.Reporter;
import io.keystay.kafka.growth.internal.topic.Readers.Reader;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.ControlWriter;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.TopicHistory;
import io.keystay.kafka.internal.text.Printable;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ApiException;

/** The work on one user's topic that every kind of growth shares. Each part can be run again. */
public final class TopicSteps {
  private TopicSteps() {}

  /** Returns the partitions that a growth adds. */
  public static List<TopicPartition> added(GrowthRecord growth) {
    return Topics.partitions(growth.topic(), growth.to()).subList(growth.from(), growth.to());
  }

  public static String describeAdded(GrowthRecord growth) {
    return growth.to() - growth.from() == 1
        ? "partition " + growth.from()
        : "partitions " + growth.from() + " to " + (growth.to() - 1);
  }

  public static String describe(Duration time) {
    return time.toMillisPart() == 0 ? time.toSeconds() + " s" : time.toMillis() + " ms";
  }

  /** Refuses if partitions no longer end where they did when the plan was made. */
  public static void requireUnwritten(Connection kafka, Map<TopicPartition, Long> endsWhenPlanned) {
    kafka
        .topics()
        .endOffsets(endsWhenPlanned.keySet())
        .forEach(
            (partition, end) -> {
              if (!end.equals(endsWhenPlanned.get(partition))) {
                throw new Refusal(
                    RefusalCode.ACTIVE_PRODUCER,
                    "Topic '" + partition.topic() + "' has been written to since it was checked.",
                    "Close its producers, and run the growth again.");
              }
            });
  }

  /** Records that gates must hold the partitions that a growth is about to add. */
  public static void hold(Connection kafka, GrowthRecord growth) {
    hold(kafka, growth, growth.from());
  }

  /** As {@link #hold(Connection, GrowthRecord)}, for a topic that may have some of them already. */
  public static void hold(Connection kafka, GrowthRecord growth, int countWhenPlanned) {
    requireCount(kafka, growth.topic(), countWhenPlanned);
    if (!isCut(ControlTopic.history(kafka, growth.topic()), growth)) {
      ControlWriter.put(kafka, growth.toControlRecord());
    }
  }

  /** Returns offset 0 of each new partition in which a group has no commit. */
  public static Map<TopicPartition, OffsetAndMetadata> missingStarts(
      Connection kafka, GrowthRecord growth, String group) {
    Map<TopicPartition, OffsetAndMetadata> starts = new HashMap<>();
    added(growth).forEach(partition -> starts.put(partition, new OffsetAndMetadata(0)));
    starts.keySet().removeAll(kafka.groups().committed(group).keySet());
    return starts;
  }

  /** Commits offset 0 of the new partitions for a group that has no members. */
  public static void seed(Connection kafka, GrowthRecord growth, String group, Reporter listener) {
    try {
      kafka.groups().commit(group, missingStarts(kafka, growth, group));
    } catch (ApiException e) {
      // The operator has accepted the risk for this group; the gated ones must not wait on it.
      listener.onResult(
          "Could not set the offsets of group '%s', which may have started: %s"
              .formatted(Printable.text(group), e.getMessage()));
    }
  }

  /**
   * Returns the groups for a cut. One with commits needs no entry, which would bind its namesake.
   */
  public static List<String> lackingStarts(GrowthRecord growth, List<Reader> readers) {
    List<TopicPartition> added = added(growth);
    return readers.stream()
        .filter(reader -> !reader.committed().containsAll(added))
        .map(Reader::group)
        .toList();
  }

  /** Records the cut at the present ends of the old partitions. */
  public static void cut(Connection kafka, GrowthRecord growth, Reporter listener) {
    List<TopicPartition> old = Topics.partitions(growth.topic(), growth.from());
    Map<TopicPartition, Long> ends = kafka.topics().endOffsets(old);
    cut(kafka, growth, old.stream().map(ends::get).toList(), listener);
  }

  /** Records the cut at the given offsets, which are listed by partition. */
  public static void cut(
      Connection kafka, GrowthRecord growth, List<Long> ends, Reporter listener) {
    TopicHistory history = ControlTopic.history(kafka, growth.topic());
    if (isCut(history, growth)) {
      listener.onResult("Another run has recorded the cut.");
      return;
    }
    requireCount(kafka, growth.topic(), history.latest().orElse(growth).to());
    List<String> groups = lackingStarts(growth, Readers.of(kafka, growth.topic()));
    ControlWriter.put(
        kafka, growth.withCut(ends.subList(0, growth.from()), groups).toControlRecord());
  }

  private static boolean isCut(TopicHistory history, GrowthRecord growth) {
    return history.growths().stream()
        .anyMatch(recorded -> recorded.hasCut() && recorded.from() == growth.from());
  }

  /** A broker may not have heard of partitions that were just added, so only more is an error. */
  private static void requireCount(Connection kafka, String topic, int expected) {
    int count = kafka.topics().partitionCount(topic);
    if (count > expected) {
      throw new Refusal(
          RefusalCode.CHANGED_MEANWHILE,
          "Someone else has grown topic '%s' to %d partitions meanwhile.".formatted(topic, count),
          "Run a growth to " + count + ", which finishes whatever is left.");
    }
  }
}
