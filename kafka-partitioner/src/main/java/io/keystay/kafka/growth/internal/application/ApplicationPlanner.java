package io.keystay.kafka.growth.internal.application;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.joining;

import io.keystay.kafka.growth.internal.plan.PlanDraft;
import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.plan.Reporter;
import io.keystay.kafka.growth.internal.topic.TopicChecks;
import io.keystay.kafka.growth.plan.GrowthOption;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.control.ControlState;
import io.keystay.kafka.internal.control.Manifest;
import io.keystay.kafka.internal.control.Manifest.Obstacle;
import io.keystay.kafka.internal.control.Manifest.Source;
import io.keystay.kafka.internal.control.Manifest.Store;
import io.keystay.kafka.internal.placement.Homes;
import io.keystay.kafka.internal.text.Printable;
import io.keystay.ring.SlotRing;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Checks an {@code ApplicationGrowth} against the cluster, and works out which steps are left. */
public final class ApplicationPlanner {
  private final ApplicationRequest request;
  private final Connection kafka;
  private final Map<String, ?> clientConfig;
  private final Application application;
  private final int to;

  public ApplicationPlanner(
      ApplicationRequest request, Connection kafka, Map<String, ?> clientConfig) {
    this.request = request;
    this.kafka = kafka;
    this.clientConfig = clientConfig;
    this.to = request.partitions();
    Manifest manifest =
        Manifest.of(ControlTopic.read(kafka), request.application())
            .orElseThrow(
                () ->
                    new Refusal(
                        RefusalCode.NO_MANIFEST,
                        "Application '%s' has published no manifest, so its stores are unknown."
                            .formatted(Printable.text(request.application())),
                        "Check its id, and run it once on KeystayStreams.create."));
    this.application = Application.read(kafka, manifest, to);
  }

  public PlanDraft plan(Reporter listener) {
    requireTopics();
    requirePossibleCounts();
    boolean grows = application.topics().keySet().stream().anyMatch(t -> application.count(t) < to);
    List<InputGrowth> inputs = inputs();
    if (!grows
        && !application.resumed()
        && !request.resends()
        && inputs.stream().noneMatch(input -> input.hasMovedValuesAhead(kafka))) {
      String summary =
          "Application '%s' has %s partitions already.".formatted(application.id(), to);
      return new PlanDraft(summary);
    }
    requireNoObstacle();
    application.requireStopped(kafka);

    PlanDraft plan = new PlanDraft(summary());
    var steps = new ApplicationSteps(request, application, grows, plan);
    try (var backlog = Backlog.asPlanned(kafka, application)) {
      checkBacklog(backlog, steps, inputs);
      // Once the growth has begun, the application cannot run to mend this.
      if (!application.resumed()) {
        for (Store store : application.storesThatLoseKeys()) {
          new StoreCheck(kafka, application, store, backlog).requireWholeChangelog();
        }
      }
      inputs.forEach(input -> input.check(kafka, clientConfig, plan));
      for (String topic : application.internalTopics()) {
        if (application.topics().containsKey(topic) && application.count(topic) < to) {
          TopicChecks.requireClustersConsent(kafka, topic, to);
        }
      }
      if (request.resends()) {
        application
            .sourcesAtRisk()
            .forEach(source -> TopicChecks.requireWritable(kafka, source.topic()));
      }
      for (Store store : application.storesToMove()) {
        TopicChecks.requireWritable(kafka, store.changelog());
        long rows = new StoreCheck(kafka, application, store, backlog).countMovingRows(listener);
        plan.finding(
            String.format(Locale.ROOT, "Store '%s' has %,d rows to move.", store.name(), rows));
      }
    }
    addNotes(plan);
    return steps.addAll(inputs);
  }

  private String summary() {
    int from = Collections.min(application.growth().from().values());
    if (from == to) {
      return "Mend application '%s' on its %s partitions.".formatted(application.id(), to);
    }
    return String.format(
        Locale.ROOT,
        "%s application '%s' from %d to %d partitions. About %.1f%% of its keys move.",
        application.resumed() ? "Finish growing" : "Grow",
        application.id(),
        from,
        to,
        100.0 * (to - from) / to);
  }

  /** All internal topics may be missing, after a reset. If only some are, state would be missed. */
  private void requireTopics() {
    List<String> internal = application.internalTopics();
    boolean reset = internal.stream().noneMatch(application.topics()::containsKey);
    for (String topic : application.manifest().topics()) {
      if (!application.topics().containsKey(topic) && !(reset && internal.contains(topic))) {
        throw new Refusal(
            RefusalCode.NO_SUCH_TOPIC,
            "Application '%s' uses the topic '%s', which does not exist."
                .formatted(application.id(), topic),
            "Run the application's present version once, and let it catch up.");
      }
    }
    if (application.inputs().isEmpty()) {
      throw new Refusal(
          RefusalCode.UNMOVABLE_STATE,
          "Application '" + application.id() + "' has no input that is split between tasks.",
          "Grow each of its topics on its own.",
          GrowthOption.TOPIC);
    }
  }

  private void requirePossibleCounts() {
    if (application.to() != to) {
      throw new Refusal(
          RefusalCode.UNFINISHED_GROWTH,
          "The growth of '%s' to %s partitions has not ended."
              .formatted(application.id(), application.to()),
          "Finish it first, by growing to " + application.to() + ".");
    }
    String largest = Collections.max(application.topics().keySet(), comparing(application::count));
    int least = application.count(largest);
    if (to < least || to > SlotRing.MAX_SLOTS) {
      throw new Refusal(
          RefusalCode.IMPOSSIBLE_COUNT,
          "All of an application's topics grow to one count, and '%s' has %s partitions."
              .formatted(largest, least),
          "Ask for %s to %s in all.".formatted(least, SlotRing.MAX_SLOTS));
    }
  }

  private void requireNoObstacle() {
    List<Obstacle> obstacles = application.manifest().obstacles();
    if (!obstacles.isEmpty()) {
      throw new Refusal(
          RefusalCode.UNMOVABLE_STATE,
          Printable.text(obstacles.stream().map(Obstacle::reason).collect(joining(" "))),
          Printable.text(
              obstacles.stream().map(Obstacle::remedy).distinct().collect(joining(" "))));
    }
    for (Source source : application.sources()) {
      if (source.fixedPartitions() != 0 && source.fixedPartitions() != to) {
        throw new Refusal(
            RefusalCode.IMPOSSIBLE_COUNT,
            "The topology fixes '%s' at %s partitions."
                .formatted(source.topic(), source.fixedPartitions()),
            "Remove its numberOfPartitions and run the application once, or grow to that count.");
      }
    }
  }

  private List<InputGrowth> inputs() {
    ControlState control = ControlTopic.read(kafka);
    return application.inputs().stream()
        .map(input -> new InputGrowth(request, application, input, control))
        .toList();
  }

  private void checkBacklog(Backlog backlog, ApplicationSteps steps, List<InputGrowth> inputs) {
    for (Source source : application.sources()) {
      // A killed run's own transaction may be open. The first step ends it, and then checks.
      if (!backlog.isHeldUp(source)) {
        steps.requireHarmless(backlog, source, false);
        inputs.stream()
            .filter(input -> request.resends() && input.topic().equals(source.topic()))
            .forEach(input -> requireResendable(backlog, source, input));
      } else if (!application.resumed()) {
        throw new Refusal(
            RefusalCode.ACTIVE_PRODUCER,
            "A producer has a transaction open on '" + source.topic() + "'.",
            "Close that producer, or wait until its transaction times out.");
      }
    }
  }

  private void requireResendable(Backlog backlog, Source source, InputGrowth input) {
    String topic = source.topic();
    if (!application.manifest().feedsState(topic) || backlog.findMisplaced(source).isEmpty()) {
      return;
    }
    if (application.manifest().restoresFrom(topic) && backlog.hasProcessed(source)) {
      throw new Refusal(
          RefusalCode.MISPLACED_RECORDS,
          "A store restores straight from '%s', and would see a resent record twice."
              .formatted(topic),
          "Reset the application to the topic's beginning, and run the growth again.");
    }
    var placement = application.placement(source);
    if (application.from(topic) == to
        && backlog
            .find(
                source,
                record ->
                    record.offset() < input.lastCut(record.partition())
                        && Homes.isMisplaced(placement, record))
            .isPresent()) {
      throw new Refusal(
          RefusalCode.MISPLACED_RECORDS,
          ("The application is reading '%s' from before it grew. Resending those records would put"
                  + " them after their keys' newer ones.")
              .formatted(topic),
          "Put repartition() in front of the state, or start from offsets after the growth.");
    }
  }

  private void addNotes(PlanDraft plan) {
    plan.note(
        "Keep the producers closed until the growth has ended, and then create them anew: an open"
            + " one goes on using the old partition count.");
    if (!application.canRun()) {
      plan.note("Let the application catch up before the producers start.");
    }
    for (Manifest other : Manifest.all(ControlTopic.read(kafka))) {
      if (!other.application().equals(application.id())
          && application.inputs().stream().anyMatch(in -> other.source(in.topic()).isPresent())) {
        plan.note(
            "Application '%s' reads the same input. Grow it too before the producers start."
                .formatted(Printable.text(other.application())));
      }
    }
  }
}
