package io.keystay.kafka.growth.internal.live;

import io.keystay.kafka.growth.internal.live.GrowingTopic.Stage;
import io.keystay.kafka.growth.internal.move.StateMover;
import io.keystay.kafka.growth.internal.move.Transactions;
import io.keystay.kafka.growth.internal.plan.PlanDraft;
import io.keystay.kafka.growth.internal.topic.Readers.Gating;
import io.keystay.kafka.growth.internal.topic.Readers.Reader;
import io.keystay.kafka.growth.internal.topic.TopicSteps;
import io.keystay.kafka.growth.plan.GrowthStep;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.placement.Homes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * The steps of a growth in which the producers take no part: each follows the new partitions when
 * it sees them, or all are closed. Each step can be killed and run again.
 */
final class TimedSteps {
  private static final String CUT =
      "Record the cut. Each gate opens when its group has committed up to there.";

  private TimedSteps() {}

  /** Adds the steps for producers that keep running. */
  static PlanDraft waiting(Duration wait, Map<GrowingTopic, List<Reader>> topics, PlanDraft plan) {
    topics.forEach((topic, readers) -> addPartitions(topic, readers, plan));
    List<GrowthRecord> wholes = topics.keySet().stream().map(GrowingTopic::whole).toList();
    if (topics.keySet().stream()
        .anyMatch(
            topic -> topic.stage() == Stage.FRESH && topic.base().partitions() == topic.count())) {
      plan.note(
          "At its base, Keystay places keys as Kafka's default does, so the data cannot show which"
              + " of them a producer uses. Every producer must use Keystay by now.");
    }
    return plan.step(
            GrowthStep.Kind.WAIT,
            "Wait " + TopicSteps.describe(wait) + ", until every producer uses the new partitions.",
            (kafka, reporter) -> ProducerWait.run(kafka, wholes, wait, reporter))
        .step(
            GrowthStep.Kind.RECORD,
            CUT,
            (kafka, reporter) ->
                topics
                    .keySet()
                    .forEach(
                        topic ->
                            topic
                                .growths()
                                .forEach(growth -> TopicSteps.cut(kafka, growth, reporter))))
        .note(
            "The wait must cover metadata.max.age.ms plus delivery.timeout.ms of every producer."
                + " Gated groups get no moved key until it ends; other keys flow throughout.")
        .note(
            "Each producer switches on its own, so the order between two producers of one key is not kept during the wait.");
  }

  /** Adds the steps for compacted topics, whose producers are closed. */
  static PlanDraft movingValues(
      Connection planning, Map<GrowingTopic, List<Reader>> topics, PlanDraft plan) {
    topics.forEach(
        (topic, readers) -> {
          GrowthRecord growth = topic.whole();
          long values =
              StateMover.checkValues(
                  planning, topic.name(), growth.from(), Homes.placement(growth));
          if (topic.stage() == Stage.FRESH) {
            checkStillness(planning, topic, plan);
          }
          addPartitions(topic, readers, plan);
          moveAndCut(topic, values, plan);
        });
    return plan.note("Keep the topic's producers closed until the growth has ended.");
  }

  /** Stops a move that would fail, while the topic is still as it was. */
  private static void checkStillness(Connection planning, GrowingTopic topic, PlanDraft plan) {
    Map<TopicPartition, Long> ends =
        planning.topics().endOffsets(Topics.partitions(topic.name(), topic.count()));
    plan.step(
        GrowthStep.Kind.CHECK,
        "Check that no producer is writing, and that transactions are allowed.",
        (kafka, reporter) -> {
          Transactions.fence(kafka, List.of(topic.name()));
          TopicSteps.requireUnwritten(kafka, ends);
        });
  }

  private static void addPartitions(GrowingTopic topic, List<Reader> readers, PlanDraft plan) {
    GrowthRecord growth = topic.whole();
    String added = TopicSteps.describeAdded(growth) + " of '" + topic.name() + "'";
    plan.step(
        GrowthStep.Kind.RECORD,
        "Record in " + ControlTopic.NAME + " that gates must hold " + added + ".",
        (kafka, reporter) ->
            topic.growths().forEach(hold -> TopicSteps.hold(kafka, hold, topic.count())));
    if (topic.count() < growth.to()) {
      plan.step(
          GrowthStep.Kind.ADD_PARTITIONS,
          "Add " + added + ".",
          (kafka, reporter) -> kafka.topics().growTo(topic.name(), growth.to()));
    }
    List<String> stopped =
        readers.stream()
            .filter(reader -> reader.gating() == Gating.STOPPED)
            .map(Reader::group)
            .toList();
    if (!stopped.isEmpty()) {
      plan.step(
          GrowthStep.Kind.COMMIT_OFFSETS,
          "Make the stopped groups start " + added + " at the beginning.",
          (kafka, reporter) ->
              stopped.forEach(group -> TopicSteps.seed(kafka, growth, group, reporter)));
    }
  }

  /** The cut lies where the move stopped watching, so that gates report any later stray. */
  private static void moveAndCut(GrowingTopic topic, long values, PlanDraft plan) {
    GrowthRecord growth = topic.whole();
    List<Long> watched = new ArrayList<>();
    plan.step(
            GrowthStep.Kind.MOVE_ROWS,
            String.format(Locale.ROOT, "Move %,d values, and delete the originals.", values),
            (kafka, reporter) ->
                watched.addAll(
                    StateMover.moveValues(
                        kafka, topic.name(), growth.from(), Homes.placement(growth), reporter)))
        .step(
            GrowthStep.Kind.RECORD,
            CUT,
            (kafka, reporter) ->
                topic.growths().forEach(part -> TopicSteps.cut(kafka, part, watched, reporter)));
  }
}
