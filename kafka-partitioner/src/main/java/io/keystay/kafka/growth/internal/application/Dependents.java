package io.keystay.kafka.growth.internal.application;

import static io.keystay.kafka.internal.client.Blocking.await;

import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.plan.Reporter;
import io.keystay.kafka.growth.internal.topic.Readers;
import io.keystay.kafka.growth.internal.topic.Readers.Reader;
import io.keystay.kafka.growth.plan.GrowthOption;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.control.ControlState;
import io.keystay.kafka.internal.control.Manifest;
import io.keystay.kafka.internal.text.Printable;
import java.util.List;
import java.util.Optional;
import java.util.Set;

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

  /** The topic's readers that have no manifest. Any of them may run on plain Kafka Streams. */
  private final List<String> unknown;

  public Dependents(Connection kafka, String topic, List<Reader> readers) {
    List<String> groups = readers.stream().map(Reader::group).toList();
    ControlState control = ControlTopic.read(kafka);
    this.kafka = kafka;
    this.topic = topic;
    this.manifests = Manifest.naming(control, topic);
    this.tied =
        manifests.stream()
            .filter(m -> groups.contains(m.application()) && m.isTiedTo(topic))
            .toList();
    this.unknown = groups.stream().filter(group -> !Manifest.exists(control, group)).toList();
  }

  /**
   * Refuses unless the topic can grow on its own.
   *
   * @param allowedGroups the groups for which the operator answers
   */
  public void requireNone(Set<String> allowedGroups) {
    requireNoneThatCannotFollow(allowedGroups);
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
  void requireReadyToFollow(ApplicationRequest request, boolean movesValues) {
    requireNoneThatCannotFollow(request.ungatedGroups());
    for (Manifest manifest : tied) {
      String shares = "Application '%s' reads '%s' too".formatted(name(manifest), topic);
      if (manifest.restoresFrom(topic) && !movesValues) {
        throw refusal(
            shares + ", and restores a store straight from it.",
            "Grow that application first, which moves the topic's values.");
      }
      Application other = Application.read(kafka, manifest, request.partitions());
      try (var backlog = Backlog.asPlanned(kafka, other)) {
        if (Readers.isRunning(kafka, other.id()) || isBehind(other, backlog)) {
          throw refusal(
              shares + ", and is running or has records to consume.",
              "Let it catch up and stop it, or delete its group if it is retired.");
        }
        requireGrowable(other, backlog, shares);
      }
    }
  }

  /** One that cannot run is past catching up: another of its inputs has grown already. */
  private static boolean isBehind(Application application, Backlog backlog) {
    return application.canRun()
        && application.sources().stream()
            .anyMatch(source -> backlog.isHeldUp(source) || backlog.first(source).isPresent());
  }

  private void requireGrowable(Application application, Backlog backlog, String shares) {
    try {
      TopologyChecks.requireNoObstacle(application);
      StoreCheck.countMovingRows(kafka, application, backlog, Reporter.NONE);
    } catch (Refusal own) {
      throw refusal(
          shares + ", and could not grow with it. " + own.reason(),
          "Mend that application first, or delete its group if it is retired or will be reset. "
              + own.remedy());
    }
  }

  private void requireNoneThatCannotFollow(Set<String> allowedGroups) {
    for (Manifest manifest : manifests) {
      if (manifest.globalInputs().contains(topic)) {
        requireGlobalStoreStopped(manifest, allowedGroups);
      }
    }
    if (!unknown.isEmpty()) {
      Set<String> topics = await(kafka.admin().listTopics().names());
      unknown.forEach(group -> requireNoInternalTopic(group, topics));
    }
  }

  private void requireGlobalStoreStopped(Manifest manifest, Set<String> allowedGroups) {
    String keeps =
        "Application '%s' keeps '%s' in a global store, which misses partitions added as it runs."
            .formatted(name(manifest), topic);
    if (Readers.isRunning(kafka, manifest.group())) {
      throw refusal(keeps, "Stop that application until the growth has ended.");
    }
    // An instance of release 0.1.0 joins no group, and a broker soon forgets an empty one.
    if (manifest.sources().isEmpty()
        && !Readers.exists(kafka, manifest.group())
        && !allowedGroups.contains(manifest.application())) {
      throw new Refusal(
          RefusalCode.DEPENDENT_APPLICATION,
          keeps + " It has no group, so nothing shows whether it is running.",
          "Stop it until the growth has ended, and say so by allowing its id to lack a gate.",
          GrowthOption.ALLOW_UNGATED);
    }
  }

  /** An internal topic has as many partitions as the largest input that it depends on. */
  private void requireNoInternalTopic(String group, Set<String> topics) {
    List<String> candidates =
        topics.stream().filter(t -> t.startsWith(group + "-")).sorted().toList();
    for (String internal : candidates) {
      if (Readers.owner(kafka, internal).equals(Optional.of(group))
          && kafka.topics().partitionCount(internal) >= activeCount()) {
        throw refusal(
            ("Group '%s' runs on plain Kafka Streams, and would not start again with the"
                    + " partitions that its topic '%s' has.")
                .formatted(Printable.text(group), internal),
            "Run it once on KeystayStreams.create, and then grow the application. If it is"
                + " retired or will be reset, delete its group.");
      }
    }
  }

  private int activeCount() {
    return ControlTopic.history(kafka, topic).activeCount(kafka.topics().partitionCount(topic));
  }

  private static Refusal refusal(String reason, String remedy) {
    return new Refusal(RefusalCode.DEPENDENT_APPLICATION, reason, remedy);
  }

  private static String name(Manifest manifest) {
    return Printable.text(manifest.application());
  }
}
