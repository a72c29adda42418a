package io.keystay.kafka.internal;

import static java.util.stream.Collectors.toMap;
import static org.apache.kafka.clients.CommonClientConfigs.DEFAULT_API_TIMEOUT_MS_CONFIG;
import static org.apache.kafka.clients.CommonClientConfigs.REQUEST_TIMEOUT_MS_CONFIG;

import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.InvalidPartitionsException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Keystay's own clients for one cluster, and blocking forms of admin calls. Thread-safe. */
public final class Connection implements AutoCloseable {
  /** How long a request may keep failing: the default of Kafka's own clients. */
  public static final Duration PATIENCE = Duration.ofMinutes(1);

  /** How long a producer on Kafka's defaults can go on using the count from before a growth. */
  public static final Duration STALE_METADATA = Duration.ofMinutes(7);

  private static final Duration BACKOFF = Duration.ofMillis(50);

  private final Map<String, Object> config = new HashMap<>();
  private final Admin admin;

  private Connection(Map<String, ?> clientConfig) {
    clientConfig.forEach(
        (name, value) -> {
          if (isForConnecting(name)) {
            config.put(name, value);
          }
        });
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

  /** Names that Kafka does not know are kept, since security plug-ins define their own. */
  private static boolean isForConnecting(String name) {
    if (AdminClientConfig.configNames().contains(name)) {
      return !name.equals(CommonClientConfigs.CLIENT_ID_CONFIG)
          && !name.equals(CommonClientConfigs.RETRIES_CONFIG);
    }
    return !ConsumerConfig.configNames().contains(name)
        && !ProducerConfig.configNames().contains(name);
  }

  public Admin admin() {
    return admin;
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

  /** Returns the topic's description, or nothing if there is no such topic. */
  public Optional<TopicDescription> describe(String topic) {
    return Optional.ofNullable(describe(List.of(topic)).get(topic));
  }

  /** Returns the descriptions of those topics that exist, by name. */
  public Map<String, TopicDescription> describe(Collection<String> topics) {
    Map<String, TopicDescription> found = new HashMap<>();
    for (var answer : admin.describeTopics(topics).topicNameValues().entrySet()) {
      try {
        found.put(answer.getKey(), await(answer.getValue()));
      } catch (UnknownTopicOrPartitionException | InvalidTopicException absent) {
        // A name that Kafka forbids is absent too.
      } catch (TopicAuthorizationException unnamed) {
        throw new TopicAuthorizationException(Set.of(answer.getKey()));
      }
    }
    return found;
  }

  /** Returns the number of partitions of a topic that must exist. */
  public int partitionCount(String topic) {
    return describe(topic)
        .orElseThrow(() -> new UnknownTopicOrPartitionException("There is no topic " + topic))
        .partitions()
        .size();
  }

  /** Returns the topic's settings, with the broker's defaults filled in. */
  public Config settings(String topic) {
    var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    return await(admin.describeConfigs(List.of(resource)).all()).values().iterator().next();
  }

  /** Brings a topic to at least so many partitions, and waits until each has a leader. */
  public void growTo(String topic, int total) {
    try {
      await(admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(total))).all());
    } catch (InvalidPartitionsException e) {
      // The controller says this if the partitions exist already, as after a retried request.
      retrying(() -> requirePartitions(topic, total));
    }
    awaitLeaders(topic, total);
  }

  /** Waits until a topic that was just created or grown answers on its first partitions. */
  public void awaitLeaders(String topic, int count) {
    retrying(() -> endOffsets(requirePartitions(topic, count)));
  }

  private List<TopicPartition> requirePartitions(String topic, int count) {
    if (partitionCount(topic) < count) {
      throw new UnknownTopicOrPartitionException(topic + " lacks some of " + count + " partitions");
    }
    return partitions(topic, count);
  }

  /** Returns the offsets of the oldest records that are still kept. */
  public Map<TopicPartition, Long> startOffsets(Collection<TopicPartition> partitions) {
    return offsets(partitions, OffsetSpec.earliest());
  }

  /** Returns the high watermarks, which lie past the records of open transactions too. */
  public Map<TopicPartition, Long> endOffsets(Collection<TopicPartition> partitions) {
    return offsets(partitions, OffsetSpec.latest());
  }

  private Map<TopicPartition, Long> offsets(
      Collection<TopicPartition> partitions, OffsetSpec spec) {
    var request = partitions.stream().collect(toMap(partition -> partition, partition -> spec));
    return await(admin.listOffsets(request).all()).entrySet().stream()
        .collect(toMap(Map.Entry::getKey, entry -> entry.getValue().offset()));
  }

  /** Returns all that a group has committed. A partition without a commit is absent. */
  public Map<TopicPartition, OffsetAndMetadata> committed(String group) {
    var commits =
        new HashMap<>(await(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata()));
    commits.values().removeIf(commit -> commit == null);
    return commits;
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
  }

  /** Returns a topic's first partitions, in order. */
  public static List<TopicPartition> partitions(String topic, int count) {
    return IntStream.range(0, count).mapToObj(p -> new TopicPartition(topic, p)).toList();
  }

  /** Waits for a client's future, and throws the exception that it failed with. */
  public static <T> T await(Future<T> future) {
    try {
      return future.get();
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : new KafkaException(e);
    }
  }

  /** Repeats a call while it fails in a way that Kafka marks as passing, up to the patience. */
  public static <T> T retrying(Supplier<T> call) {
    long start = System.nanoTime();
    while (true) {
      try {
        return call.get();
      } catch (RetriableException e) {
        if (System.nanoTime() - start > PATIENCE.toNanos()) {
          throw e;
        }
        sleep(BACKOFF);
      }
    }
  }

  /** Sleeps, and reports an interrupt as Kafka's clients do. */
  public static void sleep(Duration duration) {
    try {
      Thread.sleep(duration.toMillis());
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }
}
