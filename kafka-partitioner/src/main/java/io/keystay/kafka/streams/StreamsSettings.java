package io.keystay.kafka.streams;

import static io.keystay.kafka.KeystayConfig.BASE_PARTITIONS_CONFIG;
import static io.keystay.kafka.KeystayConfig.BOUNDED_TOPICS_CONFIG;
import static org.apache.kafka.clients.consumer.ConsumerConfig.GROUP_PROTOCOL_CONFIG;
import static org.apache.kafka.clients.consumer.ConsumerConfig.INTERCEPTOR_CLASSES_CONFIG;
import static org.apache.kafka.clients.consumer.ConsumerConfig.ISOLATION_LEVEL_CONFIG;
import static org.apache.kafka.clients.producer.ProducerConfig.PARTITIONER_CLASS_CONFIG;
import static org.apache.kafka.clients.producer.ProducerConfig.PARTITIONER_IGNORE_KEYS_CONFIG;
import static org.apache.kafka.streams.StreamsConfig.mainConsumerPrefix;
import static org.apache.kafka.streams.StreamsConfig.producerPrefix;

import io.keystay.kafka.Bases;
import io.keystay.kafka.KeystayInterceptor;
import io.keystay.kafka.KeystayPartitioner;
import io.keystay.kafka.internal.producer.WindowedTopics;
import io.keystay.kafka.streams.internal.compat.DefaultTaskAssignor;
import io.keystay.kafka.streams.internal.guard.PlacementGuard;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.streams.StreamsConfig;

/** An application's own settings, and those that Keystay adds. Reading them logs nothing. */
final class StreamsSettings extends StreamsConfig {
  private static final Class<?> OWN = KeystayPartitioner.class;

  private final Map<String, Object> producer = getProducerConfigs("keystay");
  private final Map<String, Object> consumer = getMainConsumerConfigs(application(), "keystay", 0);

  StreamsSettings(Properties properties) {
    super(properties, /* doLog= */ false);
  }

  String application() {
    return getString(APPLICATION_ID_CONFIG);
  }

  /** Returns the settings that connect a client to the application's cluster. */
  Map<String, Object> clientConfig() {
    return getAdminConfigs("keystay");
  }

  String isolation() {
    return consumer.getOrDefault(ISOLATION_LEVEL_CONFIG, "read_uncommitted").toString().strip();
  }

  boolean usesStreamsProtocol() {
    return values().get(GROUP_PROTOCOL_CONFIG) instanceof String protocol
        && protocol.equalsIgnoreCase("streams");
  }

  /** Returns the application's own {@code keystay.base.partitions}, if it has that setting. */
  Optional<Bases> bases() {
    return Optional.ofNullable(producer.get(BASE_PARTITIONS_CONFIG)).map(Bases::parse);
  }

  /** Refuses settings under which a key's records would not all reach its state. */
  void requireOneHomePerKey(TopologyGraph graph) {
    Object partitioner = parse(producer, PARTITIONER_CLASS_CONFIG, ConfigDef.Type.CLASS, OWN);
    if (!OWN.equals(partitioner)) {
      throw new ConfigException(
          PARTITIONER_CLASS_CONFIG, partitioner, "Remove it: KeystayStreams sets the partitioner");
    }
    if ((Boolean) parse(producer, PARTITIONER_IGNORE_KEYS_CONFIG, ConfigDef.Type.BOOLEAN, false)) {
      throw new ConfigException(
          PARTITIONER_IGNORE_KEYS_CONFIG, true, "Remove it: a repartition must place by key");
    }
    for (Object entry : list(producer, BOUNDED_TOPICS_CONFIG)) {
      String topic = entry.toString();
      if (graph.isRepartition(topic) || graph.feedsState(topic)) {
        throw new ConfigException(
            BOUNDED_TOPICS_CONFIG,
            topic,
            "The application needs each key of this topic in one partition. Remove the entry, and"
                + " aggregate hot keys with TwoPhase");
      }
    }
  }

  /** Returns a copy of the settings with coordinated producers, the guard and the assignor. */
  Properties complete(Bases bases, WindowedTopics windowedTopics, PlacementGuard.Rules rules) {
    var all = new Properties();
    originals().forEach((name, value) -> all.compute(name, (same, absent) -> value));
    all.put(producerPrefix(PARTITIONER_CLASS_CONFIG), OWN);
    all.put(producerPrefix(BASE_PARTITIONS_CONFIG), bases.toString());
    all.put(producerPrefix(WindowedTopics.CONFIG), windowedTopics);
    // Keystay's goes last, to see each record as it is sent.
    List<Object> coordinating = new ArrayList<>(list(producer, INTERCEPTOR_CLASSES_CONFIG));
    coordinating.removeAll(List.of(KeystayInterceptor.class, KeystayInterceptor.class.getName()));
    coordinating.add(KeystayInterceptor.class.getName());
    all.put(producerPrefix(INTERCEPTOR_CLASSES_CONFIG), coordinating);
    all.remove(TASK_ASSIGNOR_CLASS_CONFIG, StickyStateAssignor.class.getName());
    all.putIfAbsent(DefaultTaskAssignor.CONFIG, StickyStateAssignor.class.getName());

    // The guard goes first, to see each key as it was placed.
    List<Object> interceptors = new ArrayList<>(List.of(PlacementGuard.class.getName()));
    interceptors.addAll(list(consumer, INTERCEPTOR_CLASSES_CONFIG));
    all.put(mainConsumerPrefix(INTERCEPTOR_CLASSES_CONFIG), interceptors);
    all.put(mainConsumerPrefix(PlacementGuard.RULES_CONFIG), rules);
    return all;
  }

  private static List<?> list(Map<String, Object> settings, String name) {
    return (List<?>) parse(settings, name, ConfigDef.Type.LIST, List.of());
  }

  private static Object parse(
      Map<String, Object> settings, String name, ConfigDef.Type type, Object otherwise) {
    Object value = ConfigDef.parseType(name, settings.get(name), type);
    return value == null ? otherwise : value;
  }
}
