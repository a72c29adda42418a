package io.keystay.kafka.growth;

import io.keystay.kafka.internal.Connection;
import io.keystay.kafka.internal.ControlTopic;
import io.keystay.kafka.internal.Manifest;
import io.keystay.kafka.internal.Manifest.Source;
import io.keystay.kafka.internal.Manifest.Store;
import io.keystay.kafka.internal.Printable;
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
  private final ApplicationGrowth request;
  private final Application application;
  private final GrowthPlan.Builder plan;

  /** While the application can still consume them, any records at all stand in the way. */
  private final boolean mustBeDrained;

  ApplicationSteps(
      ApplicationGrowth request, Application application, boolean grows, GrowthPlan.Builder plan) {
    this.request = request;
    this.application = application;
    this.plan = plan;
    this.mustBeDrained = grows && application.canRun();
  }

  GrowthPlan addAll(List<InputGrowth> inputs) {
    plan.step(
        "Record in " + ControlTopic.NAME + " that the application must not start.",
        (kafka, listener) -> begin(kafka));
    grow("changelogs", false);
    for (Store store : application.storesToMove()) {
      plan.step(
          "Move the rows of store '" + store.name() + "'.",
          (kafka, listener) -> StateMover.move(kafka, application.move(store), listener));
    }
    plan.step(
        "Check that no producer has written meanwhile.",
        (kafka, listener) -> requireHarmless(kafka));
    grow("repartition topics", true);
    inputs.forEach(input -> input.addSteps(plan));
    plan.step(
        "Commit where the application starts in the new partitions.",
        (kafka, listener) -> {
          application.requireStopped(kafka);
          try (var backlog = Backlog.asGrown(kafka, application)) {
            backlog.commitStarts();
          }
        });
    for (Source source : request.resends ? application.sourcesAtRisk() : List.<Source>of()) {
      plan.step(
          "Resend the misplaced records of '" + source.topic() + "'.",
          (kafka, listener) -> Resender.run(kafka, application, source, listener));
    }
    plan.step(
        "Check the inputs once more, and record that the application may start.",
        (kafka, listener) -> end(kafka, inputs, listener));
    return plan.build();
  }

  /** Refuses if a source holds records that would come out wrong or out of order after growth. */
  void requireHarmless(Backlog backlog, Source source, boolean begun) {
    Optional<ConsumerRecord<byte[], byte[]>> found = Optional.empty();
    if (mustBeDrained) {
      found = backlog.find(source, any -> true);
    } else if (!request.resends && application.sourcesAtRisk().contains(source)) {
      found = backlog.findMisplaced(source);
    }
    if (found.isPresent() && mustBeDrained && !begun) {
      throw new GrowthRefusedException(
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
    Optional<Manifest> manifest = Manifest.read(kafka, application.id());
    if (!manifest.equals(Optional.of(application.manifest())) || !isAsPlanned(kafka)) {
      throw new GrowthRefusedException(
          "The application or its topics have changed since the plan was made.",
          "Run the growth again.");
    }
    // On a first run this only finds a missing permission, while the application can still start.
    Transactions.fence(kafka, application.topics().keySet());
    try (var backlog = Backlog.asPlanned(kafka, application)) {
      application.sources().forEach(source -> requireHarmless(backlog, source, false));
      backlog.requireCommittable();
    }
    ControlTopic.put(kafka, application.growth().toControlRecord());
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
          "Grow the " + kind + ": " + String.join(", ", topics) + ".",
          (kafka, listener) -> topics.forEach(topic -> kafka.growTo(topic, application.to())));
    }
  }

  private void end(Connection kafka, List<InputGrowth> inputs, GrowthListener listener) {
    try (var backlog = Backlog.asGrown(kafka, application)) {
      for (Source source : application.sourcesAtRisk()) {
        backlog.findMisplaced(source).ifPresent(ApplicationSteps::refuseLateRecord);
      }
    }
    inputs.forEach(input -> input.release(kafka, listener));
    ControlTopic.put(kafka, application.growth().end().toControlRecord());
  }

  private static void refuseLateRecord(ConsumerRecord<byte[], byte[]> record) {
    throw new GrowthRefusedException(
        "A producer wrote %s, which the application can no longer consume before it has grown."
            .formatted(describe(record)),
        "Close that producer, and run the growth again with misplaced records resent"
            + " (--resend-misplaced). Nothing is lost.");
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
