package io.keystay.kafka.growth.internal.live;

import io.keystay.kafka.Placement;
import io.keystay.kafka.growth.internal.application.Dependents;
import io.keystay.kafka.growth.internal.move.StateMover;
import io.keystay.kafka.growth.internal.plan.PlanDraft;
import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.topic.Readers;
import io.keystay.kafka.growth.internal.topic.Readers.Reader;
import io.keystay.kafka.growth.internal.topic.TopicChecks;
import io.keystay.kafka.growth.internal.topic.TopicSteps;
import io.keystay.kafka.growth.plan.GrowthOption;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.audit.PlacementCheck;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.TopicHistory;
import io.keystay.kafka.internal.placement.Homes;
import io.keystay.kafka.internal.text.Printable;
import io.keystay.ring.SlotRing;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.TopicDescription;

/** Checks a {@code TopicGrowth} against the cluster, and works out which steps are left. */
public final class TopicPlanner {
  private final TopicRequest request;
  private final Connection kafka;
  private final Map<String, ?> clientConfig;
  private final String topic;
  private final TopicDescription description;
  private final int count;

  public TopicPlanner(TopicRequest request, Connection kafka, Map<String, ?> clientConfig) {
    this.request = request;
    this.kafka = kafka;
    this.clientConfig = clientConfig;
    this.topic = request.topic();
    this.description =
        kafka
            .topics()
            .describe(topic)
            .orElseThrow(
                () ->
                    new Refusal(
                        RefusalCode.NO_SUCH_TOPIC,
                        "There is no topic '" + Printable.text(topic) + "'.",
                        "Check its name."));
    this.count = description.partitions().size();
  }

  public PlanDraft plan() {
    TopicChecks.requireUsersTopic(kafka, description, Optional.empty());
    requirePossibleCounts();
    TopicHistory history = ControlTopic.history(kafka, topic);
    TopicChecks.requireSameBase(topic, history, count, request.base());
    Optional<GrowthRecord> unfinished = history.unfinished(count);
    if (unfinished.isPresent()) {
      return finish(unfinished.get());
    }
    if (request.partitions() == count) {
      return new PlanDraft("Topic '" + topic + "' has " + count + " partitions already.");
    }
    return begin();
  }

  private PlanDraft begin() {
    GrowthRecord hold = hold(count);
    PlanDraft plan = new PlanDraft(summary("Grow", hold));
    boolean compacted = checkCompaction();
    TopicChecks.requireClustersConsent(kafka, topic, request.partitions());
    checkPlacement(plan);
    List<Reader> readers = readers(plan);
    new Dependents(kafka, topic, readers).requireNone();
    TopicChecks.requireGates(readers, request.ungatedGroups());
    if (!request.base().isNew() && request.base().partitions() == count) {
      plan.note(
          "At its base, Keystay places keys as Kafka's default does, so the data cannot show which"
              + " of them a producer uses. Every producer must use Keystay by now.");
    }
    var steps = new TopicSteps(plan, hold);
    if (compacted) {
      steps.checkStillness(kafka.topics().endOffsets(Topics.partitions(topic, count)));
    }
    return end(steps.hold().addPartitions().seed(readers), hold, compacted);
  }

  /**
   * The partitions exist, and moved keys are waiting. So neither misplaced records nor groups
   * without a gate are refused here: that would undo nothing, and hold the other groups for good.
   */
  private PlanDraft finish(GrowthRecord unfinished) {
    if (request.partitions() != count) {
      throw new Refusal(
          RefusalCode.UNFINISHED_GROWTH,
          "The growth of '%s' from %d to %d partitions has not ended."
              .formatted(topic, unfinished.from(), count),
          "Finish it first, by growing to " + count + ".");
    }
    GrowthRecord hold = hold(unfinished.from());
    PlanDraft plan = new PlanDraft(summary("Finish growing", hold));
    plan.finding("An earlier run added the partitions, and stopped before it recorded the cut.");
    return end(new TopicSteps(plan, hold).seed(readers(plan)), hold, checkCompaction());
  }

  private PlanDraft end(TopicSteps steps, GrowthRecord hold, boolean compacted) {
    return compacted
        ? steps.moveValuesAndCut(
            StateMover.checkValues(kafka, topic, hold.from(), Homes.placement(hold)))
        : steps.waitAndCut(
            request.producerWait(),
            (k, listener) -> ProducerWait.run(k, hold, request.producerWait(), listener));
  }

  private GrowthRecord hold(int from) {
    return GrowthRecord.hold(
        topic,
        description.topicId().toString(),
        request.base().toString(),
        from,
        request.partitions());
  }

  private String summary(String verb, GrowthRecord growth) {
    return String.format(
        Locale.ROOT,
        "%s topic '%s' from %d to %d partitions, with base %s. About %.1f%% of its keys move.",
        verb,
        topic,
        growth.from(),
        growth.to(),
        request.base(),
        100.0 * (growth.to() - growth.from()) / growth.to());
  }

  private void requirePossibleCounts() {
    if (request.partitions() < count) {
      throw new Refusal(
          RefusalCode.IMPOSSIBLE_COUNT,
          "Topic '%s' has %d partitions, and Kafka cannot remove any.".formatted(topic, count),
          "Ask for more than " + count + " in all.");
    }
    if (request.partitions() > SlotRing.MAX_SLOTS) {
      throw new Refusal(
          RefusalCode.IMPOSSIBLE_COUNT,
          "Keystay places keys in at most " + SlotRing.MAX_SLOTS + " partitions.",
          "Ask for fewer.");
    }
    if (request.base().partitions() > count) {
      throw new Refusal(
          RefusalCode.WRONG_BASE,
          "Topic '%s' has %d partitions, so its base cannot be %s."
              .formatted(topic, count, request.base()),
          "Give the base that its producers have in keystay.base.partitions.",
          GrowthOption.BASE);
    }
  }

  private boolean checkCompaction() {
    boolean compacted = TopicChecks.checkCompaction(kafka, topic, request.movesValues());
    if (compacted) {
      TopicChecks.requireWritable(kafka, topic);
    } else if (request.movesValues()) {
      throw new Refusal(
          RefusalCode.COMPACTION,
          "Topic '%s' is not compacted, so it has no values to move.".formatted(topic),
          "Grow it without moving values; its producers can keep running.",
          GrowthOption.MOVE_VALUES);
    }
    return compacted;
  }

  private void checkPlacement(PlanDraft plan) {
    var check = PlacementCheck.run(clientConfig, topic, Placement.of(request.base(), count));
    if (!check.follows()) {
      throw new Refusal(
          RefusalCode.WRONG_BASE,
          check.problem(),
          "Give the base that the producers use, or mend the one that differs.",
          GrowthOption.BASE);
    }
    plan.finding(
        check.checked() == 0
            ? "The topic holds no keyed record, so nothing confirms its base."
            : String.format(
                Locale.ROOT,
                "The %,d keyed records that were sampled follow base %s.",
                check.checked(),
                request.base()));
  }

  private List<Reader> readers(PlanDraft plan) {
    List<Reader> readers = Readers.of(kafka, topic);
    readers.forEach(reader -> plan.finding(reader.describe()));
    if (readers.isEmpty()) {
      plan.finding("No consumer group reads the topic.");
    }
    return readers;
  }
}
