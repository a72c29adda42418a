package io.keystay.kafka.growth.internal.application;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import io.keystay.kafka.growth.internal.move.Move;
import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.topic.Readers;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.control.ApplicationRecord;
import io.keystay.kafka.internal.control.Manifest;
import io.keystay.kafka.internal.control.Manifest.Source;
import io.keystay.kafka.internal.control.Manifest.Store;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.TopicDescription;

/**
 * A Kafka Streams application's topics, as they were when its growth was planned.
 *
 * @param topics those that exist: an application that was just reset has only its inputs
 * @param growth the growth to make, whether or not it is recorded yet
 * @param resumed whether an earlier run began that growth
 */
record Application(
    Manifest manifest,
    Map<String, TopicDescription> topics,
    ApplicationRecord growth,
    boolean resumed) {

  static Application read(Connection kafka, Manifest manifest, int to) {
    Map<String, TopicDescription> topics = kafka.topics().describe(manifest.topics());
    Optional<ApplicationRecord> unfinished =
        ApplicationRecord.unfinished(ControlTopic.read(kafka), manifest.application());
    ApplicationRecord growth =
        unfinished.orElseGet(
            () -> new ApplicationRecord(manifest.application(), from(manifest, topics), to, false));
    return new Application(manifest, topics, growth, unfinished.isPresent());
  }

  /**
   * If someone has grown an input already, the changelogs still show the count that placed rows.
   */
  private static Map<String, Integer> from(
      Manifest manifest, Map<String, TopicDescription> topics) {
    Map<String, Integer> from = new HashMap<>();
    topics.forEach((name, topic) -> from.put(name, topic.partitions().size()));
    for (Store store : manifest.stores()) {
      Integer count = from.get(store.changelog());
      if (count != null) {
        store.sources().forEach(s -> from.computeIfPresent(s, (same, own) -> Math.min(own, count)));
      }
    }
    from.keySet().removeIf(topic -> manifest.source(topic).isEmpty());
    return from;
  }

  String id() {
    return manifest.application();
  }

  int to() {
    return growth.to();
  }

  TopicDescription topic(String name) {
    return Optional.ofNullable(topics.get(name)).orElseThrow();
  }

  int count(String topic) {
    return topic(topic).partitions().size();
  }

  /** Returns the count that a source had when the application last ran. */
  int from(String source) {
    return growth.from().getOrDefault(source, count(source));
  }

  Placement placement(Source source) {
    return Placement.of(Base.parse(source.base()), to());
  }

  List<Source> sources() {
    return manifest.sources().stream().filter(s -> topics.containsKey(s.topic())).toList();
  }

  List<Source> inputs() {
    return sources().stream().filter(source -> !source.internal()).toList();
  }

  /** Returns the sources where a producer or this growth can leave a record far from its state. */
  List<Source> sourcesAtRisk() {
    return sources().stream()
        .filter(source -> manifest.feedsState(source.topic()))
        .filter(source -> !source.internal() || from(source.topic()) < to())
        .toList();
  }

  /** Returns the changelogs and repartition topics. */
  List<String> internalTopics() {
    return manifest.topics().stream()
        .filter(topic -> manifest.source(topic).map(Source::internal).orElse(true))
        .toList();
  }

  List<Store> storesThatLoseKeys() {
    return manifest.stores().stream()
        .filter(store -> topics.containsKey(store.changelog()) && from(store) < to())
        .toList();
  }

  /** Returns those of them that have a changelog of their own. */
  List<Store> storesToMove() {
    return storesThatLoseKeys().stream()
        .filter(store -> manifest.source(store.changelog()).isEmpty())
        .toList();
  }

  Move move(Store store) {
    return new Move(
        store.changelog(),
        store.layout(),
        Placement.of(Base.parse(manifest.baseOf(store)), from(store)),
        Placement.of(Base.parse(manifest.baseOf(store)), to()),
        false);
  }

  /** Returns whether Kafka Streams would start, which it does only if the counts fit together. */
  boolean canRun() {
    int inputs = inputs().stream().mapToInt(input -> count(input.topic())).max().orElse(0);
    int internal =
        internalTopics().stream().filter(topics::containsKey).mapToInt(this::count).max().orElse(0);
    return !resumed
        && (internal == 0 || internal >= inputs)
        && sources().stream().allMatch(source -> from(source.topic()) == count(source.topic()));
  }

  void requireStopped(Connection kafka) {
    if (Readers.isRunning(kafka, id())) {
      throw new Refusal(
          RefusalCode.APPLICATION_RUNNING,
          "Application '" + id() + "' still has members in its group.",
          "Stop every instance. One that closes without leaving the group stays in it for"
              + " session.timeout.ms, 45 s by default.");
    }
  }

  private int from(Store store) {
    return store.sources().stream().mapToInt(this::from).min().orElseThrow();
  }
}
