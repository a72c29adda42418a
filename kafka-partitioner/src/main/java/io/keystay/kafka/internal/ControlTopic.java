package io.keystay.kafka.internal;

import static io.keystay.kafka.internal.Connection.await;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.TopicConfig;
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

  private final Connection kafka;
  private final Consumer<byte[], byte[]> consumer;
  private final Map<String, byte[]> values = new HashMap<>();

  /** Returns a view that is empty until {@link #catchUp()}. */
  public ControlTopic(Connection kafka) {
    this.kafka = kafka;
    this.consumer =
        kafka.consumer(Map.of(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_uncommitted"));
  }

  /** Returns the latest records whose keys have the prefix. It creates nothing. */
  public static List<ControlRecord> read(Connection kafka, String keyPrefix) {
    try (var view = new ControlTopic(kafka)) {
      view.catchUp();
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
      create(kafka);
    }
    requireCompacted(kafka);
    try (var producer = kafka.producer(Map.of())) {
      byte[] key = record.key().getBytes(UTF_8);
      await(producer.send(new ProducerRecord<>(NAME, PARTITION.partition(), key, record.encode())));
    }
  }

  private static void create(Connection kafka) {
    int brokers = await(kafka.admin().describeCluster().nodes()).size();
    var topic =
        new NewTopic(NAME, 1, (short) Math.min(REPLICAS, brokers))
            .configs(Map.of(TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_COMPACT));
    try {
      await(kafka.admin().createTopics(List.of(topic)).all());
    } catch (TopicExistsException createdMeanwhile) {
      // Any client's copy will do.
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

  /** Reads all that was stored before this call, and returns whether any of it was new. */
  public boolean catchUp() {
    if (consumer.assignment().isEmpty()) {
      if (kafka.describe(NAME).isEmpty()) {
        return false;
      }
      consumer.assign(List.of(PARTITION));
    }
    long end = consumer.endOffsets(List.of(PARTITION)).getOrDefault(PARTITION, 0L);
    long start = System.nanoTime();
    boolean changed = false;
    while (consumer.position(PARTITION) < end) {
      if (System.nanoTime() - start > Connection.PATIENCE.toNanos()) {
        throw new TimeoutException("Could not read " + NAME + " to its end");
      }
      for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofMillis(100))) {
        values.compute(new String(record.key(), UTF_8), (key, old) -> record.value());
        changed = true;
      }
    }
    return changed;
  }

  /** Returns the records read so far whose keys have the prefix, in no particular order. */
  public List<ControlRecord> records(String keyPrefix) {
    return values.entrySet().stream()
        .filter(entry -> entry.getKey().startsWith(keyPrefix))
        .map(entry -> ControlRecord.decode(entry.getKey(), entry.getValue()))
        .toList();
  }

  @Override
  public void close() {
    consumer.close();
  }
}
