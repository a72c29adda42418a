package io.keystay.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * A real Kafka broker, with the few operations that every test needs. Thread-safe.
 *
 * <p>It runs in this process unless the system property {@code keystay.broker} is {@code
 * container}. A module that uses it adds {@code kafka_2.13} to its own class path.
 */
public final class Broker implements AutoCloseable {
  private final Server server;
  private final Admin admin;
  private final AtomicInteger topics = new AtomicInteger();

  private Broker(Server server) {
    this.server = server;
    this.admin = Admin.create(clientConfig());
  }

  /** Starts a broker that the caller closes. */
  public static Broker start() {
    return start(Map.of());
  }

  /** Starts a broker with some broker settings changed. */
  public static Broker start(Map<String, String> settings) {
    boolean inContainer = "container".equals(System.getProperty("keystay.broker"));
    return new Broker(
        inContainer ? ContainerServer.start(settings) : EmbeddedServer.start(settings));
  }

  /** Starts an earlier release, on KRaft or else on ZooKeeper. It needs {@code mvn} on the path. */
  public static Broker startRelease(String version, boolean kraft, Path folder) {
    return new Broker(ReleasedServer.start(version, kraft, folder));
  }

  /** Returns the one broker that all tests in this JVM share. It stops with the JVM. */
  public static Broker shared() {
    return Shared.BROKER;
  }

  public String bootstrapServers() {
    return server.bootstrapServers();
  }

  /** Returns a new, mutable map of the settings that connect a client to this broker. */
  public Map<String, Object> clientConfig() {
    return new HashMap<>(Map.of(CommonClientConfigs.BOOTSTRAP_SERVERS_CONFIG, bootstrapServers()));
  }

  /** Returns an admin client that lives as long as the broker. */
  public Admin admin() {
    return admin;
  }

  /** Returns a producer of raw bytes that the caller closes. */
  public KafkaProducer<byte[], byte[]> producer(Map<String, ?> settings) {
    Map<String, Object> config = clientConfig();
    config.putAll(settings);
    return new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
  }

  /** Returns a consumer of raw bytes that the caller closes. */
  public KafkaConsumer<byte[], byte[]> consumer(Map<String, ?> settings) {
    Map<String, Object> config = clientConfig();
    config.putAll(settings);
    return new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  /** Returns a name that starts with the prefix and that no earlier call returned. */
  public String uniqueName(String prefix) {
    return prefix + "-" + topics.incrementAndGet();
  }

  /** Creates a topic, waits until it can be written, and returns its name. */
  public String createTopic(String topic, int partitions) {
    return createTopic(topic, partitions, Map.of());
  }

  /** Creates a topic with some topic settings changed. */
  public String createTopic(String topic, int partitions, Map<String, String> settings) {
    join(
        admin
            .createTopics(List.of(new NewTopic(topic, partitions, (short) 1).configs(settings)))
            .all());
    awaitLeaders(topic, partitions);
    return topic;
  }

  /** Adds partitions as {@code kafka-topics --alter} does, and waits until they can be written. */
  public void addPartitions(String topic, int total) {
    join(admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(total))).all());
    awaitLeaders(topic, total);
  }

  public int partitionCount(String topic) {
    return join(admin.describeTopics(List.of(topic)).allTopicNames())
        .values()
        .iterator()
        .next()
        .partitions()
        .size();
  }

  /**
   * Sends a record for each key from a new producer, and returns the partition in which the broker
   * put each key's last record.
   */
  public Map<String, Integer> send(String topic, Map<String, ?> settings, List<String> keys) {
    Map<String, Integer> partitions = new HashMap<>();
    try (var producer = producer(settings)) {
      List<Future<RecordMetadata>> replies =
          keys.stream()
              .map(key -> key.getBytes(UTF_8))
              .map(key -> producer.send(new ProducerRecord<>(topic, key, new byte[0])))
              .toList();
      producer.flush();
      for (int i = 0; i < keys.size(); i++) {
        partitions.put(keys.get(i), replies.get(i).get().partition());
      }
    } catch (ExecutionException | InterruptedException e) {
      throw new IllegalStateException("Could not send to " + topic, e);
    }
    return partitions;
  }

  /** Returns every committed record of a topic, each partition's in offset order. */
  public List<ConsumerRecord<byte[], byte[]>> readAll(String topic) {
    List<TopicPartition> partitions = partitions(topic, partitionCount(topic));
    List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
    try (var consumer =
        consumer(
            Map.of(
                ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed",
                ConsumerConfig.MAX_POLL_RECORDS_CONFIG, 100_000,
                ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, 10))) {
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
      while (ends.entrySet().stream()
          .anyMatch(end -> consumer.position(end.getKey()) < end.getValue())) {
        consumer.poll(Duration.ofMillis(100)).forEach(records::add);
      }
    }
    return records;
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
    server.close();
  }

  private void awaitLeaders(String topic, int count) {
    Map<TopicPartition, OffsetSpec> ends =
        partitions(topic, count).stream().collect(toMap(p -> p, p -> OffsetSpec.latest()));
    Await.until(
        "the leaders of " + topic,
        () -> {
          try {
            return partitionCount(topic) == count
                && join(admin.listOffsets(ends).all()).size() == count;
          } catch (RetriableException notYetKnown) {
            return false;
          }
        });
  }

  private static List<TopicPartition> partitions(String topic, int count) {
    return IntStream.range(0, count).mapToObj(p -> new TopicPartition(topic, p)).toList();
  }

  /** Waits for an admin call, and throws what it failed with. */
  public static <T> T join(KafkaFuture<T> future) {
    try {
      return future.toCompletionStage().toCompletableFuture().join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }

  private static final class Shared {
    static final Broker BROKER = start();

    static {
      Runtime.getRuntime().addShutdownHook(new Thread(BROKER::close));
    }
  }
}
