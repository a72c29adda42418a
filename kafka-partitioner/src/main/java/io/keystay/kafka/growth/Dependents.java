package io.keystay.kafka.growth;

import static java.util.stream.Collectors.joining;

import io.keystay.kafka.growth.Readers.Reader;
import io.keystay.kafka.internal.Connection;
import io.keystay.kafka.internal.Manifest;
import io.keystay.kafka.internal.Manifest.Obstacle;
import io.keystay.kafka.internal.Printable;
import java.util.List;

/**
 * The Kafka Streams applications that a topic's growth would break. More than order is at risk for
 * them, so allowing them to lack a gate is not enough.
 */
final class Dependents {
  private final Connection kafka;
  private final String topic;
  private final List<Manifest> manifests;

  /** Those that cannot run again until they have grown too. A retired one has no group. */
  private final List<Manifest> tied;

  Dependents(Connection kafka, String topic, List<Reader> readers) {
    List<String> groups = readers.stream().map(Reader::group).toList();
    this.kafka = kafka;
    this.topic = topic;
    this.manifests = Manifest.all(kafka);
    this.tied =
        manifests.stream()
            .filter(m -> groups.contains(m.application()) && m.isTiedTo(topic))
            .toList();
  }

  /** Refuses unless the topic can grow on its own. */
  void requireNone() {
    requireGlobalStoresStopped();
    if (!tied.isEmpty()) {
      throw new GrowthRefusedException(
          "Application '%s' keeps state, or sizes a topic, by the partitions of '%s'."
              .formatted(name(tied.get(0)), topic),
          "Grow the application (--application-id), or delete its group if it is retired.");
    }
  }

  /** Refuses unless each of them can follow with a growth of its own. */
  void requireReadyToFollow(int to, boolean movesValues) {
    requireGlobalStoresStopped();
    for (Manifest manifest : tied) {
      String shares = "Application '%s' reads '%s' too".formatted(name(manifest), topic);
      if (!manifest.obstacles().isEmpty()) {
        String reasons = manifest.obstacles().stream().map(Obstacle::reason).collect(joining(" "));
        throw new GrowthRefusedException(
            shares + ", and could not grow with it. " + Printable.text(reasons),
            "Mend that application first, or delete its group if it is retired or will be reset.");
      }
      if (manifest.restoresFrom(topic) && !movesValues) {
        throw new GrowthRefusedException(
            shares + ", and restores a store straight from it.",
            "Grow that application first, which moves the topic's values.");
      }
      if (Readers.isRunning(kafka, manifest.application()) || hasBacklog(manifest, to)) {
        throw new GrowthRefusedException(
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
        throw new GrowthRefusedException(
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
