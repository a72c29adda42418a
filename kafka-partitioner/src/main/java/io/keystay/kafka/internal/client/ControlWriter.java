package io.keystay.kafka.internal.client;

import static io.keystay.kafka.internal.client.Blocking.await;
import static io.keystay.kafka.internal.client.ControlTopic.NAME;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.keystay.kafka.internal.control.ControlRecord;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.jspecify.annotations.Nullable;

/** Writes to the control topic, which it first creates if that is missing. Thread-safe. */
public final class ControlWriter implements AutoCloseable {
  private static final int REPLICAS = 3;

  private final Producer<byte[], byte[]> producer;

  public ControlWriter(Connection kafka) {
    if (kafka.topics().describe(NAME).isEmpty()) {
      create(kafka, REPLICAS);
    }
    requireCompacted(kafka);
    producer = kafka.producer(Map.of(ProducerConfig.LINGER_MS_CONFIG, 0));
  }

  /** Stores one record durably. */
  public static void put(Connection kafka, ControlRecord record) {
    try (var writer = new ControlWriter(kafka)) {
      writer.put(record);
    }
  }

  /** Stores a record durably. */
  public void put(ControlRecord record) {
    await(producer.send(message(record)));
  }

  public void delete(String key) {
    await(producer.send(message(key, null)));
  }

  /** Returns what a producer sends to store the record. */
  public static ProducerRecord<byte[], byte[]> message(ControlRecord record) {
    return message(record.key(), record.encode());
  }

  private static ProducerRecord<byte[], byte[]> message(String key, byte @Nullable [] value) {
    return new ProducerRecord<>(
        NAME, ControlTopic.PARTITION.partition(), key.getBytes(UTF_8), value);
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
    kafka.topics().awaitLeaders(NAME, 1);
  }

  /** A topic that an operator or a broker's auto-creation made would let the records expire. */
  public static void requireCompacted(Connection kafka) {
    String policy =
        Blocking.retrying(() -> kafka.topics().settings(NAME))
            .get(TopicConfig.CLEANUP_POLICY_CONFIG)
            .value();
    if (!TopicConfig.CLEANUP_POLICY_COMPACT.equals(policy)) {
      throw new KafkaException(
          "%s has cleanup.policy=%s, so its records would expire. Set cleanup.policy=compact on it."
              .formatted(NAME, policy));
    }
  }

  @Override
  public void close() {
    producer.close(Duration.ZERO);
  }
}
