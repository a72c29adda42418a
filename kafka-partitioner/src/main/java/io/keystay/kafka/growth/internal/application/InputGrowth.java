package io.keystay.kafka.growth.internal.application;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import io.keystay.kafka.growth.internal.move.Migration;
import io.keystay.kafka.growth.internal.move.StateMover;
import io.keystay.kafka.growth.internal.plan.PlanDraft;
import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.plan.Reporter;
import io.keystay.kafka.growth.internal.topic.Readers;
import io.keystay.kafka.growth.internal.topic.Readers.Gating;
import io.keystay.kafka.growth.internal.topic.Readers.Reader;
import io.keystay.kafka.growth.internal.topic.TopicChecks;
import io.keystay.kafka.growth.internal.topic.TopicSteps;
import io.keystay.kafka.growth.plan.GrowthOption;
import io.keystay.kafka.growth.plan.GrowthStep;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.audit.PlacementCheck;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.ControlState;
import io.keystay.kafka.internal.control.CopiedRanges;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.Manifest.Source;
import io.keystay.kafka.internal.control.TopicHistory;
import io.keystay.kafka.internal.text.Printable;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;

/**
 * The part of an application's growth that concerns one input. Others may read that topic, so it
 * gets the checks, the hold and the cut of a {@code TopicGrowth}, without the wait for producers.
 */
final class InputGrowth {
  private final ApplicationRequest request;
  private final Application application;
  private final Source input;
  private final String topic;
  private final int count;

  /** How many partitions coordinated producers use. Any others were added by hand. */
  private final int active;

  private final TopicHistory history;

  private final boolean everResent;

  private List<Reader> readers = List.of();
  private Optional<GrowthRecord> hold;
  private boolean movesValues;

  /** Where the partitions ended when the values had moved, once they have. */
  private Optional<List<Long>> endsOfValues;

  InputGrowth(
      ApplicationRequest request, Application application, Source input, ControlState control) {
    this.request = request;
    this.application = application;
    this.input = input;
    this.topic = input.topic();
    this.count = application.count(topic);
    this.history = TopicHistory.of(control, application.topic(topic));
    this.active = application.active(topic);
    // A cutover that never switched has moved no key, so this growth takes its place.
    this.hold = history.unfinished(count).filter(growth -> !growth.isCutover());
    this.endsOfValues =
        CopiedRanges.values(control, application.topic(topic)).stream()
            .filter(moved -> moved.ends().size() == application.to())
            .map(CopiedRanges::ends)
            .findAny();
    this.everResent =
        CopiedRanges.resent(control, application.id(), application.topic(topic)).isPresent();
  }

  void check(Connection kafka, Map<String, ?> clientConfig, PlanDraft plan) {
    if (hold.isPresent() && !application.resumed()) {
      throw new Refusal(
          RefusalCode.UNFINISHED_GROWTH,
          "The growth of input '%s' to %s partitions has not ended.".formatted(topic, count),
          "Finish that first, by running it again.");
    }
    readers =
        Readers.of(kafka, topic).stream().filter(r -> !r.group().equals(application.id())).toList();
    readers.forEach(reader -> plan.finding("On '" + topic + "': " + reader.describe()));
    if (application.from(topic) < application.to() && endsOfValues.isEmpty()) {
      checkValues(kafka, plan);
    } else if (count == application.to() && !request.resends() && !application.resumed()) {
      requireNoRowsLeftBehind(kafka);
    }
    if (!application.resumed()) {
      TopicChecks.requireSameBase(topic, history, count, Base.parse(input.base()));
    }
    if (active < application.to()) {
      // Once the growth has begun, a refusal would only keep the application down.
      if (!application.resumed()) {
        TopicChecks.requireUsersTopic(
            kafka, application.topic(topic), Optional.of(application.id()));
        new Dependents(kafka, topic, readers).requireReadyToFollow(request, movesValues);
        readers.forEach(reader -> requireGateCanOpen(kafka, reader));
      }
      if (count < application.to()) {
        TopicChecks.requireClustersConsent(kafka, topic, application.to());
      }
      checkPlacement(clientConfig, plan);
      // With no hold on record, a gate would let everything through.
      TopicChecks.requireGates(
          hold.isPresent() ? readers : readers.stream().map(InputGrowth::ungated).toList(),
          request.ungatedGroups());
    } else if (hold.isEmpty() && recordedCount() < application.to()) {
      // Producers have followed partitions that were added by hand. A replay needs a cut there too.
      hold = Optional.of(growthFrom(recordedCount()));
    }
    if (movesValues) {
      TopicChecks.requireWritable(kafka, topic);
    }
  }

  /**
   * Returns whether another application's growth has moved the input's values, and this one's
   * commits have yet to pass them. Until they do, it would take the copies for updates. That does
   * not hold for one that is replaying the input, and needs the copies in place of the originals.
   */
  boolean hasMovedValuesAhead(Connection kafka) {
    if (endsOfValues.isEmpty()) {
      return false;
    }
    List<Long> ends = endsOfValues.get();
    int firstAdded = history.latest().map(GrowthRecord::from).orElse(count);
    try (var backlog = Backlog.asPlanned(kafka, application)) {
      return backlog.stretches(input).stream()
              .filter(rest -> backlog.commit(rest.partition()).isPresent())
              .anyMatch(rest -> rest.start() < ends.get(rest.partition().partition()))
          && IntStream.range(firstAdded, count)
              .noneMatch(added -> backlog.hasProcessed(input, added))
          && !backlog.hasOriginalsOfMovedValues(input);
    }
  }

  void addSteps(PlanDraft plan) {
    if (count < application.to() || hold.isPresent()) {
      plan.step(
          GrowthStep.Kind.ADD_PARTITIONS,
          "Grow input '%s' from %s partitions.".formatted(topic, application.from(topic)),
          (kafka, listener) -> {
            hold.ifPresent(growth -> TopicSteps.hold(kafka, growth, count));
            kafka.topics().growTo(topic, application.to());
          });
    }
    if (movesValues) {
      int from = application.from(topic);
      plan.step(
          GrowthStep.Kind.MOVE_ROWS,
          "Move the values of input '" + topic + "'.",
          (kafka, listener) ->
              endsOfValues =
                  Optional.of(
                      StateMover.moveValues(
                          kafka, topic, from, application.placement(input), listener)));
    }
  }

  /** Lets the topic's other readers into the new partitions. */
  void release(Connection kafka, Reporter listener) {
    GrowthRecord whole = growthFrom(application.from(topic));
    readers.stream()
        .filter(reader -> reader.gating() == Gating.STOPPED)
        .forEach(reader -> TopicSteps.seed(kafka, whole, reader.group(), listener));
    hold.ifPresent(
        growth ->
            endsOfValues.ifPresentOrElse(
                ends -> TopicSteps.cut(kafka, growth, ends, listener),
                () -> TopicSteps.cut(kafka, growth, listener)));
  }

  /** Returns the count up to which the topic's recorded growths, or the application, have come. */
  private int recordedCount() {
    return history.growths().stream()
        .filter(GrowthRecord::hasCut)
        .mapToInt(GrowthRecord::to)
        .reduce(application.from(topic), Math::max);
  }

  private GrowthRecord growthFrom(int from) {
    String id = application.topic(topic).topicId().toString();
    return GrowthRecord.hold(topic, id, input.base(), from, application.to());
  }

  private void checkPlacement(Map<String, ?> clientConfig, PlanDraft plan) {
    var check =
        PlacementCheck.run(clientConfig, topic, Placement.of(Base.parse(input.base()), count));
    // Misplaced records that were or will be resent say nothing about the base.
    if (check.follows() || everResent || (request.resends() && !application.canRun())) {
      hold = hold.or(() -> Optional.of(growthFrom(recordedCount())));
    } else if (application.manifest().feedsState(topic)) {
      throw new Refusal(
          RefusalCode.WRONG_BASE,
          check.problem(),
          "Give the application the base that the producers use.");
    } else {
      plan.finding("Input '" + topic + "' does not follow its base, but no store relies on that.");
    }
    if (check.follows() && Base.parse(input.base()).partitions() == active) {
      plan.note(
          ("At its base, '%s' cannot show whether a producer uses Keystay or Kafka's default. Each"
                  + " must be coordinated when it starts again, or have the base %s for it.")
              .formatted(topic, input.base()));
    }
  }

  /** The producers are closed, so a group that commits at all has had the time to. */
  private void requireGateCanOpen(Connection kafka, Reader reader) {
    List<TopicPartition> partitions = Topics.partitions(topic, count);
    if (reader.gating() == Gating.GATED
        && Collections.disjoint(reader.committed(), partitions)
        && !kafka.topics().startOffsets(partitions).equals(kafka.topics().endOffsets(partitions))) {
      throw new Refusal(
          RefusalCode.GROUP_BEHIND,
          "Group '%s' reads '%s' and has committed no offset there."
              .formatted(Printable.text(reader.group()), topic),
          "Make it commit, or stop it. Its gate would otherwise hold the new partitions for ever.");
    }
  }

  private void checkValues(Connection kafka, PlanDraft plan) {
    if (application.manifest().restoresFrom(topic) && !request.movesValues()) {
      throw new Refusal(
          RefusalCode.COMPACTION,
          "A store restores straight from input '%s', so its rows are that topic's values."
              .formatted(topic),
          "Ask for the values to be moved.",
          GrowthOption.MOVE_VALUES);
    }
    movesValues =
        TopicChecks.checkCompaction(kafka, topic, request.movesValues())
            || application.manifest().restoresFrom(topic);
    if (movesValues) {
      long values =
          StateMover.checkValues(
              kafka, topic, application.from(topic), application.placement(input));
      plan.finding(String.format(Locale.ROOT, "Input '%s' has %,d values to move.", topic, values));
    }
  }

  /**
   * If an input that serves as a changelog has grown already, no count shows whether rows moved.
   */
  private void requireNoRowsLeftBehind(Connection kafka) {
    if (application.manifest().restoresFrom(topic)) {
      String remedy =
          "A store restores straight from that topic, which has grown without its values. Copy"
              + " its latest values to a new topic, and reset the application onto that.";
      Migration none = Migration.ofValues(topic, count, application.placement(input));
      StateMover.check(kafka, none, remedy, row -> {}, Reporter.NONE);
    }
  }

  private static Reader ungated(Reader reader) {
    return reader.gating() == Gating.GATED
        ? new Reader(reader.group(), Gating.UNGATED, reader.committed())
        : reader;
  }
}
