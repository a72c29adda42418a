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
import io.keystay.kafka.internal.control.Copied;
import io.keystay.kafka.internal.control.Manifest;
import io.keystay.kafka.streams.internal.guard.PlacementGuard;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.streams.KafkaClientSupplier;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.errors.MissingSourceTopicException;
import org.apache.kafka.streams.errors.StreamsException;

/** Checks an application against its cluster, and publishes its manifest once all checks pass. */
final class Launch {
  private final StreamsSettings settings;
  private final Connection kafka;
  private final Survey survey;
  private final Map<String, TopicDescription> topics;
  private final Map<String, Integer> counts = new HashMap<>();
  private final Optional<Manifest> published;
  private final Bases bases;

  Launch(Topology topology, StreamsSettings settings, Connection kafka) {
    this.settings = settings;
    this.kafka = kafka;
    Bases stated = settings.bases();
    survey = new Survey(topology, settings, () -> await(kafka.admin().listTopics().names()));
    settings.requireOneHomePerKey(survey);

    // Topics first. Another instance publishes its manifest before it creates any, so a topic that
    // is seen here and is missing from the manifest was created without Keystay.
    topics = kafka.topics().describe(survey.sources());
    topics.forEach((name, topic) -> counts.put(name, topic.partitions().size()));
    published = Manifest.of(ControlTopic.read(kafka), settings.application());
    bases = new ApplicationBases(survey, stated, counts, published).derive();
  }

  /** Returns the settings to run with. */
  Properties prepare() {
    ApplicationRecord.unfinished(ControlTopic.read(kafka), settings.application())
        .ifPresent(Launch::refuse);
    kafka.topics().describe(survey.globalInputs()).values().forEach(this::requireNotGrowing);
    var rules = new PlacementGuard.Rules(settings.application(), guardRules());
    Manifest manifest =
        survey.manifest(settings.application(), settings.isolation(), bases::require);
    boolean changed = !published.equals(Optional.of(manifest));
    if (changed) {
      manifest.stores().forEach(store -> checkRows(store, Base.parse(manifest.baseOf(store))));
    }
    survey.placeSinks(bases::require);
    if (changed) {
      ControlWriter.put(kafka, manifest.toControlRecord());
    }
    return settings.complete(bases, rules);
  }

  /** Returns the clients to run with. */
  KafkaClientSupplier adapt(KafkaClientSupplier clients) {
    return survey.globalInputs().isEmpty() ? clients : new OrderedGlobalRestore(clients);
  }

  /** Returns the base that places each store's keys. */
  Map<String, Base> basesOfStores() {
    Map<String, Base> byStore = new HashMap<>();
    survey
        .topicsOfStores()
        .forEach((store, sources) -> byStore.put(store, bases.require(sources.iterator().next())));
    return byStore;
  }

  /**
   * Once restored, a global store reads all partitions at once, so old values must all be there.
   */
  private void requireNotGrowing(TopicDescription topic) {
    if (ControlTopic.history(kafka, topic.name())
        .unfinished(topic.partitions().size())
        .isPresent()) {
      throw new StreamsException(
          "A global store reads "
              + topic.name()
              + ", whose growth has not ended. Wait for it, or run it again if it was stopped.");
    }
  }

  private static void refuse(ApplicationRecord growth) {
    throw new StreamsException(
        ("The application's growth to %2$s partitions has not ended, so its state may be half"
                + " moved. Finish it: keystay grow --application-id %1$s --to %2$s --execute")
            .formatted(growth.application(), growth.to()));
  }

  /**
   * A repartition topic that does not exist yet needs no rule: only this topology will write it.
   */
  private Map<String, PlacementGuard.Rule> guardRules() {
    Map<String, PlacementGuard.Rule> rules = new HashMap<>();
    ControlState control = ControlTopic.read(kafka);
    for (String name : survey.sources().stream().filter(survey::needsGuard).toList()) {
      TopicDescription topic = topics.get(name);
      if (topic != null) {
        rules.put(name, guardRule(topic, control));
      } else if (!survey.isRepartition(name)) {
        throw new MissingSourceTopicException(
            "There is no input topic " + name + ". Create it before the application.");
      }
    }
    return Map.copyOf(rules);
  }

  private PlacementGuard.Rule guardRule(TopicDescription topic, ControlState control) {
    List<Copied> copied = new ArrayList<>(Copied.values(control, topic));
    Copied.resent(control, settings.application(), topic).ifPresent(copied::add);
    return new PlacementGuard.Rule(placement(topic.name(), topic.partitions().size()), copied);
  }

  private void checkRows(Manifest.Store store, Base base) {
    boolean checkedBefore =
        published
            .filter(m -> m.stores().contains(store) && m.baseOf(store).equals(base.toString()))
            .isPresent();
    if (!checkedBefore && kafka.topics().describe(store.changelog()).isPresent()) {
      String source = store.sources().get(0);
      int count = counts.getOrDefault(source, kafka.topics().partitionCount(store.changelog()));
      new StoredRows(settings.clientConfig(), store).requireNoOtherBase(placement(source, count));
    }
  }

  private Placement placement(String topic, int count) {
    try {
      return Placement.of(bases.require(topic), count);
    } catch (IllegalArgumentException e) {
      throw new ConfigException(
          "%s does not fit the topic %s. %s"
              .formatted(BASE_PARTITIONS_CONFIG, topic, e.getMessage()));
    }
  }
}
