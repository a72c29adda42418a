package io.keystay.kafka.growth.internal.application;

import static java.util.stream.Collectors.joining;

import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.topic.Readers;
import io.keystay.kafka.growth.internal.topic.Readers.Reader;
import io.keystay.kafka.growth.plan.GrowthOption;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.control.Manifest;
import io.keystay.kafka.internal.control.Manifest.Obstacle;
import io.keystay.kafka.internal.text.Printable;
import java.util.List;

/**
 * The Kafka Streams applications that a topic's growth would break. More than order is at risk for
 * them, so allowing them to lack a gate is not enough.
 */
public final class Dependents {
  private final Connection kafka;
  private final String topic;
  private final List<Manifest> manifests;

  /** Those that cannot run again until they have grown too. A retired one has no group. */
  private final List<Manifest> tied;

  public Dependents(Connection kafka, String topic, List<Reader> readers) {
    List<String> groups = readers.stream().map(Reader::group).toList();
    this.kafka = kafka;
    this.topic = topic;
    this.manifests = Manifest.all(ControlTopic.read(kafka));
    this.tied =
        manifests.stream()
            .filter(m -> groups.contains(m.application()) && m.isTiedTo(topic))
            .toList();
  }

  /** Refuses unless the topic can grow on its own. */
  public void requireNone() {
    requireGlobalStoresStopped();
    if (!tied.isEmpty()) {
      throw new Refusal(
          RefusalCode.DEPENDENT_APPLICATION,
          "Application '%s' keeps state, or sizes a topic, by the partitions of '%s'."
              .formatted(name(tied.get(0)), topic),
          "Grow the application, or delete its group if it is retired.",
          GrowthOption.APPLICATION);
    }
  }

  /** Refuses unless each of them can follow with a growth of its own. */
  void requireReadyToFollow(int to, boolean movesValues) {
    requireGlobalStoresStopped();
    for (Manifest manifest : tied) {
      String shares = "Application '%s' reads '%s' too".formatted(name(manifest), topic);
      if (!manifest.obstacles().isEmpty()) {
        String reasons = manifest.obstacles().stream().map(Obstacle::reason).collect(joining(" "));
        throw new Refusal(
            RefusalCode.DEPENDENT_APPLICATION,
            shares + ", and could not grow with it. " + Printable.text(reasons),
            "Mend that application first, or delete its group if it is retired or will be reset.");
      }
      if (manifest.restoresFrom(topic) && !movesValues) {
        throw new Refusal(
            RefusalCode.DEPENDENT_APPLICATION,
            shares + ", and restores a store straight from it.",
            "Grow that application first, which moves the topic's values.");
      }
      if (Readers.isRunning(kafka, manifest.application()) || hasBacklog(manifest, to)) {
        throw new Refusal(
            RefusalCode.DEPENDENT_APPLICATION,
            shares + ", and is running or has records to consume.",
            "Let it catch up and stop it, or delete its group if it is retired.");
      }
    }
  }

  /** One that cannot run is past catching up: another of its inputs has grown already. */
  private boolean hasBacklog(Manifest manifest, int to) {
    Application application = Application.read(kafka, manifest, to);
    if (!application.canRun()) {
      return false;
    }
    try (var backlog = Backlog.asPlanned(kafka, application)) {
      return application.sources().stream()
          .anyMatch(
              source -> backlog.isHeldUp(source) || backlog.find(source, any -> true).isPresent());
    }
  }

  private void requireGlobalStoresStopped() {
    for (Manifest manifest : manifests) {
      if (manifest.globalInputs().contains(topic)
          && Readers.isRunning(kafka, manifest.application())) {
        throw new Refusal(
            RefusalCode.DEPENDENT_APPLICATION,
            "Application '%s' keeps '%s' in a global store, which misses partitions added as it runs."
                .formatted(name(manifest), topic),
            "Stop that application until the growth has ended.");
      }
    }
  }

  private static String name(Manifest manifest) {
    return Printable.text(manifest.application());
  }
}
