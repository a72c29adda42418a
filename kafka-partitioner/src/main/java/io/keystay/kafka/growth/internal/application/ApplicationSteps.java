package io.keystay.kafka.growth.internal.application;

import io.keystay.kafka.growth.internal.move.StateMover;
import io.keystay.kafka.growth.internal.move.Transactions;
import io.keystay.kafka.growth.internal.plan.PlanDraft;
import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.plan.Reporter;
import io.keystay.kafka.growth.plan.GrowthOption;
import io.keystay.kafka.growth.plan.GrowthStep;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.ControlWriter;
import io.keystay.kafka.internal.control.Manifest;
import io.keystay.kafka.internal.control.Manifest.Source;
import io.keystay.kafka.internal.control.Manifest.Store;
import io.keystay.kafka.internal.text.Printable;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * The steps that grow an application. Each can be killed and run again.
 *
 * <p>The changelogs grow first and the inputs last. So even an instance that was created before the
 * growth cannot start on half-moved state: Kafka Streams finds that the counts do not fit.
 */
final class ApplicationSteps {
  private final ApplicationRequest request;
  private final Application application;
  private final PlanDraft plan;

  /** While the application can still consume them, any records at all stand in the way. */
  private final boolean mustBeDrained;

  ApplicationSteps(ApplicationRequest request, Application application, PlanDraft plan) {
    this.request = request;
    this.application = application;
    this.plan = plan;
    this.mustBeDrained =
        (application.lacksPartitions() || application.movesKeys()) && application.canRun();
  }

  PlanDraft addAll(List<InputGrowth> inputs) {
    plan.step(
        GrowthStep.Kind.RECORD,
        "Record in " + ControlTopic.NAME + " that the application must not start.",
        (kafka, listener) -> begin(kafka));
    grow("changelogs", false);
    for (Store store : application.storesToMove()) {
      plan.step(
          GrowthStep.Kind.MOVE_ROWS,
          "Move the rows of store '" + store.name() + "'.",
          (kafka, listener) -> StateMover.move(kafka, application.migration(store), listener));
    }
    plan.step(
        GrowthStep.Kind.CHECK,
        "Check that no producer has written meanwhile.",
        (kafka, listener) -> requireHarmless(kafka));
    grow("repartition topics", true);
    inputs.forEach(input -> input.addSteps(plan));
    for (Source source : request.resends() ? application.sourcesAtRisk() : List.<Source>of()) {
      plan.step(
          GrowthStep.Kind.RESEND,
          "Resend the misplaced records of '" + source.topic() + "'.",
          (kafka, listener) -> Resender.run(kafka, application, source, listener));
    }
    plan.step(
        GrowthStep.Kind.COMMIT_OFFSETS,
        "Commit where the application starts in the new partitions.",
        (kafka, listener) -> commitStarts(kafka));
    plan.step(
        GrowthStep.Kind.RECORD,
        "Check the inputs once more, and record that the application may start.",
        (kafka, listener) -> end(kafka, inputs, listener));
    return plan;
  }

  /** Refuses if a source holds records that would come out wrong or out of order after growth. */
  void requireHarmless(Backlog backlog, Source source, boolean begun) {
    Optional<ConsumerRecord<byte[], byte[]>> found = Optional.empty();
    if (mustBeDrained) {
      found = backlog.first(source);
    } else if (!request.resends() && application.sourcesAtRisk().contains(source)) {
      found = backlog.findMisplaced(source);
    }
    if (found.isPresent() && mustBeDrained && !begun) {
      throw new Refusal(
          RefusalCode.APPLICATION_BEHIND,
          "The application has yet to consume " + describe(found.get()) + ".",
          "Close the producers, run the application until it has caught up, and stop it.");
    }
    found.ifPresent(ApplicationSteps::refuseLateRecord);
  }

  private void requireHarmless(Connection kafka) {
    try (var backlog = Backlog.asPlanned(kafka, application)) {
      application.sources().forEach(source -> requireHarmless(backlog, source, true));
    }
  }

  private void begin(Connection kafka) {
    application.requireStopped(kafka);
    Optional<Manifest> manifest = Manifest.of(ControlTopic.read(kafka), application.id());
    if (!manifest.equals(Optional.of(application.manifest())) || !isAsPlanned(kafka)) {
      throw new Refusal(
          RefusalCode.CHANGED_MEANWHILE,
          "The application or its topics have changed since the plan was made.",
          "Run the growth again.");
    }
    // On a first run this only finds a missing permission, while the application can still start.
    Transactions.fence(kafka, application.topics().keySet());
    try (var backlog = Backlog.asPlanned(kafka, application)) {
      application.sources().forEach(source -> requireHarmless(backlog, source, false));
      StartOffsets.requireCommittable(kafka, application);
    }
    ControlWriter.put(kafka, application.growth().toControlRecord());
  }

  private void commitStarts(Connection kafka) {
    application.requireStopped(kafka);
    try (var backlog = Backlog.asGrown(kafka, application)) {
      // An application that is only mended may have yet to read the copies of moved values.
      boolean mendsOnly = request.resends() && !application.movesKeys();
      StartOffsets.commit(
          kafka,
          application,
          backlog,
          mendsOnly ? backlog::firstOffsetNotResent : backlog::firstOffset);
    }
  }

  private boolean isAsPlanned(Connection kafka) {
    Application now = Application.read(kafka, application.manifest(), application.to());
    return now.growth().equals(application.growth())
        && now.resumed() == application.resumed()
        && now.topics().keySet().equals(application.topics().keySet());
  }

  private void grow(String kind, boolean sources) {
    List<String> topics =
        application.internalTopics().stream()
            .filter(topic -> application.manifest().source(topic).isPresent() == sources)
            .filter(application.topics()::containsKey)
            .filter(topic -> application.count(topic) < application.to())
            .toList();
    if (!topics.isEmpty()) {
      plan.step(
          GrowthStep.Kind.ADD_PARTITIONS,
          "Grow the " + kind + ": " + String.join(", ", topics) + ".",
          (kafka, listener) ->
              topics.forEach(topic -> kafka.topics().growTo(topic, application.to())));
    }
  }

  private void end(Connection kafka, List<InputGrowth> inputs, Reporter listener) {
    try (var backlog = Backlog.asGrown(kafka, application)) {
      for (Source source : application.sourcesAtRisk()) {
        backlog.findMisplaced(source).ifPresent(ApplicationSteps::refuseLateRecord);
      }
    }
    inputs.forEach(input -> input.release(kafka, listener));
    ControlWriter.put(kafka, application.growth().end().toControlRecord());
  }

  private static void refuseLateRecord(ConsumerRecord<byte[], byte[]> record) {
    throw new Refusal(
        RefusalCode.MISPLACED_RECORDS,
        "A producer wrote %s, which the application can no longer consume before it has grown."
            .formatted(describe(record)),
        "Close that producer, and run the growth again with misplaced records resent.",
        GrowthOption.RESEND_MISPLACED);
  }

  private static String describe(ConsumerRecord<byte[], byte[]> record) {
    return "%s at offset %s of %s-%s"
        .formatted(
            record.key() == null ? "a record" : "key " + Printable.key(record.key()),
            record.offset(),
            record.topic(),
            record.partition());
  }
}
