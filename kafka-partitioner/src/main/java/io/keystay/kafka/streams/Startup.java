package io.keystay.kafka.streams;

import static io.keystay.kafka.KeystayConfig.BASE_PARTITIONS_CONFIG;
import static io.keystay.kafka.internal.client.Blocking.await;

import io.keystay.kafka.Base;
import io.keystay.kafka.Bases;
import io.keystay.kafka.Placement;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.ControlWriter;
import io.keystay.kafka.internal.control.ApplicationRecord;
import io.keystay.kafka.internal.control.ControlState;
import io.keystay.kafka.internal.control.CopiedRanges;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.Manifest;
import io.keystay.kafka.internal.producer.WindowedTopics;
import io.keystay.kafka.streams.internal.compat.ConsumerDecorator;
import io.keystay.kafka.streams.internal.compat.StreamsProtocolConsumer;
import io.keystay.kafka.streams.internal.compat.TopologyInternals;
import io.keystay.kafka.streams.internal.guard.GlobalConsumer;
import io.keystay.kafka.streams.internal.guard.OrderedReplay;
import io.keystay.kafka.streams.internal.guard.PlacementGuard;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Properties;
import java.util.Set;
import java.util.function.Function;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.streams.KafkaClientSupplier;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.errors.MissingSourceTopicException;
import org.apache.kafka.streams.errors.StreamsException;
import org.apache.kafka.streams.processor.StreamPartitioner;

/** Checks an application against its cluster, and publishes its manifest once all checks pass. */
final class Startup {
  /** Where a store's keys are: by this base, on at most so many partitions. */
  record StoreHomes(Base base, int activeCount) {
    <K> StreamPartitioner<K, Object> partitioner(Serializer<K> keys) {
      return new KeyPartitioner<>(keys::serialize, topic -> base, activeCount);
    }
  }

  private final StreamsSettings settings;
  private final Connection kafka;
  private final TopologyInternals internals;
  private final TopologyGraph graph;
  private final ControlState control;
  private final Map<String, SourceTopic> sources;
  private final Optional<Manifest> published;
  private final ApplicationBases bases;

  /** The active count of each input that reaches a store and has unused partitions. */
  private final Map<String, Integer> partlyUsed = new HashMap<>();

  private final Manifest manifest;
  private final boolean replays;

  Startup(Topology topology, StreamsSettings settings, Connection kafka) {
    this.settings = settings;
    this.kafka = kafka;
    Optional<Bases> stated = settings.bases();
    internals = new TopologyInternals(topology, settings);
    graph = new TopologyGraph(topology, internals, () -> await(kafka.admin().listTopics().names()));
    settings.requireOneHomePerKey(graph);
    // Topics first. Another instance publishes its manifest before it creates any, so a topic that
    // is seen here and is missing from the manifest was created without Keystay.
    Map<String, TopicDescription> existing = kafka.topics().describe(graph.sources());
    for (String topic : graph.sources()) {
      if (!existing.containsKey(topic) && !graph.isRepartition(topic)) {
        throw new MissingSourceTopicException(
            "There is no input topic " + topic + ". Create it before the application.");
      }
    }
    control = ControlTopic.read(kafka);
    sources = SourceTopic.of(existing, control);
    for (SourceTopic source : sources.values()) {
      if (graph.feedsState(source.name()) && source.activeCount() < source.count()) {
        partlyUsed.put(source.name(), source.activeCount());
      }
    }
    published = Manifest.of(control, settings.application());
    bases = new ApplicationBases(graph, stated, sources, published);
    manifest =
        graph.manifest(
            settings.application(), settings.isolation(), bases::of, partlyUsed, bases.obstacles());
    List<GrowthRecord> unguardedGrowths =
        sources.values().stream()
            .filter(source -> !graph.needsGuard(source.name()))
            .flatMap(source -> source.history().growths().stream())
            .toList();
    replays =
        OrderedReplay.isAhead(
            kafka, settings.application(), settings.isolation(), unguardedGrowths);
  }

  /** Returns the settings to run with. */
  Properties prepare() {
    ApplicationRecord.unfinished(control, settings.application()).ifPresent(Startup::refuse);
    SourceTopic.of(kafka.topics().describe(graph.globalInputs()), control)
        .values()
        .forEach(Startup::requireNotGrowing);
    graph.copartitioned().forEach(this::requireOneActiveCount);
    var rules = new PlacementGuard.Rules(settings.application(), guardRules());
    Map<String, TopicDescription> changelogs =
        kafka
            .topics()
            .describe(
                manifest.stores().stream().map(Manifest.Store::changelog).distinct().toList());
    for (Manifest.Store store : manifest.stores()) {
      Optional.ofNullable(changelogs.get(store.changelog()))
          .ifPresent(changelog -> checkRows(store, changelog.partitions().size()));
    }
    WindowedTopics windowedTopics = SinkPlacement.apply(graph, internals, basesOfSinks());
    if (!published.equals(Optional.of(manifest))) {
      ControlWriter.put(kafka, manifest.toControlRecord());
    }
    Properties all = settings.complete(bases.forProducers(), windowedTopics, rules);
    if (replays && settings.usesStreamsProtocol()) {
      all.putAll(StreamsProtocolConsumer.settings(OrderedReplay.GATE));
    }
    return all;
  }

  /** Returns the clients to run with. */
  KafkaClientSupplier adapt(KafkaClientSupplier clients) {
    boolean gates = replays && !settings.usesStreamsProtocol();
    // Under the streams protocol, Streams warns of any supplier but its own.
    if (!gates && graph.globalInputs().isEmpty()) {
      return clients;
    }
    Optional<String> group =
        Optional.of(manifest.group()).filter(id -> manifest.sources().isEmpty());
    return new DecoratedClients(
        clients,
        gates ? OrderedReplay.GATE : ConsumerDecorator.NONE,
        GlobalConsumer.decorator(clients, group));
  }

  Map<String, StoreHomes> homesOfStores() {
    Map<String, StoreHomes> byStore = new HashMap<>();
    graph
        .topicsOfStores()
        .forEach(
            (store, topics) -> {
              String topic = topics.iterator().next();
              byStore.put(
                  store,
                  new StoreHomes(
                      bases.of(topic), partlyUsed.getOrDefault(topic, Integer.MAX_VALUE)));
            });
    return byStore;
  }

  /**
   * Once restored, a global store reads all partitions at once, so old values must all be there.
   */
  private static void requireNotGrowing(SourceTopic topic) {
    if (topic.history().unfinished(topic.count()).isPresent()) {
      throw new StreamsException(
          "A global store reads "
              + topic.name()
              + ", whose growth has not ended. Wait for it, or run it again if it was stopped.");
    }
  }

  private static void refuse(ApplicationRecord growth) {
    throw new StreamsException(
        ("The growth of %s to %s partitions has not ended, so its state may be half moved. Run"
                + " that growth again, which finishes it.")
            .formatted(growth.application(), growth.to()));
  }

  /**
   * Streams gives a repartition topic all partitions of the inputs that it meets, and uses them.
   */
  private void requireOneActiveCount(Set<String> meeting) {
    if (meeting.stream().map(partlyUsed::get).distinct().count() > 1) {
      String input = meeting.stream().filter(partlyUsed::containsKey).findFirst().orElseThrow();
      throw new StreamsException(
          ("The input %s uses only %s of its partitions, unlike another of the topics that meet in a"
                  + " store: %s. Grow it into the rest, with this application if that has run before.")
              .formatted(input, partlyUsed.get(input), meeting));
    }
  }

  /**
   * A repartition topic that does not exist yet needs no rule: only this topology will write it.
   */
  private Map<String, PlacementGuard.Rule> guardRules() {
    Map<String, PlacementGuard.Rule> rules = new HashMap<>();
    for (SourceTopic source : sources.values()) {
      if (graph.needsGuard(source.name())) {
        List<CopiedRanges> copied =
            new ArrayList<>(CopiedRanges.values(control, source.description()));
        CopiedRanges.resent(control, settings.application(), source.description())
            .ifPresent(copied::add);
        rules.put(
            source.name(),
            new PlacementGuard.Rule(
                placement(source.name(), source.activeCount()),
                copied,
                source.history().growths()));
      }
    }
    return Map.copyOf(rules);
  }

  /** Refuses a store whose rows were placed by another count or base than its keys are now. */
  private void checkRows(Manifest.Store store, int changelogCount) {
    int activeCount = changelogCount;
    for (String topic : store.sources()) {
      SourceTopic source = sources.get(topic);
      if (source != null) {
        activeCount = source.activeCount();
        if (changelogCount < source.count()
            || countOfRows(topic).orElse(activeCount) < activeCount) {
          throw new StreamsException(
              ("%s has %s partitions, and the rows of store '%s' were placed on fewer. Grow the"
                      + " application %s to that count, which moves them.")
                  .formatted(topic, source.count(), store.name(), settings.application()));
        }
      }
    }
    String base = manifest.baseOf(store);
    if (published
        .filter(m -> m.stores().contains(store) && m.baseOf(store).equals(base))
        .isEmpty()) {
      new ChangelogSample(settings.clientConfig(), store)
          .requireNoOtherBase(placement(store.sources().get(0), activeCount), bases.setting());
    }
  }

  /** The result outlives the connection, and is called from the stream threads. */
  private Function<String, Base> basesOfSinks() {
    Map<String, Base> recorded = new HashMap<>();
    SourceTopic.of(kafka.topics().describe(SinkPlacement.sharedTopics(graph, internals)), control)
        .forEach((name, topic) -> topic.recordedBase().ifPresent(base -> recorded.put(name, base)));
    Bases setting = bases.forProducers();
    return topic -> recorded.containsKey(topic) ? recorded.get(topic) : setting.require(topic);
  }

  private OptionalInt countOfRows(String topic) {
    return published
        .flatMap(last -> last.source(topic).map(source -> last.countOfRows(source, control)))
        .orElse(OptionalInt.empty());
  }

  private Placement placement(String topic, int count) {
    try {
      return Placement.of(bases.of(topic), count);
    } catch (IllegalArgumentException e) {
      throw new ConfigException(
          "%s does not fit the topic %s. %s"
              .formatted(BASE_PARTITIONS_CONFIG, topic, e.getMessage()));
    }
  }
}
