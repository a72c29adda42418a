package io.keystay.kafka.growth;

import static io.keystay.kafka.internal.Connection.await;

import io.keystay.kafka.growth.Readers.Gating;
import io.keystay.kafka.growth.Readers.Reader;
import io.keystay.kafka.internal.Connection;
import io.keystay.kafka.internal.ControlTopic;
import io.keystay.kafka.internal.GrowthHistory;
import io.keystay.kafka.internal.GrowthRecord;
import io.keystay.kafka.internal.Printable;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ApiException;

/** The steps that grow a live topic. Each can be killed and run again. */
final class TopicSteps {
  private final GrowthPlan.Builder plan;
  private final GrowthRecord growth;
  private final String added;

  TopicSteps(GrowthPlan.Builder plan, GrowthRecord growth) {
    this.plan = plan;
    this.growth = growth;
    this.added =
        growth.to() - growth.from() == 1
            ? "partition " + growth.from()
            : "partitions " + growth.from() + " to " + (growth.to() - 1);
  }

  TopicSteps hold() {
    plan.step(
        "Record in " + ControlTopic.NAME + " that gates must hold " + added + ".",
        (kafka, listener) -> hold(kafka, growth));
    return this;
  }

  static void hold(Connection kafka, GrowthRecord growth) {
    requireCount(kafka, growth.topic(), growth.from());
    ControlTopic.put(kafka, growth.toControlRecord());
  }

  TopicSteps addPartitions() {
    plan.step("Add " + added + ".", (kafka, listener) -> kafka.growTo(growth.topic(), growth.to()));
    return this;
  }

  /** Adds the steps that follow once the partitions exist. */
  GrowthPlan finish(TopicGrowth request, List<Reader> readers) {
    List<String> stopped =
        readers.stream().filter(r -> r.gating() == Gating.STOPPED).map(Reader::group).toList();
    if (!stopped.isEmpty()) {
      plan.step(
          "Make the stopped groups start " + added + " at the beginning.",
          (kafka, listener) -> stopped.forEach(group -> seed(kafka, growth, group, listener)));
    }
    waitForProducers(request.wait);
    plan.step(
        "Record the cut. Each gate opens when its group has committed up to there.",
        (kafka, listener) -> cut(kafka, growth, listener));
    return plan.build();
  }

  /** Commits offset 0 of the new partitions for a group that has no members. */
  static void seed(Connection kafka, GrowthRecord growth, String group, GrowthListener listener) {
    Map<TopicPartition, OffsetAndMetadata> starts = new HashMap<>();
    for (int partition = growth.from(); partition < growth.to(); partition++) {
      starts.put(new TopicPartition(growth.topic(), partition), new OffsetAndMetadata(0));
    }
    try {
      starts.keySet().removeAll(kafka.committed(group).keySet());
      if (!starts.isEmpty()) {
        Connection.retrying(
            () -> await(kafka.admin().alterConsumerGroupOffsets(group, starts).all()));
      }
    } catch (ApiException e) {
      // The operator has accepted the risk for this group; the gated ones must not wait on it.
      listener.onResult(
          "Could not set the offsets of group '%s', which may have started: %s"
              .formatted(Printable.text(group), e.getMessage()));
    }
  }

  private void waitForProducers(Duration wait) {
    String time = wait.toMillisPart() == 0 ? wait.toSeconds() + " s" : wait.toMillis() + " ms";
    plan.step(
            "Wait " + time + ", until every producer uses " + added + ".",
            (kafka, listener) -> ProducerWait.run(kafka, growth, wait, listener))
        .note(
            "The wait must cover metadata.max.age.ms plus delivery.timeout.ms of every producer."
                + " Gated groups get no moved key until it ends; other keys flow throughout.")
        .note("Order between two producers of one key is not kept during the wait.");
  }

  static void cut(Connection kafka, GrowthRecord growth, GrowthListener listener) {
    if (GrowthHistory.read(kafka, growth.topic()).growths().stream()
        .anyMatch(recorded -> recorded.hasCut() && recorded.to() == growth.to())) {
      listener.onResult("Another run has recorded the cut.");
      return;
    }
    requireCount(kafka, growth.topic(), growth.to());
    List<TopicPartition> old = Connection.partitions(growth.topic(), growth.from());
    Map<TopicPartition, Long> ends = kafka.endOffsets(old);
    List<String> groups = Readers.of(kafka, growth.topic()).stream().map(Reader::group).toList();
    List<Long> cut = old.stream().map(ends::get).toList();
    ControlTopic.put(kafka, growth.withCut(cut, groups).toControlRecord());
  }

  /** A broker may not have heard of partitions that were just added, so only more is an error. */
  private static void requireCount(Connection kafka, String topic, int expected) {
    int count = kafka.partitionCount(topic);
    if (count > expected) {
      throw new GrowthRefusedException(
          "Someone else has grown topic '%s' to %d partitions meanwhile.".formatted(topic, count),
          "Run a growth to " + count + ", which finishes whatever is left.");
    }
  }
}
