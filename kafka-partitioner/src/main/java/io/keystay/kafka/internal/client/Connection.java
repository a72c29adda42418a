package io.keystay.kafka.internal.client;

import static org.apache.kafka.clients.CommonClientConfigs.DEFAULT_API_TIMEOUT_MS_CONFIG;
import static org.apache.kafka.clients.CommonClientConfigs.REQUEST_TIMEOUT_MS_CONFIG;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** Keystay's own clients for one cluster. Thread-safe. */
public final class Connection implements AutoCloseable {
  /** How long a producer on Kafka's defaults can go on using the count from before a growth. */
  public static final Duration STALE_METADATA = Duration.ofMinutes(7);

  private final Map<String, Object> config;
  private final Admin admin;
  private final @Nullable Object transactionTimeout;

  private Connection(Map<String, ?> clientConfig) {
    config = connectingPart(clientConfig);
    transactionTimeout = clientConfig.get(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG);
    admin = Admin.create(forAdmin(config));
  }

  /** A consumer may give a whole call less time than one request, which an admin client refuses. */
  private static Map<String, Object> forAdmin(Map<String, Object> config) {
    var parsed = new AbstractConfig(AdminClientConfig.configDef(), config, false);
    Map<String, Object> all = new HashMap<>(config);
    if (config.containsKey(DEFAULT_API_TIMEOUT_MS_CONFIG)) {
      all.put(
          REQUEST_TIMEOUT_MS_CONFIG,
          Math.min(
              parsed.getInt(REQUEST_TIMEOUT_MS_CONFIG),
              parsed.getInt(DEFAULT_API_TIMEOUT_MS_CONFIG)));
    }
    return all;
  }

  /**
   * Connects with the settings of any Kafka client. Those that shape the work of a producer or a
   * consumer, such as its group or interceptors, are left out.
   */
  public static Connection open(Map<String, ?> clientConfig) {
    return new Connection(clientConfig);
  }

  /** Returns those of a client's settings that {@link #open} keeps. */
  public static Map<String, Object> connectingPart(Map<String, ?> clientConfig) {
    Map<String, Object> kept = new HashMap<>(clientConfig);
    kept.keySet().removeIf(name -> !isForConnecting(name));
    return kept;
  }

  /** Names that Kafka does not know are kept, since security plug-ins define their own. */
  private static boolean isForConnecting(String name) {
    if (AdminClientConfig.configNames().contains(name)) {
      return !name.equals(CommonClientConfigs.CLIENT_ID_CONFIG)
          && !name.equals(CommonClientConfigs.RETRIES_CONFIG);
    }
    return !name.startsWith("keystay.")
        && !ConsumerConfig.configNames().contains(name)
        && !ProducerConfig.configNames().contains(name);
  }

  public Admin admin() {
    return admin;
  }

  /** Returns the {@code transaction.timeout.ms} among the settings, which no client inherits. */
  public Optional<Duration> transactionTimeout() {
    String name = ProducerConfig.TRANSACTION_TIMEOUT_CONFIG;
    return Optional.ofNullable(transactionTimeout)
        .map(
            value ->
                Duration.ofMillis((Integer) ConfigDef.parseType(name, value, ConfigDef.Type.INT)));
  }

  public Topics topics() {
    return new Topics(admin);
  }

  public Groups groups() {
    return new Groups(admin);
  }

  /** Returns a consumer of committed records, in no group, that the caller closes. */
  public KafkaConsumer<byte[], byte[]> consumer(Map<String, ?> settings) {
    Map<String, Object> all = new HashMap<>(config);
    all.put(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed");
    all.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest");
    all.put(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, false);
    // A fetch that waits at the end of a partition delays the next request, and close().
    all.put(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, 20);
    all.putAll(settings);
    return new KafkaConsumer<>(all, new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  /** Returns a producer that the caller closes. */
  public KafkaProducer<byte[], byte[]> producer(Map<String, ?> settings) {
    Map<String, Object> all = new HashMap<>(config);
    all.putAll(settings);
    return new KafkaProducer<>(all, new ByteArraySerializer(), new ByteArraySerializer());
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
  }
}
