package io.keystay.kafka.growth.internal.topic;

import io.keystay.kafka.growth.internal.move.StateMover;
import io.keystay.kafka.growth.internal.move.Transactions;
import io.keystay.kafka.growth.internal.plan.PlanDraft;
import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.plan.Reporter;
import io.keystay.kafka.growth.internal.topic.Readers.Gating;
import io.keystay.kafka.growth.internal.topic.Readers.Reader;
import io.keystay.kafka.growth.plan.GrowthStep;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.ControlWriter;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.placement.Homes;
import io.keystay.kafka.internal.text.Printable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ApiException;

/** The steps that grow a live topic. Each can be killed and run again. */
public final class TopicSteps {
  private static final String CUT =
      "Record the cut. Each gate opens when its group has committed up to there.";

  private final PlanDraft plan;
  private final GrowthRecord growth;
  private final String added;

  public TopicSteps(PlanDraft plan, GrowthRecord growth) {
    this.plan = plan;
    this.growth = growth;
    this.added =
        growth.to() - growth.from() == 1
            ? "partition " + growth.from()
            : "partitions " + growth.from() + " to " + (growth.to() - 1);
  }

  /** Stops a move that would fail, while the topic is still as it was. */
  public void checkStillness(Map<TopicPartition, Long> endsWhenPlanned) {
    plan.step(
        GrowthStep.Kind.CHECK,
        "Check that no producer is writing, and that transactions are allowed.",
        (kafka, listener) -> {
          Transactions.fence(kafka, List.of(growth.topic()));
          if (!kafka.topics().endOffsets(endsWhenPlanned.keySet()).equals(endsWhenPlanned)) {
            throw new Refusal(
                RefusalCode.ACTIVE_PRODUCER,
                "Topic '" + growth.topic() + "' has been written to since it was checked.",
                "Close its producers, and run the growth again.");
          }
        });
  }

  public TopicSteps hold() {
    plan.step(
        GrowthStep.Kind.RECORD,
        "Record in " + ControlTopic.NAME + " that gates must hold " + added + ".",
        (kafka, listener) -> hold(kafka, growth));
    return this;
  }

  public static void hold(Connection kafka, GrowthRecord growth) {
    requireCount(kafka, growth.topic(), growth.from());
    ControlWriter.put(kafka, growth.toControlRecord());
  }

  public TopicSteps addPartitions() {
    plan.step(
        GrowthStep.Kind.ADD_PARTITIONS,
        "Add " + added + ".",
        (kafka, listener) -> kafka.topics().growTo(growth.topic(), growth.to()));
    return this;
  }

  public TopicSteps seed(List<Reader> readers) {
    List<String> stopped =
        readers.stream().filter(r -> r.gating() == Gating.STOPPED).map(Reader::group).toList();
    if (!stopped.isEmpty()) {
      plan.step(
          GrowthStep.Kind.COMMIT_OFFSETS,
          "Make the stopped groups start " + added + " at the beginning.",
          (kafka, listener) -> stopped.forEach(group -> seed(kafka, growth, group, listener)));
    }
    return this;
  }

  /** Commits offset 0 of the new partitions for a group that has no members. */
  public static void seed(Connection kafka, GrowthRecord growth, String group, Reporter listener) {
    Map<TopicPartition, OffsetAndMetadata> starts = new HashMap<>();
    for (int partition = growth.from(); partition < growth.to(); partition++) {
      starts.put(new TopicPartition(growth.topic(), partition), new OffsetAndMetadata(0));
    }
    try {
      starts.keySet().removeAll(kafka.groups().committed(group).keySet());
      kafka.groups().commit(group, starts);
    } catch (ApiException e) {
      // The operator has accepted the risk for this group; the gated ones must not wait on it.
      listener.onResult(
          "Could not set the offsets of group '%s', which may have started: %s"
              .formatted(Printable.text(group), e.getMessage()));
    }
  }

  public PlanDraft waitAndCut(Duration wait, BiConsumer<Connection, Reporter> waiting) {
    String time = wait.toMillisPart() == 0 ? wait.toSeconds() + " s" : wait.toMillis() + " ms";
    return plan.step(
            GrowthStep.Kind.WAIT,
            "Wait " + time + ", until every producer uses " + added + ".",
            waiting)
        .step(GrowthStep.Kind.RECORD, CUT, (kafka, listener) -> cut(kafka, growth, listener))
        .note(
            "The wait must cover metadata.max.age.ms plus delivery.timeout.ms of every producer."
                + " Gated groups get no moved key until it ends; other keys flow throughout.")
        .note("Order between two producers of one key is not kept during the wait.");
  }

  /** The cut lies where the move stopped watching, so that gates report any later stray. */
  public PlanDraft moveValuesAndCut(long values) {
    List<Long> watched = new ArrayList<>();
    return plan.step(
            GrowthStep.Kind.MOVE_ROWS,
            String.format(Locale.ROOT, "Move %,d values, and delete the originals.", values),
            (kafka, listener) ->
                watched.addAll(
                    StateMover.moveValues(
                        kafka, growth.topic(), growth.from(), Homes.placement(growth), listener)))
        .step(
            GrowthStep.Kind.RECORD, CUT, (kafka, listener) -> cut(kafka, growth, watched, listener))
        .note("Keep the topic's producers closed until the growth has ended.");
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
    if (ControlTopic.history(kafka, growth.topic()).growths().stream()
        .anyMatch(recorded -> recorded.hasCut() && recorded.to() == growth.to())) {
      listener.onResult("Another run has recorded the cut.");
      return;
    }
    requireCount(kafka, growth.topic(), growth.to());
    // A group that has commits needs no entry, which would outlive it and bind its namesake.
    List<TopicPartition> added =
        Topics.partitions(growth.topic(), growth.to()).subList(growth.from(), growth.to());
    List<String> groups =
        Readers.of(kafka, growth.topic()).stream()
            .filter(reader -> !reader.committed().containsAll(added))
            .map(Reader::group)
            .toList();
    List<Long> cut = ends.subList(0, growth.from());
    ControlWriter.put(kafka, growth.withCut(cut, groups).toControlRecord());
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
