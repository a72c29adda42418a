package io.keystay.kafka.growth.internal.application;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import io.keystay.kafka.growth.internal.move.Migration;
import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.topic.Readers;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.control.ApplicationRecord;
import io.keystay.kafka.internal.control.ControlState;
import io.keystay.kafka.internal.control.Manifest;
import io.keystay.kafka.internal.control.Manifest.Source;
import io.keystay.kafka.internal.control.Manifest.Store;
import io.keystay.kafka.internal.control.TopicHistory;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.TopicDescription;

/**
 * A Kafka Streams application's topics, as they were when its growth was planned.
 *
 * @param topics those that exist: an application that was just reset has only its inputs
 * @param active how many partitions of each of them coordinated producers use
 * @param growth the growth to make, whether or not it is recorded yet
 * @param resumed whether an earlier run began that growth
 */
record Application(
    Manifest manifest,
    Map<String, TopicDescription> topics,
    Map<String, Integer> active,
    ApplicationRecord growth,
    boolean resumed) {

  static Application read(Connection kafka, Manifest manifest, int to) {
    return of(manifest, kafka.topics().describe(manifest.topics()), ControlTopic.read(kafka), to);
  }

  static Application of(
      Manifest manifest, Map<String, TopicDescription> topics, ControlState control, int to) {
    String id = manifest.application();
    Map<String, Integer> active = new HashMap<>();
    topics.forEach(
        (name, topic) ->
            active.put(
                name, TopicHistory.of(control, topic).activeCount(topic.partitions().size())));
    Optional<ApplicationRecord> unfinished = ApplicationRecord.unfinished(control, id);
    ApplicationRecord growth =
        unfinished.orElseGet(
            () -> new ApplicationRecord(id, from(manifest, active, control), to, false));
    return new Application(manifest, topics, active, growth, unfinished.isPresent());
  }

  /**
   * If someone has grown an input already, the manifest or the changelogs still show the count that
   * placed the rows.
   */
  private static Map<String, Integer> from(
      Manifest manifest, Map<String, Integer> active, ControlState control) {
    Map<String, Integer> from = new HashMap<>(active);
    for (Source source : manifest.sources()) {
      manifest
          .countOfRows(source, control)
          .ifPresent(
              count -> from.computeIfPresent(source.topic(), (same, own) -> Math.min(own, count)));
    }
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

  int active(String topic) {
    return active.getOrDefault(topic, count(topic));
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

  Migration migration(Store store) {
    return new Migration(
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
        && sources().stream().allMatch(source -> from(source.topic()) == active(source.topic()))
        && manifest.stores().stream().allMatch(this::fitsItsSources);
  }

  /** Returns whether any key changes its partition. */
  boolean movesKeys() {
    return sources().stream().anyMatch(source -> from(source.topic()) < to());
  }

  /** Returns whether any topic lacks partitions. */
  boolean lacksPartitions() {
    return topics.keySet().stream().anyMatch(topic -> count(topic) < to());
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

  private boolean fitsItsSources(Store store) {
    return !topics.containsKey(store.changelog())
        || store.sources().stream()
            .filter(topics::containsKey)
            .allMatch(source -> count(source) <= count(store.changelog()));
  }

  private int from(Store store) {
    return store.sources().stream().mapToInt(this::from).min().orElseThrow();
  }
}
