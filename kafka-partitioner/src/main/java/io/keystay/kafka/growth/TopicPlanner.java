package io.keystay.kafka.growth;

import io.keystay.kafka.Placement;
import io.keystay.kafka.audit.PlacementCheck;
import io.keystay.kafka.growth.Readers.Reader;
import io.keystay.kafka.internal.Connection;
import io.keystay.kafka.internal.GrowthHistory;
import io.keystay.kafka.internal.GrowthRecord;
import io.keystay.kafka.internal.Printable;
import io.keystay.ring.SlotRing;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.TopicDescription;

/** Checks a {@link TopicGrowth} against the cluster, and works out which steps are left. */
final class TopicPlanner {
  private final TopicGrowth request;
  private final Connection kafka;
  private final Map<String, ?> clientConfig;
  private final String topic;
  private final TopicDescription description;
  private final int count;

  TopicPlanner(TopicGrowth request, Connection kafka, Map<String, ?> clientConfig) {
    this.request = request;
    this.kafka = kafka;
    this.clientConfig = clientConfig;
    this.topic = request.topic;
    this.description =
        kafka
            .describe(topic)
            .orElseThrow(
                () ->
                    new GrowthRefusedException(
                        "There is no topic '" + Printable.text(topic) + "'.", "Check its name."));
    this.count = description.partitions().size();
  }

  GrowthPlan plan() {
    TopicChecks.requireUsersTopic(kafka, description, Optional.empty());
    requirePossibleCounts();
    GrowthHistory history = GrowthHistory.read(kafka, topic);
    TopicChecks.requireSameBase(history, count, request.base);
    Optional<GrowthRecord> unfinished = history.unfinished(count);
    if (unfinished.isPresent()) {
      return finish(unfinished.get());
    }
    if (request.partitions == count) {
      return GrowthPlan.builder(
              clientConfig, "Topic '" + topic + "' has " + count + " partitions already.")
          .build();
    }
    return begin();
  }

  private GrowthPlan begin() {
    GrowthRecord hold = hold(count);
    GrowthPlan.Builder plan = GrowthPlan.builder(clientConfig, summary("Grow", hold));
    boolean compacted = checkCompaction();
    TopicChecks.requireClustersConsent(kafka, topic, request.partitions);
    checkPlacement(plan);
    List<Reader> readers = readers(plan);
    new Dependents(kafka, topic, readers).requireNone();
    TopicChecks.requireGates(readers, request.ungatedGroups);
    if (!request.base.isNew() && request.base.partitions() == count) {
      plan.note(
          "At its base, Keystay places keys as Kafka's default does, so the data cannot show which"
              + " of them a producer uses. Every producer must use Keystay by now.");
    }
    var steps = new TopicSteps(plan, hold);
    if (compacted) {
      steps.checkStillness(kafka.endOffsets(Connection.partitions(topic, count)));
    }
    return end(steps.hold().addPartitions().seed(readers), hold, compacted);
  }

  /**
   * The partitions exist, and moved keys are waiting. So neither misplaced records nor groups
   * without a gate are refused here: that would undo nothing, and hold the other groups for good.
   */
  private GrowthPlan finish(GrowthRecord unfinished) {
    if (request.partitions != count) {
      throw new GrowthRefusedException(
          "The growth of '%s' from %d to %d partitions has not ended."
              .formatted(topic, unfinished.from(), count),
          "Finish it first, by growing to " + count + ".");
    }
    GrowthRecord hold = hold(unfinished.from());
    GrowthPlan.Builder plan = GrowthPlan.builder(clientConfig, summary("Finish growing", hold));
    plan.finding("An earlier run added the partitions, and stopped before it recorded the cut.");
    return end(new TopicSteps(plan, hold).seed(readers(plan)), hold, checkCompaction());
  }

  private GrowthPlan end(TopicSteps steps, GrowthRecord hold, boolean compacted) {
    return compacted
        ? steps.moveValuesAndCut(
            StateMover.checkValues(kafka, topic, hold.from(), hold.placement()))
        : steps.waitAndCut(request.wait);
  }

  private GrowthRecord hold(int from) {
    Placement placement = Placement.of(request.base, request.partitions);
    return GrowthRecord.hold(topic, description.topicId().toString(), from, placement);
  }

  private String summary(String verb, GrowthRecord growth) {
    return String.format(
        Locale.ROOT,
        "%s topic '%s' from %d to %d partitions, with base %s. About %.1f%% of its keys move.",
        verb,
        topic,
        growth.from(),
        growth.to(),
        request.base,
        100.0 * (growth.to() - growth.from()) / growth.to());
  }

  private void requirePossibleCounts() {
    if (request.partitions < count) {
      throw new GrowthRefusedException(
          "Topic '%s' has %d partitions, and Kafka cannot remove any.".formatted(topic, count),
          "Ask for more than " + count + " in all.");
    }
    if (request.partitions > SlotRing.MAX_SLOTS) {
      throw new GrowthRefusedException(
          "Keystay places keys in at most " + SlotRing.MAX_SLOTS + " partitions.",
          "Ask for fewer.");
    }
    if (request.base.partitions() > count) {
      throw new GrowthRefusedException(
          "Topic '%s' has %d partitions, so its base cannot be %s."
              .formatted(topic, count, request.base),
          "Give the base that its producers have in keystay.base.partitions.");
    }
  }

  private boolean checkCompaction() {
    boolean compacted = TopicChecks.checkCompaction(kafka, topic, request.movesValues);
    if (compacted) {
      TopicChecks.requireWritable(kafka, topic);
    } else if (request.movesValues) {
      throw new GrowthRefusedException(
          "Topic '%s' is not compacted, so it has no values to move.".formatted(topic),
          "Grow it without moving values (--move-values); its producers can keep running.");
    }
    return compacted;
  }

  private void checkPlacement(GrowthPlan.Builder plan) {
    var check = PlacementCheck.run(clientConfig, topic, Placement.of(request.base, count));
    if (!check.follows()) {
      throw new GrowthRefusedException(
          check.problem(), "Give the base that the producers use, or mend the one that differs.");
    }
    plan.finding(
        check.checked() == 0
            ? "The topic holds no keyed record, so nothing confirms its base."
            : String.format(
                Locale.ROOT,
                "The %,d keyed records that were sampled follow base %s.",
                check.checked(),
                request.base));
  }

  private List<Reader> readers(GrowthPlan.Builder plan) {
    List<Reader> readers = Readers.of(kafka, topic);
    readers.forEach(reader -> plan.finding(reader.describe()));
    if (readers.isEmpty()) {
      plan.finding("No consumer group reads the topic.");
    }
    return readers;
  }
}
