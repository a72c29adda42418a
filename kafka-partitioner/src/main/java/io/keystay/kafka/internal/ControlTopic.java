package io.keystay.kafka.internal;

import static io.keystay.kafka.internal.Connection.await;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicExistsException;

/**
 * The compacted topic, one for the cluster, in which Keystay keeps what growth must remember. Only
 * its first partition is used, so all records have one order.
 *
 * <p>An instance is a view of the latest record of each key. It is not thread-safe.
 */
public final class ControlTopic implements AutoCloseable {
  public static final String NAME = "_keystay_control";

  private static final TopicPartition PARTITION = new TopicPartition(NAME, 0);
  private static final int REPLICAS = 3;

  private final Consumer<byte[], byte[]> consumer;
  private final NavigableMap<String, byte[]> values = new TreeMap<>();
  private Uuid topicId = Uuid.ZERO_UUID;
  private long revision;

  /** Returns a view that is empty until {@link #catchUp}. */
  public ControlTopic(Connection kafka) {
    this.consumer =
        kafka.consumer(Map.of(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_uncommitted"));
  }

  /** Returns a view of all that is stored now, which the caller closes. It creates nothing. */
  public static ControlTopic current(Connection kafka) {
    var view = new ControlTopic(kafka);
    try {
      kafka.describe(NAME).ifPresent(view::catchUp);
      return view;
    } catch (RuntimeException e) {
      view.close();
      throw e;
    }
  }

  /** Returns the latest records whose keys have the prefix. It creates nothing. */
  public static List<ControlRecord> read(Connection kafka, String keyPrefix) {
    try (var view = current(kafka)) {
      return view.records(keyPrefix);
    }
  }

  /** Returns the latest record of one key. It creates nothing. */
  public static Optional<ControlRecord> get(Connection kafka, String key) {
    return read(kafka, key).stream().filter(record -> record.key().equals(key)).findAny();
  }

  /** Stores a record durably, first creating the topic if it is missing. */
  public static void put(Connection kafka, ControlRecord record) {
    if (kafka.describe(NAME).isEmpty()) {
      create(kafka, REPLICAS);
    }
    requireCompacted(kafka);
    try (var producer = kafka.producer(Map.of())) {
      byte[] key = record.key().getBytes(UTF_8);
      await(producer.send(new ProducerRecord<>(NAME, PARTITION.partition(), key, record.encode())));
    }
  }

  /** The list of brokers omits those that are down, so only the controller knows how many fit. */
  private static void create(Connection kafka, int replicas) {
    var topic =
        new NewTopic(NAME, 1, (short) replicas)
            .configs(Map.of(TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_COMPACT));
    try {
      await(kafka.admin().createTopics(List.of(topic)).all());
    } catch (TopicExistsException createdMeanwhile) {
      // Any client's copy will do.
    } catch (InvalidReplicationFactorException tooFewBrokers) {
      if (replicas == 1) {
        throw tooFewBrokers;
      }
      create(kafka, replicas - 1);
    }
    kafka.awaitLeaders(NAME, 1);
  }

  /** A topic that an operator or a broker's auto-creation made would let the records expire. */
  private static void requireCompacted(Connection kafka) {
    String policy =
        Connection.retrying(() -> kafka.settings(NAME))
            .get(TopicConfig.CLEANUP_POLICY_CONFIG)
            .value();
    if (!TopicConfig.CLEANUP_POLICY_COMPACT.equals(policy)) {
      throw new KafkaException(
          "%s has cleanup.policy=%s, so its records would expire. Set cleanup.policy=compact on it."
              .formatted(NAME, policy));
    }
  }

  /** Reads all that was stored before this call, given a fresh description of the topic. */
  public void catchUp(TopicDescription topic) {
    if (!topic.topicId().equals(topicId)) {
      topicId = topic.topicId();
      values.clear();
      revision++;
      consumer.assign(List.of(PARTITION));
      consumer.seekToBeginning(List.of(PARTITION));
    }
    long end = consumer.endOffsets(List.of(PARTITION)).getOrDefault(PARTITION, 0L);
    long start = System.nanoTime();
    while (consumer.position(PARTITION) < end) {
      if (System.nanoTime() - start > Connection.PATIENCE.toNanos()) {
        throw new TimeoutException("Could not read " + NAME + " to its end");
      }
      for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofMillis(100))) {
        values.compute(new String(record.key(), UTF_8), (key, old) -> record.value());
        revision++;
      }
    }
  }

  /** Returns a number that rises whenever the view changes. */
  public long revision() {
    return revision;
  }

  /** Returns the records read so far whose keys have the prefix, in the order of their keys. */
  public List<ControlRecord> records(String keyPrefix) {
    return values.subMap(keyPrefix, keyPrefix + Character.MAX_VALUE).entrySet().stream()
        .map(entry -> ControlRecord.decode(entry.getKey(), entry.getValue()))
        .toList();
  }

  @Override
  public void close() {
    consumer.close();
  }
}
