package io.keystay.benchmarks.kafka;

import static io.keystay.testkit.Broker.join;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.keystay.kafka.KeystayPartitioner;
import io.keystay.kafka.streams.KeystayStreams;
import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StoreQueryParameters;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.processor.StateRestoreListener;
import org.apache.kafka.streams.state.QueryableStoreTypes;
import org.jspecify.annotations.Nullable;

/** One instance of a Kafka Streams application that counts by key, with its input. */
final class CountingApplication implements AutoCloseable {
  private static final String INPUT = "events";
  private static final String STORE = "counts";

  final String id = "counting";

  private final Broker broker;
  private final int keys;
  private final int recordsPerKey;
  private final Path stateDirectory;
  private final AtomicLong processed = new AtomicLong();
  private final AtomicLong restored = new AtomicLong();
  private @Nullable KafkaStreams streams;

  CountingApplication(Broker broker, int partitions, int keys, int recordsPerKey)
      throws IOException {
    this.broker = broker;
    this.keys = keys;
    this.recordsPerKey = recordsPerKey;
    this.stateDirectory = Files.createTempDirectory("keystay-state");
    broker.createTopic(INPUT, partitions);
  }

  long records() {
    return (long) keys * recordsPerKey;
  }

  /**
   * Writes the input and counts it. A key's records are adjacent, so the record cache merges most
   * of them into one changelog row.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // A lost record fails the check of the counts.
  void build() {
    Map<String, ?> settings =
        Map.of(
            "partitioner.class",
            KeystayPartitioner.class,
            "keystay.base.partitions",
            "new",
            "batch.size",
            1 << 17);
    try (var producer = broker.producer(settings)) {
      for (long i = 0; i < records(); i++) {
        byte[] key = ("user-" + i / recordsPerKey).getBytes(UTF_8);
        producer.send(new ProducerRecord<>(INPUT, key, new byte[16]));
      }
    }
    start(true, records());
    stop();
  }

  /** Starts the instance, and waits until it runs and has processed so many records. */
  void start(boolean keystay, long backlog) {
    var builder = new StreamsBuilder();
    builder.stream(INPUT, Consumed.with(Serdes.String(), Serdes.ByteArray()))
        .peek((key, value) -> processed.incrementAndGet())
        .groupByKey()
        .count(Materialized.as(STORE));
    var properties = new Properties();
    properties.putAll(broker.clientConfig());
    properties.put("application.id", id);
    properties.put("state.dir", stateDirectory.toString());
    properties.put("keystay.base.partitions", "new");
    processed.set(0);
    restored.set(0);
    KafkaStreams instance =
        keystay
            ? KeystayStreams.create(builder.build(), properties)
            : new KafkaStreams(builder.build(), properties);
    streams = instance;
    instance.setGlobalStateRestoreListener(new RestoreCounter());
    instance.start();
    Await.until(
        "the application to catch up",
        () -> instance.state() == KafkaStreams.State.RUNNING && processed.get() >= backlog);
  }

  /** Fails unless the store has each key once, with its whole count. */
  void checkAndStop() {
    var query =
        StoreQueryParameters.fromNameAndType(
            STORE, QueryableStoreTypes.<String, Long>keyValueStore());
    long rows = 0;
    long right = 0;
    try (var all = Objects.requireNonNull(streams).store(query).all()) {
      for (; all.hasNext(); rows++) {
        right += all.next().value == recordsPerKey ? 1 : 0;
      }
    }
    stop();
    if (rows != keys || right != keys) {
      throw new IllegalStateException(right + " of " + rows + " counts are right, not " + keys);
    }
  }

  /** Does what Kafka's reset tool does: the input is read from its start into new state. */
  void reset() {
    join(broker.admin().deleteTopics(List.of(id + "-" + STORE + "-changelog")).all());
    join(broker.admin().deleteConsumerGroups(List.of(id)).all());
  }

  void deleteLocalState() throws IOException {
    Utils.delete(stateDirectory.toFile());
  }

  long processed() {
    return processed.get();
  }

  long restored() {
    return restored.get();
  }

  @Override
  public void close() throws IOException {
    stop();
    deleteLocalState();
  }

  private void stop() {
    if (streams != null) {
      streams.close(CloseOptions.groupMembershipOperation(GroupMembershipOperation.LEAVE_GROUP));
    }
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
