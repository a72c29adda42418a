package io.keystay.kafka.streams;

import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.streams.internal.compat.StreamsVersion;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.streams.KafkaClientSupplier;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyQueryMetadata;
import org.apache.kafka.streams.Topology;

/**
 * Runs a Kafka Streams application on Keystay's placement, so that it can grow with its state.
 *
 * <pre>{@code
 * KafkaStreams streams = KeystayStreams.create(topology, properties);
 * }</pre>
 *
 * <p>Sinks, repartitions, foreign-key joins and {@code queryMetadataForKey} all follow that
 * placement, and the producers are coordinated, so an output can grow while the application runs.
 * The application stops on a misplaced record before it reaches a store. Unless it names a task
 * assignor, it gets one that leaves tasks where their state is.
 */
public final class KeystayStreams {
  private KeystayStreams() {}

  /**
   * Takes the place of {@code new KafkaStreams(topology, properties)}. It asks the cluster about
   * the application's topics, and publishes there what growth must know of the topology.
   *
   * @param topology a topology for this instance alone, since its sinks are changed
   * @param properties the usual settings, and {@code keystay.base.partitions} for topics whose base
   *     is not recorded; they are not changed
   * @throws org.apache.kafka.common.config.ConfigException if a setting would part keys from their
   *     state
   * @throws org.apache.kafka.streams.errors.StreamsException if an input is missing, a growth has
   *     not ended, or the version of Kafka Streams is not one that this release knows
   */
  public static KafkaStreams create(Topology topology, Properties properties) {
    StreamsVersion.requireSupported();
    return create(topology, properties, new StreamsSettings(properties).getKafkaClientSupplier());
  }

  /** As {@link #create(Topology, Properties)}, with the application's own clients. */
  public static KafkaStreams create(
      Topology topology, Properties properties, KafkaClientSupplier clients) {
    StreamsVersion.requireSupported();
    var settings = new StreamsSettings(properties);
    try (Connection kafka = Connection.open(settings.clientConfig())) {
      var startup = new Startup(topology, settings, kafka);
      return new Placed(
          topology, startup.prepare(), startup.adapt(clients), startup.homesOfStores());
    }
  }

  /** Streams answers queries by key with murmur2, whatever its producers use. */
  private static final class Placed extends KafkaStreams {
    private final Map<String, Startup.StoreHomes> stores;

    Placed(
        Topology topology,
        Properties properties,
        KafkaClientSupplier clients,
        Map<String, Startup.StoreHomes> stores) {
      super(topology, properties, clients);
      this.stores = stores;
    }

    @Override
    public <K> KeyQueryMetadata queryMetadataForKey(String store, K key, Serializer<K> keys) {
      Startup.StoreHomes homes = stores.get(store);
      return homes == null
          ? super.queryMetadataForKey(store, key, keys)
          : queryMetadataForKey(store, key, homes.partitioner(keys));
    }

    /** Kafka Streams has this form since 4.4. */
    @Override
    public <K> KeyQueryMetadata queryMetadataForKey(
        String store, K key, Headers headers, Serializer<K> keys) {
      Startup.StoreHomes homes = stores.get(store);
      return homes == null
          ? super.queryMetadataForKey(store, key, headers, keys)
          : queryMetadataForKey(store, key, headers, homes.partitioner(keys));
    }
  }
}
