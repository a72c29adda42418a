package io.keystay.kafka.streams;

import static io.keystay.kafka.internal.client.Blocking.await;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.keystay.kafka.KeystayPartitioner;
import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.LogReader;
import io.keystay.kafka.internal.client.LogReader.Stretch;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.testkit.Await;
import io.keystay.testkit.Relay;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.processor.StateRestoreListener;

/**
 * A Kafka Streams application under test, with its topics and producers. Keys and values are text.
 */
public final class TestApplication implements AutoCloseable {
  public static final int KEYS = 200;

  /** The start of a recent hour, so that no test record has expired. */
  public static final long T0 = (System.currentTimeMillis() / 3_600_000 - 4) * 3_600_000;

  private final Map<String, Object> clientConfig;
  private final Connection kafka;
  private final String id;
  private final Path directory;
  private final Map<String, Object> settings = new HashMap<>();
  private final List<String> inputs = new ArrayList<>();
  private final List<KafkaStreams> instances = new ArrayList<>();
  private final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
  private final AtomicLong restored = new AtomicLong();
  private Consumer<StreamsBuilder> topology = builder -> {};
  private boolean stock;

  public TestApplication(Map<String, Object> clientConfig, String id, Path directory) {
    this.clientConfig = clientConfig;
    this.kafka = Connection.open(clientConfig);
    this.id = id;
    this.directory = directory;
    settings.putAll(clientConfig);
    settings.put("application.id", id);
    settings.put("keystay.base.partitions", "new");
    settings.put("default.key.serde", Serdes.StringSerde.class);
    settings.put("default.value.serde", Serdes.StringSerde.class);
    settings.put("statestore.cache.max.bytes", 0);
    settings.put("commit.interval.ms", 100);
    settings.put("poll.ms", 20);
    settings.put("producer.linger.ms", 5);
    settings.put("consumer.fetch.max.wait.ms", 20);
    settings.put("consumer.heartbeat.interval.ms", 200);
    // Closed windows are otherwise looked for only once a second.
    settings.put("__emit.interval.ms.kstreams.outer.join.spurious.results.fix__", 0L);
    settings.put("__emit.interval.ms.kstreams.windowed.aggregation__", 0L);
  }

  public String id() {
    return id;
  }

  public Connection kafka() {
    return kafka;
  }

  public TestApplication set(String name, Object value) {
    settings.put(name, value);
    return this;
  }

  public TestApplication topology(Consumer<StreamsBuilder> topology) {
    this.topology = topology;
    return this;
  }

  /** Chooses plain Kafka or Keystay, for the instances and producers that are created next. */
  public TestApplication stock(boolean stock) {
    this.stock = stock;
    return this;
  }

  /** Leaves every base to the cluster's records, for the instances and the producers. */
  public TestApplication withoutBases() {
    settings.remove("keystay.base.partitions");
    return this;
  }

  /** Creates a topic that the application reads, and returns its name. */
  public String input(String name, int partitions) {
    return input(name, partitions, Map.of());
  }

  public String input(String name, int partitions, Map<String, String> topicSettings) {
    String topic = name + "-of-" + id;
    var request = new NewTopic(topic, Optional.of(partitions), Optional.empty());
    await(kafka.admin().createTopics(List.of(request.configs(topicSettings))).all());
    kafka.topics().awaitLeaders(topic, partitions);
    return reading(topic);
  }

  /** Adds an input that exists already. */
  public String reading(String topic) {
    inputs.add(topic);
    return topic;
  }

  public Producer<byte[], byte[]> producer() {
    if (!stock && !settings.containsKey("keystay.base.partitions")) {
      return kafka.producer(Relay.COORDINATED);
    }
    return kafka.producer(
        stock
            ? Map.of()
            : Map.of(
                "partitioner.class",
                KeystayPartitioner.class,
                "keystay.base.partitions",
                settings.get("keystay.base.partitions")));
  }

  public static String key(int i) {
    return "k" + i;
  }

  /** Returns a value for each key, leaving out the nulls. */
  public static <V> Map<String, V> forEachKey(IntFunction<V> value) {
    Map<String, V> values = new TreeMap<>();
    IntStream.range(0, KEYS).forEach(i -> values.compute(key(i), (key, none) -> value.apply(i)));
    return values;
  }

  /** Sends each key one record. */
  public void send(String topic, String value) {
    send(topic, Duration.ZERO, forEachKey(i -> value));
  }

  /** Sends records whose time is so long after {@link #T0}. */
  public void send(String topic, Duration time, Map<String, String> records) {
    try (var producer = producer()) {
      send(producer, topic, time, records);
    }
  }

  public static void send(
      Producer<byte[], byte[]> producer, String topic, Duration time, Map<String, String> records) {
    records.entrySet().stream()
        .map(
            entry ->
                new ProducerRecord<>(
                    topic,
                    null,
                    T0 + time.toMillis(),
                    entry.getKey().getBytes(UTF_8),
                    entry.getValue() == null ? null : entry.getValue().getBytes(UTF_8)))
        .map(producer::send)
        .toList()
        .forEach(Blocking::await);
  }

  /** Creates an instance. The nth since the last stop has the nth state directory. */
  public KafkaStreams create() {
    var properties = new Properties();
    properties.putAll(settings);
    properties.put("state.dir", directory.resolve(id + "-" + instances.size()).toString());
    var builder = new StreamsBuilder();
    topology.accept(builder);
    KafkaStreams streams =
        stock
            ? new KafkaStreams(builder.build(properties), properties)
            : KeystayStreams.create(builder.build(properties), properties);
    streams.setUncaughtExceptionHandler(
        failure -> {
          failures.add(failure);
          return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
        });
    streams.setGlobalStateRestoreListener(new RestoreCounter());
    instances.add(streams);
    return streams;
  }

  /** Starts one more instance, and waits until all of them run. */
  public KafkaStreams start() {
    KafkaStreams streams = create();
    streams.start();
    until("running", () -> instances.stream().allMatch(TestApplication::isRunning));
    return streams;
  }

  /** Starts an instance that must fail, and returns why it did. */
  public Throwable failure() {
    KafkaStreams streams = create();
    streams.start();
    Await.until("a failure", () -> streams.state() == KafkaStreams.State.ERROR);
    Throwable failure = failures.remove();
    failures.clear();
    instances.remove(streams);
    return failure;
  }

  /** Waits until every record, and all that follows from it, is processed and committed. */
  public void drain() {
    until("the end of the input", this::isDrained);
  }

  /** Closes all instances so that they leave the group, with no rebalance for the last to take. */
  public void stop() {
    instances.forEach(KafkaStreams::pause);
    List.copyOf(instances).forEach(this::stop);
  }

  public void stop(KafkaStreams instance) {
    instance.close(CloseOptions.groupMembershipOperation(GroupMembershipOperation.LEAVE_GROUP));
    instances.remove(instance);
  }

  /** Removes what a failed instance left in the group, which would otherwise have to time out. */
  public void evict() {
    await(
        kafka
            .admin()
            .removeMembersFromConsumerGroup(id, new RemoveMembersFromConsumerGroupOptions())
            .all());
  }

  /** Runs one instance until nothing is left to process. */
  public void run() {
    start();
    drain();
    stop();
  }

  /** Returns how many changelog records active tasks have restored since the last call. */
  public long restored() {
    return restored.getAndSet(0);
  }

  /** Waits for a condition, unless an instance fails. */
  public void until(String what, BooleanSupplier condition) {
    Await.until(
        what,
        () -> {
          if (!failures.isEmpty()) {
            throw new AssertionError("The application failed", failures.peek());
          }
          try {
            return condition.getAsBoolean();
          } catch (RetriableException notYet) {
            return false;
          }
        });
  }

  /** Returns the partition count of each input and internal topic. */
  public Map<String, Integer> partitionCounts() {
    List<String> topics = new ArrayList<>(inputs);
    Set<String> all = await(kafka.admin().listTopics().names());
    all.stream().filter(topic -> topic.startsWith(id + "-")).forEach(topics::add);
    Map<String, Integer> counts = new TreeMap<>();
    kafka
        .topics()
        .describe(topics)
        .forEach((name, topic) -> counts.put(name, topic.partitions().size()));
    return counts;
  }

  public Map<String, Object> clientConfig() {
    return clientConfig;
  }

  @Override
  public void close() {
    stop();
    kafka.close();
  }

  private static boolean isRunning(KafkaStreams streams) {
    return streams.state() == KafkaStreams.State.RUNNING;
  }

  private boolean isDrained() {
    List<TopicPartition> partitions = new ArrayList<>();
    partitionCounts()
        .forEach(
            (topic, count) -> {
              if (!topic.endsWith("-changelog")) {
                partitions.addAll(Topics.partitions(topic, count));
              }
            });
    Blocking.sleep(Duration.ofMillis(100));
    Map<TopicPartition, Long> ends = kafka.topics().endOffsets(partitions);
    Map<TopicPartition, OffsetAndMetadata> commits = kafka.groups().committed(id);
    var none = new OffsetAndMetadata(0);
    List<Stretch> rest =
        partitions.stream()
            .map(p -> new Stretch(p, commits.getOrDefault(p, none).offset(), ends.get(p)))
            .filter(stretch -> stretch.length() > 0)
            .toList();
    if (!rest.isEmpty()) {
      // Transaction markers take offsets too.
      try (var consumer = kafka.consumer(Map.of())) {
        if (LogReader.find(consumer, rest, record -> true).isPresent()) {
          return false;
        }
      }
    }
    return ends.equals(kafka.topics().endOffsets(partitions));
  }

  private final class RestoreCounter implements StateRestoreListener {
    @Override
    public void onRestoreStart(TopicPartition partition, String store, long start, long end) {}

    @Override
    public void onBatchRestored(TopicPartition partition, String store, long end, long records) {
      restored.addAndGet(records);
    }

    @Override
    public void onRestoreEnd(TopicPartition partition, String store, long records) {}
  }
}
