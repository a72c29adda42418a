package io.keystay.kafka.streams;

import static java.util.stream.Collectors.toMap;

import io.keystay.kafka.Base;
import io.keystay.kafka.internal.control.KeyLayout;
import io.keystay.kafka.internal.control.Manifest;
import io.keystay.kafka.internal.control.Manifest.Obstacle;
import io.keystay.kafka.streams.internal.compat.StoreInternals;
import io.keystay.kafka.streams.internal.compat.TopologyInternals;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.TopologyDescription.Node;
import org.apache.kafka.streams.TopologyDescription.Processor;
import org.apache.kafka.streams.TopologyDescription.Sink;
import org.apache.kafka.streams.TopologyDescription.Source;

/** Which topics a topology reads, which stores their records reach, and what would stop growth. */
final class TopologyGraph {
  /** Stands for the topic of a sink that chooses one for each record. */
  static final String CHOSEN_BY_RECORD = "";

  private final TopologyInternals internals;
  private final List<Node> nodes;
  private final List<String> globalInputs;
  private final Map<String, Integer> repartitionTopics;
  private final Map<String, StoreInternals> stores;
  private final Map<String, Set<String>> topicsOfSource = new HashMap<>();
  private final Map<String, Set<String>> topicsOfStore = new HashMap<>();
  private final Set<String> afterWindows = new HashSet<>();
  private final Set<String> placedOtherwise = new HashSet<>();
  private final List<Obstacle> obstacles = new ArrayList<>();

  /** The cluster's topics are asked for only if the topology subscribes to a pattern. */
  TopologyGraph(
      Topology topology, TopologyInternals internals, Supplier<Set<String>> clusterTopics) {
    this.internals = internals;
    var description = topology.describe();
    nodes = description.subtopologies().stream().flatMap(s -> s.nodes().stream()).toList();
    globalInputs =
        description.globalStores().stream()
            .flatMap(store -> store.source().topicSet().stream())
            .toList();
    repartitionTopics = internals.repartitionTopics();
    stores = internals.stores().stream().collect(toMap(StoreInternals::name, store -> store));

    stores.values().forEach(store -> store.obstacle().ifPresent(obstacles::add));
    nodes(Source.class)
        .forEach(source -> topicsOfSource.put(source.name(), read(source, clusterTopics)));
    nodes(Processor.class).forEach(this::trace);
    nodes(Source.class).forEach(this::checkKeys);
    nodes(Sink.class).forEach(this::checkPartitioner);
    nodes(Sink.class).forEach(this::checkAnswers);
  }

  /** Returns the inputs and repartition topics. */
  Set<String> sources() {
    Set<String> topics = new TreeSet<>();
    topicsOfSource.values().forEach(topics::addAll);
    return topics;
  }

  /** Returns the topics of global stores, which every instance reads whole. */
  List<String> globalInputs() {
    return globalInputs;
  }

  boolean isRepartition(String topic) {
    return repartitionTopics.containsKey(topic);
  }

  boolean feedsState(String topic) {
    return topicsOfStore.values().stream().anyMatch(topics -> topics.contains(topic));
  }

  /** Returns whether a store relies on each record of the topic being at its key's home. */
  boolean needsGuard(String topic) {
    return feedsState(topic) && !placedOtherwise.contains(topic);
  }

  /** Returns the topics whose records reach each store. */
  Map<String, Set<String>> topicsOfStores() {
    return Collections.unmodifiableMap(topicsOfStore);
  }

  /** Splits the sources into sets that must place keys alike, because they meet in stores. */
  List<Set<String>> copartitioned() {
    List<Set<String>> sets = new ArrayList<>();
    sources().forEach(topic -> sets.add(Set.of(topic)));
    for (Set<String> meeting : topicsOfStore.values()) {
      Set<String> merged = new TreeSet<>();
      sets.stream().filter(set -> !Collections.disjoint(set, meeting)).forEach(merged::addAll);
      sets.removeIf(merged::containsAll);
      sets.add(merged);
    }
    return sets;
  }

  String topicOf(Sink sink) {
    return sink.topic() == null ? CHOSEN_BY_RECORD : internals.fullName(sink.topic());
  }

  List<Sink> sinks() {
    return nodes(Sink.class);
  }

  /**
   * Returns the manifest, given each source's base and the counts of those with unused partitions.
   */
  Manifest manifest(
      String application,
      String isolation,
      Function<String, Base> bases,
      Map<String, Integer> partlyUsed,
      List<Obstacle> otherObstacles) {
    List<Manifest.Source> sources = new ArrayList<>();
    for (String topic : sources()) {
      sources.add(
          new Manifest.Source(
              topic,
              isRepartition(topic),
              bases.apply(topic).toString(),
              repartitionTopics.getOrDefault(topic, 0),
              partlyUsed.getOrDefault(topic, 0)));
    }
    List<Manifest.Store> movable = new ArrayList<>();
    for (StoreInternals store : stores.values()) {
      String changelog = store.changelog();
      Set<String> topics = topicsOfStore.get(store.name());
      if (changelog != null && topics != null && store.obstacle().isEmpty()) {
        movable.add(
            new Manifest.Store(
                store.name(),
                changelog,
                store.layout(afterWindows.contains(store.name())),
                List.copyOf(topics),
                store.windowMillis(),
                store.retentionMillis(),
                store.isCustom()));
      }
    }
    List<Obstacle> all = Stream.concat(obstacles.stream(), otherObstacles.stream()).toList();
    return new Manifest(application, isolation, sources, movable, all, tiedInputs(), globalInputs);
  }

  /** A repartition topic with no count of its own takes that of the topics before it. */
  private List<String> tiedInputs() {
    Set<String> tied = new HashSet<>();
    topicsOfStore.values().forEach(tied::addAll);
    for (Sink sink : nodes(Sink.class)) {
      String topic = topicOf(sink);
      if (isRepartition(topic) && repartitionTopics.getOrDefault(topic, 0) == 0) {
        withAncestors(sink)
            .forEach(node -> tied.addAll(topicsOfSource.getOrDefault(node.name(), Set.of())));
      }
    }
    return tied.stream().filter(topic -> !isRepartition(topic)).toList();
  }

  private Set<String> read(Source source, Supplier<Set<String>> clusterTopics) {
    if (source.topicPattern() == null) {
      return Set.copyOf(source.topicSet().stream().map(internals::fullName).toList());
    }
    obstacles.add(
        new Obstacle(
            "The application subscribes to the pattern %s, so its inputs can change unseen."
                .formatted(source.topicPattern()),
            "Name each input in the topology."));
    return Set.copyOf(
        clusterTopics.get().stream().filter(source.topicPattern().asMatchPredicate()).toList());
  }

  private void trace(Processor processor) {
    for (String store : processor.stores()) {
      if (!stores.containsKey(store)) {
        continue;
      }
      for (Node node : withAncestors(processor)) {
        for (String topic : topicsOfSource.getOrDefault(node.name(), Set.of())) {
          topicsOfStore.computeIfAbsent(store, name -> new TreeSet<>()).add(topic);
        }
        if (node instanceof Processor earlier && anyIsWindowed(earlier.stores())) {
          afterWindows.add(store);
        }
      }
    }
  }

  private boolean anyIsWindowed(Collection<String> names) {
    return names.stream().map(stores::get).anyMatch(store -> store != null && store.isWindowed());
  }

  /** Streams places a windowed key by its inner key or by all of it, as the writer was set up. */
  private void checkKeys(Source source) {
    for (String topic : topicsOfSource.getOrDefault(source.name(), Set.of())) {
      if (!isRepartition(topic)
          && feedsState(topic)
          && internals.readsWindowedKeys(source.name())) {
        placedOtherwise.add(topic);
        obstacles.add(
            new Obstacle(
                "Input '%s' has windowed keys, which writers place in more than one way."
                    .formatted(topic),
                "Put repartition() between it and the state."));
      }
    }
  }

  private void checkPartitioner(Sink sink) {
    String topic = topicOf(sink);
    if (!isRepartition(topic) || !feedsState(topic)) {
      return;
    }
    Object custom = internals.customPartitioner(sink.name()).orElse(null);
    if (custom != null) {
      placedOtherwise.add(topic);
      if (!(custom instanceof KeyPartitioner)) {
        obstacles.add(
            new Obstacle(
                "The application's own StreamPartitioner places the keys of '%s'.".formatted(topic),
                "Remove that partitioner, and reset the application if that moves any key."));
      }
    }
  }

  /**
   * A foreign-key join's answer can go to its key's home only if the row that asked is there. Any
   * other must go back to where it came from, as it does without Keystay, and so must never move.
   */
  private void checkAnswers(Sink sink) {
    if (!internals.answersToSubscribingPartition(sink.name())) {
      return;
    }
    String topic = topicOf(sink);
    List<String> askingStores =
        nodes(Source.class).stream()
            .filter(source -> topicsOfSource.getOrDefault(source.name(), Set.of()).contains(topic))
            .flatMap(source -> source.successors().stream())
            .flatMap(node -> node instanceof Processor join ? join.stores().stream() : Stream.of())
            .filter(stores::containsKey)
            .toList();
    if (askingStores.stream().anyMatch(this::hasWindowedKeys)) {
      placedOtherwise.add(topic);
      obstacles.add(
          new Obstacle(
              "The foreign-key join that answers through '%s' has windowed keys.".formatted(topic),
              "Give its left table plain keys, and reset the application."));
    } else if (!obstacles.isEmpty()
        && askingStores.stream()
            .flatMap(store -> topicsOfStore.getOrDefault(store, Set.of()).stream())
            .anyMatch(placedOtherwise::contains)) {
      placedOtherwise.add(topic);
    }
  }

  private boolean hasWindowedKeys(String name) {
    StoreInternals store = stores.get(name);
    return store != null && store.layout(afterWindows.contains(name)) != KeyLayout.PLAIN;
  }

  private <T extends Node> List<T> nodes(Class<T> type) {
    return nodes.stream().filter(type::isInstance).map(type::cast).toList();
  }

  private static Collection<Node> withAncestors(Node last) {
    Map<String, Node> seen = new HashMap<>();
    Deque<Node> open = new ArrayDeque<>(List.of(last));
    while (!open.isEmpty()) {
      Node node = open.remove();
      if (seen.put(node.name(), node) == null) {
        open.addAll(node.predecessors());
      }
    }
    return seen.values();
  }
}
