package io.keystay.kafka.growth.internal.topic;

import static io.keystay.kafka.internal.client.Blocking.await;
import static java.util.stream.Collectors.joining;

import io.keystay.kafka.Base;
import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.topic.Readers.Gating;
import io.keystay.kafka.growth.internal.topic.Readers.Reader;
import io.keystay.kafka.growth.plan.GrowthOption;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.ControlWriter;
import io.keystay.kafka.internal.control.TopicHistory;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.admin.CreatePartitionsOptions;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TopicExistsException;

/** What must hold before a user's topic grows, on its own or as an application's input. */
public final class TopicChecks {
  private TopicChecks() {}

  /** Refuses a topic that is Kafka's, Keystay's or a Kafka Streams application's own. */
  public static void requireUsersTopic(
      Connection kafka, TopicDescription topic, Optional<String> growingApplication) {
    if (topic.isInternal() || topic.name().equals(ControlTopic.NAME)) {
      throw new Refusal(
          RefusalCode.INTERNAL_TOPIC,
          "Topic '" + topic.name() + "' is internal to Kafka or Keystay.",
          "Leave its size as it is.");
    }
    Optional<String> owner = Readers.owner(kafka, topic.name());
    if (owner.isPresent() && !owner.equals(growingApplication)) {
      throw new Refusal(
          RefusalCode.INTERNAL_TOPIC,
          "Topic '%s' belongs to the Kafka Streams application '%s'."
              .formatted(topic.name(), owner.get()),
          "Grow that application, which grows its topics together.",
          GrowthOption.APPLICATION);
    }
  }

  public static void requireSameBase(String topic, TopicHistory history, int count, Base base) {
    String recorded = history.base(count).orElse(base.toString());
    if (!recorded.equals(base.toString())) {
      throw new Refusal(
          RefusalCode.WRONG_BASE,
          "Topic '%s' is recorded with base %s, and a topic keeps its base for life."
              .formatted(topic, recorded),
          "Give that base.",
          GrowthOption.BASE);
    }
  }

  /** Finds a missing permission, or a policy of the cluster, before anything is written. */
  public static void requireClustersConsent(Connection kafka, String topic, int partitions) {
    MinimumBroker.require(kafka.admin());
    var increase = Map.of(topic, NewPartitions.increaseTo(partitions));
    var dryRun = new CreatePartitionsOptions().validateOnly(true);
    try {
      Blocking.retrying(() -> await(kafka.admin().createPartitions(increase, dryRun).all()));
    } catch (RetriableException unreachable) {
      throw unreachable;
    } catch (ApiException e) {
      throw new Refusal(
          RefusalCode.NOT_PERMITTED,
          "The cluster would not add partitions to '%s': %s".formatted(topic, e.getMessage()),
          "Growth needs the permission Alter on the topic, and a broker for each replica.");
    }
    requireAllGroupsVisible(kafka);
  }

  /** Finds out, without writing, whether the topic may be written to. */
  public static void requireWritable(Connection kafka, String topic) {
    var options = new DescribeTopicsOptions().includeAuthorizedOperations(true);
    var answer = kafka.admin().describeTopics(List.of(topic), options).allTopicNames();
    for (TopicDescription description : await(answer).values()) {
      Set<AclOperation> allowed = description.authorizedOperations();
      if (allowed != null && !allowed.contains(AclOperation.WRITE)) {
        throw new Refusal(
            RefusalCode.NOT_PERMITTED,
            "You may not write to '" + topic + "'.",
            "The growth needs the permission Write on it.");
      }
    }
  }

  /** Finds out, without writing, whether a growth could be recorded. */
  public static void requireControlTopicWritable(Connection kafka) {
    if (kafka.topics().describe(ControlTopic.NAME).isPresent()) {
      requireWritable(kafka, ControlTopic.NAME);
      ControlWriter.requireCompacted(kafka);
      return;
    }
    MinimumBroker.require(kafka.admin());
    try {
      var topic = new NewTopic(ControlTopic.NAME, 1, (short) 1);
      await(
          kafka
              .admin()
              .createTopics(List.of(topic), new CreateTopicsOptions().validateOnly(true))
              .all());
    } catch (AuthorizationException e) {
      throw new Refusal(
          RefusalCode.NOT_PERMITTED,
          "You may not create '" + ControlTopic.NAME + "'.",
          "The first growth on a cluster needs the permission Create on it.");
    } catch (TopicExistsException
        | PolicyViolationException
        | InvalidReplicationFactorException settledByTheRealRequest) {
      // That asks for as many replicas as fit.
    }
  }

  /** Without this permission, a listing leaves out groups without a word. */
  public static void requireAllGroupsVisible(Connection kafka) {
    var options = new DescribeClusterOptions().includeAuthorizedOperations(true);
    Set<AclOperation> allowed =
        await(kafka.admin().describeCluster(options).authorizedOperations());
    if (allowed != null && !allowed.contains(AclOperation.DESCRIBE)) {
      throw new Refusal(
          RefusalCode.NOT_PERMITTED,
          "You may not list every group, so one that the growth would harm could be overlooked.",
          "Growth needs the permission Describe on the cluster.");
    }
  }

  public static boolean isCompacted(Connection kafka, String topic) {
    return kafka
        .topics()
        .settings(topic)
        .get(TopicConfig.CLEANUP_POLICY_CONFIG)
        .value()
        .contains(TopicConfig.CLEANUP_POLICY_COMPACT);
  }

  /** Returns whether the topic is compacted, which it may be only if its values are to move. */
  public static boolean checkCompaction(Connection kafka, String topic, boolean movesValues) {
    boolean compacted = isCompacted(kafka, topic);
    if (compacted && !movesValues) {
      throw new Refusal(
          RefusalCode.COMPACTION,
          ("Topic '%s' is compacted: a moved key's old value would stay behind, and outlive its"
                  + " delete.")
              .formatted(topic),
          "Close its producers, and ask for the values to be moved.",
          GrowthOption.MOVE_VALUES);
    }
    return compacted;
  }

  /** Refuses while a group shows no gate, unless the operator has accepted that for it. */
  public static void requireGates(List<Reader> readers, Set<String> allowedGroups) {
    List<Reader> atRisk =
        readers.stream()
            .filter(r -> r.gating() != Gating.GATED && !allowedGroups.contains(r.group()))
            .toList();
    if (atRisk.isEmpty()) {
      return;
    }
    boolean streams = atRisk.stream().anyMatch(reader -> reader.gating() == Gating.STREAMS);
    throw new Refusal(
        RefusalCode.UNGATED_GROUP,
        atRisk.stream().map(Reader::describe).collect(joining(" "))
            + " Without a gate, a group can see moved keys out of order, and skip records.",
        (streams ? "Grow an application that has state as a whole. " : "")
            + "Run each group on GatedConsumer, or accept the risk for it.",
        GrowthOption.ALLOW_UNGATED);
  }
}
