package io.keystay.kafka.growth.internal.application;

import io.keystay.kafka.growth.internal.move.Transactions;
import io.keystay.kafka.growth.internal.plan.PlanDraft;
import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.plan.Reporter;
import io.keystay.kafka.growth.internal.topic.TopicChecks;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.control.ControlState;
import io.keystay.kafka.internal.control.Manifest;
import io.keystay.kafka.internal.control.Manifest.Source;
import io.keystay.kafka.internal.text.Printable;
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
    TopologyChecks.requireTopics(application);
    TopologyChecks.requirePossibleCounts(application, to);
    List<InputGrowth> inputs = inputs();
    if (!application.lacksPartitions()
        && !application.movesKeys()
        && !application.resumed()
        && !request.resends()
        && inputs.stream().noneMatch(input -> input.hasMovedValuesAhead(kafka))) {
      return new PlanDraft(
          "Application '%s' has %s partitions already.".formatted(application.id(), to));
    }
    TopologyChecks.requireNoObstacle(application);
    application.requireStopped(kafka);

    PlanDraft plan = new PlanDraft(summary());
    var steps = new ApplicationSteps(request, application, plan);
    try (var backlog = Backlog.asPlanned(kafka, application)) {
      checkBacklog(backlog, steps, plan);
      inputs.forEach(input -> input.check(kafka, clientConfig, plan));
      for (String topic : application.internalTopics()) {
        if (application.topics().containsKey(topic) && application.count(topic) < to) {
          TopicChecks.requireClustersConsent(kafka, topic, to);
        }
      }
      // The first step fences each topic's earlier runs, whether or not rows of it move.
      application.topics().keySet().forEach(topic -> Transactions.requireAllowed(kafka, topic));
      application.storesToMove().forEach(s -> TopicChecks.requireWritable(kafka, s.changelog()));
      TopicChecks.requireControlTopicWritable(kafka);
      StartOffsets.requirePermitted(kafka, application.id());
      StoreCheck.countMovingRows(kafka, application, backlog, listener)
          .forEach(
              (store, rows) ->
                  plan.finding(
                      String.format(Locale.ROOT, "Store '%s' has %,d rows to move.", store, rows)));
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

  private List<InputGrowth> inputs() {
    ControlState control = ControlTopic.read(kafka);
    return application.inputs().stream()
        .map(input -> new InputGrowth(request, application, input, control))
        .toList();
  }

  private void checkBacklog(Backlog backlog, ApplicationSteps steps, PlanDraft plan) {
    for (Source source : application.sources()) {
      // A killed run's own transaction may be open. The first step ends it, and then checks.
      if (!backlog.isHeldUp(source)) {
        steps.requireHarmless(backlog, source, false);
        if (request.resends() && application.sourcesAtRisk().contains(source)) {
          long records =
              new ResendCheck(kafka, application, source, backlog)
                  .count(request.allowsReordering());
          plan.finding(
              String.format(
                  Locale.ROOT,
                  "'%s' has %,d misplaced records to resend.",
                  source.topic(),
                  records));
        }
      } else if (!application.resumed()) {
        throw new Refusal(
            RefusalCode.ACTIVE_PRODUCER,
            "A producer has a transaction open on '" + source.topic() + "'.",
            "Close that producer, or wait until its transaction times out.");
      }
    }
  }

  private void addNotes(PlanDraft plan) {
    plan.note(
        "Keep the producers closed until the growth has ended, and then create them anew: an open"
            + " one goes on using the old partition count.");
    if (!application.canRun()) {
      plan.note("Let the application catch up before the producers start.");
    }
    ControlState control = ControlTopic.read(kafka);
    application.inputs().stream()
        .flatMap(
            input ->
                Manifest.naming(control, input.topic()).stream()
                    .filter(other -> other.isTiedTo(input.topic())))
        .map(Manifest::application)
        .filter(other -> !other.equals(application.id()))
        .distinct()
        .forEach(
            other ->
                plan.note(
                    "Application '%s' reads the same input. Grow it too before the producers start."
                        .formatted(Printable.text(other))));
  }
}
