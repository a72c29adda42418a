package io.keystay.kafka.streams;

import static io.keystay.kafka.KeystayConfig.BASE_PARTITIONS_CONFIG;

import io.keystay.kafka.Base;
import io.keystay.kafka.Bases;
import io.keystay.kafka.internal.control.Manifest;
import io.keystay.kafka.internal.control.Manifest.Obstacle;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.common.config.ConfigException;

/**
 * The bases of an application's inputs and repartition topics.
 *
 * <p>An input has its recorded base, or else the one in the setting. Topics that meet in a store
 * share one base, and the first of these rules that applies gives it:
 *
 * <ol>
 *   <li>the base of an input among them, or of a repartition topic that the setting names in full;
 *   <li>the base in the application's last manifest;
 *   <li>their partition count, if they exist: Kafka's default partitioner wrote them;
 *   <li>new.
 * </ol>
 */
final class ApplicationBases {
  private static final String EVERY_TOPIC = "*";

  private final TopologyGraph graph;
  private final Optional<Bases> stated;
  private final Map<String, SourceTopic> existing;
  private final Optional<Manifest> published;
  private final Map<String, Base> bySource = new TreeMap<>();
  private final List<Obstacle> obstacles = new ArrayList<>();

  /** Derives the bases from the application's setting and from those sources that exist. */
  ApplicationBases(
      TopologyGraph graph,
      Optional<Bases> stated,
      Map<String, SourceTopic> existing,
      Optional<Manifest> published) {
    this.graph = graph;
    this.stated = stated;
    this.existing = existing;
    this.published = published;
    for (Set<String> topics : graph.copartitioned()) {
      Base base =
          given(topics).or(() -> lastUsed(topics)).or(() -> adopted(topics)).orElse(Base.NEW);
      topics.forEach(topic -> bySource.put(topic, base));
    }
  }

  Base of(String source) {
    return Objects.requireNonNull(bySource.get(source));
  }

  /** Returns what in the bases rules growth out. */
  List<Obstacle> obstacles() {
    return List.copyOf(obstacles);
  }

  /** Returns the application's setting, with Kafka's placement for every topic that it omits. */
  Bases setting() {
    Bases own = stated.orElseGet(() -> Bases.parse(Base.DEFAULT));
    return own.named(EVERY_TOPIC).isPresent() ? own : own.with(EVERY_TOPIC, Base.DEFAULT);
  }

  /** Returns that setting with an entry for each repartition topic. */
  Bases forProducers() {
    Bases all = setting();
    for (String topic : bySource.keySet()) {
      all = graph.isRepartition(topic) ? all.with(topic, of(topic)) : all;
    }
    return all;
  }

  private Optional<Base> given(Set<String> topics) {
    Map<String, Base> bases = new TreeMap<>();
    for (String topic : topics) {
      (graph.isRepartition(topic) ? named(topic) : Optional.of(ofInput(topic)))
          .flatMap(
              base ->
                  base.isDefault()
                      ? adopted(Set.of(topic)).or(() -> adopted(topics))
                      : Optional.of(base))
          .ifPresent(base -> bases.put(topic, base));
    }
    if (Set.copyOf(bases.values()).size() > 1) {
      throw new ConfigException(
          ("Topics that meet in a store must place keys alike, or a join would miss, but they have"
                  + " different bases: %s. Correct %s, or put repartition() after all of them but"
                  + " one.")
              .formatted(bases, BASE_PARTITIONS_CONFIG));
    }
    return bases.values().stream().findAny();
  }

  private Base ofInput(String topic) {
    Optional<Base> recorded =
        Optional.ofNullable(existing.get(topic)).flatMap(SourceTopic::recordedBase);
    if (recorded.isPresent() && !named(topic).or(() -> recorded).equals(recorded)) {
      throw new ConfigException(
          "The input %s is recorded with base %s, and a topic keeps its base for life. Set %s=%s"
              .formatted(
                  topic,
                  recorded.get(),
                  BASE_PARTITIONS_CONFIG,
                  setting().with(topic, recorded.get())));
    }
    Optional<Base> known = recorded.or(() -> stated.flatMap(own -> own.find(topic)));
    if (known.isEmpty() && graph.feedsState(topic)) {
      throw new ConfigException(
          ("No base is recorded for the input %1$s, and %2$s does not cover the topic. Record it with"
                  + " 'keystay adopt', or give the base that the topic's producers have. If they use"
                  + " Kafka's default partitioner, set %2$s=%3$s")
              .formatted(topic, BASE_PARTITIONS_CONFIG, setting().with(topic, Base.DEFAULT)));
    }
    Base base = known.orElse(Base.DEFAULT);
    if (base.isDefault() && !graph.feedsState(topic)) {
      return Base.NEW; // Nothing relies on it, and a growth will find that the keys follow no base.
    }
    if (base.isDefault()) {
      obstacles.add(
          new Obstacle(
              "Input '%s' is on Kafka's default placement, under which nearly every key would move."
                  .formatted(topic),
              "Adopt it, move its producers to Keystay, and start the application once."));
    }
    return base;
  }

  private Optional<Base> named(String topic) {
    return stated.flatMap(own -> own.named(topic));
  }

  /** An application that was reset onto smaller inputs has outlived that base. */
  private Optional<Base> lastUsed(Set<String> topics) {
    int largest = existing.values().stream().mapToInt(SourceTopic::count).max().orElse(0);
    return topics.stream()
        .flatMap(topic -> published.flatMap(manifest -> manifest.source(topic)).stream())
        .map(source -> Base.parse(source.base()))
        .filter(base -> base.partitions() <= largest)
        .findFirst();
  }

  /** A topic's present count as its base places keys as Kafka's default does. */
  private Optional<Base> adopted(Set<String> topics) {
    return topics.stream()
        .flatMap(topic -> Optional.ofNullable(existing.get(topic)).stream())
        .map(topic -> Base.of(topic.count()))
        .findFirst();
  }
}
