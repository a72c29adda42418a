package io.keystay.kafka.growth.internal.live;

import static java.util.stream.Collectors.joining;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import io.keystay.kafka.growth.internal.application.Dependents;
import io.keystay.kafka.growth.internal.cutover.Cutover;
import io.keystay.kafka.growth.internal.cutover.CutoverRequest;
import io.keystay.kafka.growth.internal.cutover.WriterCheck;
import io.keystay.kafka.growth.internal.live.GrowingTopic.Stage;
import io.keystay.kafka.growth.internal.plan.PlanDraft;
import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.topic.Readers;
import io.keystay.kafka.growth.internal.topic.Readers.Gating;
import io.keystay.kafka.growth.internal.topic.Readers.Reader;
import io.keystay.kafka.growth.internal.topic.TopicChecks;
import io.keystay.kafka.growth.plan.GrowthOption;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.audit.PlacementCheck;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.ControlState;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.TopicHistory;
import io.keystay.kafka.internal.text.Printable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.TopicDescription;

/** Checks a request to grow live topics against the cluster, and works out which steps are left. */
public final class TopicPlanner {
  private final TopicRequest request;
  private final Connection kafka;
  private final Map<String, ?> clientConfig;

  public TopicPlanner(TopicRequest request, Connection kafka, Map<String, ?> clientConfig) {
    this.request = request;
    this.kafka = kafka;
    this.clientConfig = clientConfig;
  }

  public PlanDraft plan() {
    ControlState control = ControlTopic.read(kafka);
    List<GrowingTopic> all =
        request.topics().stream().map(topic -> inspect(topic, control)).toList();
    var plan = new PlanDraft(all.stream().map(GrowingTopic::summary).collect(joining(" ")));
    all.stream()
        .filter(topic -> topic.stage() == Stage.DONE)
        .forEach(topic -> explainUnrecorded(topic, control, plan));
    Cutover.planPublication(
        request.topics().stream()
            .flatMap(topic -> TopicHistory.unpublishedSwitches(control, describe(topic)).stream())
            .toList(),
        plan);
    Map<GrowingTopic, List<Reader>> readers = new LinkedHashMap<>();
    all.stream()
        .filter(topic -> topic.stage() != Stage.DONE)
        .forEach(topic -> readers.put(topic, check(topic, plan)));
    if (readers.isEmpty()) {
      return plan;
    }
    TopicChecks.requireControlTopicWritable(kafka);
    if (request.movesValues()) {
      return TimedSteps.movingValues(kafka, readers, plan);
    }
    Optional<GrowingTopic> followed =
        all.stream().filter(topic -> topic.stage() == Stage.FOLLOWED).findFirst();
    if (request.allowsUncoordinated()
        || readers.keySet().stream().allMatch(topic -> topic.stage() == Stage.FOLLOWED)) {
      return TimedSteps.waiting(request.producerWait(), readers, plan);
    }
    if (followed.isPresent()) {
      throw new Refusal(
          RefusalCode.UNFINISHED_GROWTH,
          "The producers of '"
              + followed.get().name()
              + "' use its new partitions already, so it cannot switch with the others.",
          "Finish its growth on its own first.");
    }
    Map<GrowthRecord, List<Reader>> byGrowth = new LinkedHashMap<>();
    readers.forEach((topic, groups) -> byGrowth.put(topic.whole(), groups));
    var cutover =
        new CutoverRequest(
            List.copyOf(byGrowth.keySet()),
            request.producerWait(),
            request.maxPause(),
            request.ungatedGroups());
    return Cutover.plan(kafka, cutover, byGrowth, plan);
  }

  private GrowingTopic inspect(String name, ControlState control) {
    TopicDescription topic = describe(name);
    TopicChecks.requireUsersTopic(kafka, topic, Optional.empty());
    int count = topic.partitions().size();
    TopicHistory history = TopicHistory.of(control, topic);
    Base base =
        request
            .base()
            .or(() -> history.base(count).map(Base::parse))
            .or(
                () ->
                    WriterCheck.newestStamp(kafka, name, count)
                        .map(stamp -> Base.parse(stamp.baseText())))
            .orElseThrow(
                () ->
                    new Refusal(
                        RefusalCode.UNKNOWN_BASE,
                        "Topic '"
                            + name
                            + "' has no recorded base, and no coordinated producer has written to it.",
                        "Adopt it first, or give the base that its producers use.",
                        GrowthOption.BASE));
    boolean unusedHoldRecords = recordsFrom(name, history.activeCount(count), count) > 0;
    return GrowingTopic.of(
        name,
        TopicHistory.idOf(topic),
        count,
        history,
        base,
        request.partitions(),
        unusedHoldRecords);
  }

  private TopicDescription describe(String topic) {
    return kafka
        .topics()
        .describe(topic)
        .orElseThrow(
            () ->
                new Refusal(
                    RefusalCode.NO_SUCH_TOPIC,
                    "There is no topic '" + Printable.text(topic) + "'.",
                    "Check its name."));
  }

  /** Says what happened to a topic that has the count asked for, but no record of reaching it. */
  private void explainUnrecorded(GrowingTopic topic, ControlState control, PlanDraft plan) {
    if (TopicHistory.of(control, describe(topic.name())).base(topic.count()).isEmpty()
        && (topic.base().isNew()
            ? placementCheck(topic).earlier() > 0
            : topic.base().partitions() < topic.count())) {
      plan.finding(
          "Partitions were added to '"
              + topic.name()
              + "' by hand, with no growth recorded. Moved keys may have been read"
              + " out of order, and a running group without a gate may have skipped their first records.");
      plan.note(
          "Adopt the topic and coordinate its producers. Partitions that are added by hand then stay unused until a growth.");
    }
  }

  /**
   * Once producers follow the new partitions, moved keys are waiting. Neither misplaced records nor
   * groups are refused then: that would undo nothing, and hold the other groups for good.
   */
  private List<Reader> check(GrowingTopic topic, PlanDraft plan) {
    GrowthRecord growth = topic.whole();
    checkCompaction(topic.name());
    if (topic.count() < growth.to()) {
      TopicChecks.requireClustersConsent(kafka, topic.name(), growth.to());
    } else if (topic.stage() == Stage.FRESH) {
      TopicChecks.requireAllGroupsVisible(kafka);
    }
    if (growth.from() < topic.count()) {
      plan.finding(describeExisting(topic));
    }
    if (topic.stage() == Stage.FRESH) {
      checkPlacement(topic, plan);
    }
    List<Reader> readers = Readers.of(kafka, topic.name());
    String prefix = request.topics().size() > 1 ? "On '" + topic.name() + "': " : "";
    readers.forEach(reader -> plan.finding(prefix + reader.describe()));
    if (readers.isEmpty()) {
      plan.finding(prefix + "No consumer group reads the topic.");
    }
    if (topic.stage() == Stage.FRESH) {
      new Dependents(kafka, topic.name(), readers).requireNone(request.ungatedGroups());
      checkGroups(growth, readers);
    }
    return readers;
  }

  private void checkGroups(GrowthRecord growth, List<Reader> readers) {
    boolean cutover = !request.allowsUncoordinated() && !request.movesValues();
    // A cutover waits for a group without a gate, if it can see that group.
    TopicChecks.requireGates(
        readers.stream().filter(reader -> !cutover || reader.gating() == Gating.HIDDEN).toList(),
        request.ungatedGroups());
    List<Reader> followers =
        readers.stream()
            .filter(reader -> !request.ungatedGroups().contains(reader.group()))
            .toList();
    GroupChecks.requireCommitting(kafka, growth, followers, request.producerWait());
    if (request.allowsUncoordinated() && !followers.isEmpty()) {
      GroupChecks.requireRetention(kafka, growth, request.producerWait());
    }
  }

  private String describeExisting(GrowingTopic topic) {
    int from = topic.whole().from();
    long records = recordsFrom(topic.name(), from, topic.count());
    String added =
        "'%s' has %d partitions already, from an earlier run or because someone added them by hand."
            .formatted(topic.name(), topic.count());
    if (topic.stage() == Stage.FOLLOWED) {
      return added + " Its producers use them, and no cut is recorded yet.";
    }
    return records == 0
        ? added + " The new ones are unused."
        : added
            + String.format(
                Locale.ROOT,
                " A producer that is not coordinated has written %,d records to the new ones, and those may be read out of order.",
                records);
  }

  private long recordsFrom(String topic, int firstPartition, int count) {
    return firstPartition >= count
        ? 0
        : kafka
            .topics()
            .endOffsets(Topics.partitions(topic, count).subList(firstPartition, count))
            .values()
            .stream()
            .mapToLong(end -> end)
            .sum();
  }

  private void checkCompaction(String topic) {
    if (TopicChecks.checkCompaction(kafka, topic, request.movesValues())) {
      TopicChecks.requireWritable(kafka, topic);
    } else if (request.movesValues()) {
      throw new Refusal(
          RefusalCode.COMPACTION,
          "Topic '%s' is not compacted, so it has no values to move.".formatted(topic),
          "Grow it without moving values; its producers can keep running.",
          GrowthOption.MOVE_VALUES);
    }
  }

  private void checkPlacement(GrowingTopic topic, PlanDraft plan) {
    PlacementCheck check = placementCheck(topic);
    if (!check.follows()) {
      throw new Refusal(
          RefusalCode.WRONG_BASE,
          check.problem(),
          "Give the base that the producers use, or mend the one that differs.",
          GrowthOption.BASE);
    }
    plan.finding(
        check.checked() == 0
            ? "'" + topic.name() + "' holds no keyed record to check its base against."
            : String.format(
                Locale.ROOT,
                "The %,d keyed records that were sampled from '%s' follow base %s.",
                check.checked(),
                topic.name(),
                topic.base()));
  }

  private PlacementCheck placementCheck(GrowingTopic topic) {
    return PlacementCheck.run(
        clientConfig, topic.name(), Placement.of(topic.base(), topic.count()));
  }
}
