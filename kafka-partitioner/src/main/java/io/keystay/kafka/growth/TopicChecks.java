package io.keystay.kafka.growth;

import static io.keystay.kafka.internal.Connection.await;
import static java.util.stream.Collectors.joining;

import io.keystay.kafka.Base;
import io.keystay.kafka.growth.Readers.Gating;
import io.keystay.kafka.growth.Readers.Reader;
import io.keystay.kafka.internal.Connection;
import io.keystay.kafka.internal.ControlTopic;
import io.keystay.kafka.internal.GrowthHistory;
import io.keystay.kafka.internal.GrowthRecord;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.admin.CreatePartitionsOptions;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.RetriableException;

/** What must hold before a user's topic grows, on its own or as an application's input. */
final class TopicChecks {
  private TopicChecks() {}

  /** Refuses a topic that is Kafka's, Keystay's or a Kafka Streams application's own. */
  static void requireUsersTopic(
      Connection kafka, TopicDescription topic, Optional<String> growingApplication) {
    if (topic.isInternal() || topic.name().equals(ControlTopic.NAME)) {
      throw new GrowthRefusedException(
          "Topic '" + topic.name() + "' is internal to Kafka or Keystay.",
          "Leave its size as it is.");
    }
    Optional<String> owner = Readers.owner(kafka, topic.name());
    if (owner.isPresent() && !owner.equals(growingApplication)) {
      throw new GrowthRefusedException(
          "Topic '%s' belongs to the Kafka Streams application '%s'."
              .formatted(topic.name(), owner.get()),
          "Grow that application (--application-id), which grows its topics together.");
    }
  }

  /** A hold whose partitions were never added binds nobody, and the next one replaces it. */
  static void requireSameBase(GrowthHistory history, int count, Base base) {
    for (GrowthRecord earlier : history.growths()) {
      if (earlier.from() < count && !earlier.placement().base().equals(base)) {
        throw new GrowthRefusedException(
            "Topic '%s' has grown before with base %s, and a topic keeps its base for life."
                .formatted(earlier.topic(), earlier.placement().base()),
            "Give that base.");
      }
    }
  }

  /** Finds a missing permission, or a policy of the cluster, before anything is written. */
  static void requireClustersConsent(Connection kafka, String topic, int partitions) {
    var increase = Map.of(topic, NewPartitions.increaseTo(partitions));
    var dryRun = new CreatePartitionsOptions().validateOnly(true);
    try {
      Connection.retrying(() -> await(kafka.admin().createPartitions(increase, dryRun).all()));
    } catch (RetriableException unreachable) {
      throw unreachable;
    } catch (ApiException e) {
      throw new GrowthRefusedException(
          "The cluster would not add partitions to '%s': %s".formatted(topic, e.getMessage()),
          "Growth needs the permission Alter on the topic, and a broker for each replica.");
    }
  }

  /** Finds out, without writing, whether rows of the topic may be moved. */
  static void requireWritable(Connection kafka, String topic) {
    var options = new DescribeTopicsOptions().includeAuthorizedOperations(true);
    var answer = kafka.admin().describeTopics(List.of(topic), options).allTopicNames();
    for (TopicDescription description : await(answer).values()) {
      Set<AclOperation> allowed = description.authorizedOperations();
      if (allowed != null && !allowed.contains(AclOperation.WRITE)) {
        throw new GrowthRefusedException(
            "You may not write to '" + topic + "'.", "Moving its rows needs the permission Write.");
      }
    }
  }

  /** Returns whether the topic is compacted, which it may be only if its values are to move. */
  static boolean checkCompaction(Connection kafka, String topic, boolean movesValues) {
    String policy = kafka.settings(topic).get(TopicConfig.CLEANUP_POLICY_CONFIG).value();
    boolean compacted = policy.contains(TopicConfig.CLEANUP_POLICY_COMPACT);
    if (compacted && !movesValues) {
      throw new GrowthRefusedException(
          ("Topic '%s' is compacted: a moved key's old value would stay behind, and outlive its"
                  + " delete.")
              .formatted(topic),
          "Close its producers, and ask for the values to be moved (--move-values).");
    }
    return compacted;
  }

  /** Refuses while a group shows no gate, unless the operator has accepted that for it. */
  static void requireGates(List<Reader> readers, Set<String> allowedGroups) {
    List<Reader> atRisk =
        readers.stream()
            .filter(r -> r.gating() != Gating.GATED && !allowedGroups.contains(r.group()))
            .toList();
    if (atRisk.isEmpty()) {
      return;
    }
    boolean streams = atRisk.stream().anyMatch(reader -> reader.gating() == Gating.STREAMS);
    throw new GrowthRefusedException(
        atRisk.stream().map(Reader::describe).collect(joining(" "))
            + " Without a gate, a group can see moved keys out of order, and skip records.",
        (streams ? "Grow an application that has state as a whole (--application-id). " : "")
            + "Run each group on GatedConsumer, or accept the risk for it (--allow-ungated GROUP).");
  }
}
