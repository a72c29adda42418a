package io.keystay.kafka.streams;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.function.Function.identity;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.apache.kafka.streams.StreamsConfig.AT_LEAST_ONCE;
import static org.apache.kafka.streams.StreamsConfig.COMMIT_INTERVAL_MS_CONFIG;
import static org.apache.kafka.streams.StreamsConfig.EXACTLY_ONCE_V2;
import static org.apache.kafka.streams.StreamsConfig.PROCESSING_GUARANTEE_CONFIG;
import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import io.keystay.testkit.KeyStreams;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Produced;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TwoPhaseIT {
  private static final int PARTITIONS = 4;
  private static final Serde<String> TEXT = Serdes.String();
  private static final Duration NEVER = Duration.ofDays(1);

  private final Broker broker = Broker.shared();
  private final String application = broker.uniqueName("two-phase");
  private final String input = broker.createTopic(application + "-in", PARTITIONS);
  private final StreamsBuilder builder = new StreamsBuilder();
  private final KStream<String, String> clicks = builder.stream(input, Consumed.with(TEXT, TEXT));
  private final List<String> sent = new ArrayList<>();
  private final List<KafkaStreams> instances = new ArrayList<>();
  private final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();

  @TempDir private Path stateDirectory;

  @AfterEach
  void stop() {
    instances.forEach(
        streams ->
            streams.close(
                CloseOptions.groupMembershipOperation(GroupMembershipOperation.LEAVE_GROUP)));
    instances.clear();
  }

  @ParameterizedTest
  @ValueSource(strings = {AT_LEAST_ONCE, EXACTLY_ONCE_V2})
  void count_acrossRestart_matchesGroupByKey(String guarantee) {
    KTable<String, Long> views =
        TwoPhase.groupByKey(clicks, "views", Serdes.String(), Serdes.String()).count();
    String twoPhase = sink(views, "two-phase");
    String stock = sink(clicks.groupByKey(Grouped.with(TEXT, TEXT)).count(), "stock");

    for (int round = 0; round < 2; round++) {
      send(KeyStreams.zipf(1.2, 500, 10_000, 1));
      sendIncompleteRecords();
      start(Map.of(PROCESSING_GUARANTEE_CONFIG, guarantee));
      awaitCounts(twoPhase);
      awaitCounts(stock);
      stop();
    }

    assertThat(failures).isEmpty();
    assertThat(lastRows(twoPhase)).isEqualTo(lastRows(stock));
    assertThat(busiestOverMean(input)).isGreaterThan(1.4);
    assertThat(busiestOverMean(application + "-views-keystay-spread-repartition"))
        .isLessThanOrEqualTo(1.25);
  }

  /** With no timer, only commits move the parts. */
  @Test
  void aggregate_crashesUnderExactlyOnce_countsEachRecordOnce() {
    var calls = new AtomicInteger();
    KTable<String, Long> views =
        TwoPhase.groupByKey(clicks, "views", TEXT, TEXT)
            .maxDelay(NEVER)
            .aggregate(
                () -> 0L,
                (key, value, count) -> {
                  crashAt(calls.incrementAndGet(), 7_000);
                  return count + 1;
                },
                (key, a, b) -> a + b,
                Serdes.Long());
    String output = sink(views, "out");
    start(Map.of(PROCESSING_GUARANTEE_CONFIG, EXACTLY_ONCE_V2));

    for (int round = 0; round < 2; round++) {
      send(KeyStreams.zipf(1.2, 500, 5_000, 2));
      awaitCounts(output);
    }

    assertThat(failures).hasSize(1);
    assertThat(calls).hasValueGreaterThan(sent.size());
  }

  /** The aggregate is the list of values seen, changed in place, so a repeat does no harm. */
  @Test
  @SuppressWarnings("unchecked") // ListSerde takes a raw class.
  void aggregate_crashesUnderAtLeastOnce_losesNoRecord() {
    var calls = new AtomicInteger();
    Map<String, List<String>> latest = new ConcurrentHashMap<>();
    Serde<List<String>> lists = Serdes.ListSerde(ArrayList.class, TEXT);
    TwoPhase.groupByKey(clicks, "views", TEXT, TEXT)
        .maxDelay(NEVER)
        .<List<String>>aggregate(
            ArrayList::new,
            (key, value, values) -> {
              crashAt(calls.incrementAndGet(), 3_000);
              values.add(value);
              return values;
            },
            (key, first, second) -> {
              first.addAll(second);
              return first;
            },
            lists)
        .toStream()
        .foreach(latest::put);
    start(Map.of());

    for (int round = 0; round < 2; round++) {
      send(KeyStreams.zipf(1.2, 50, 2_000, 3));
      Await.until(
          "every value",
          () -> latest.values().stream().flatMap(List::stream).distinct().count() == sent.size());
    }

    assertThat(failures).hasSize(1);
    latest.forEach(
        (key, values) ->
            assertThat(values).allMatch(value -> sent.get(Integer.parseInt(value)).equals(key)));
  }

  /** Nothing commits or fires but the hand-over itself, and then the shutdown. */
  @Test
  void aggregate_tasksMoveWhileTheyHoldParts_countsEachRecordOnce() {
    var calls = new AtomicInteger();
    KTable<String, Long> views =
        TwoPhase.groupByKey(clicks, "views", TEXT, TEXT)
            .maxDelay(NEVER)
            .aggregate(
                () -> 0L,
                (key, value, count) -> {
                  calls.incrementAndGet();
                  return count + 1;
                },
                (key, a, b) -> a + b,
                Serdes.Long());
    String output = sink(views, "out");
    KafkaStreams streams = start(Map.of(COMMIT_INTERVAL_MS_CONFIG, NEVER.toMillis()));
    send(KeyStreams.zipf(1.2, 500, 3_000, 5));
    Await.until("the first phase to hold everything", () -> calls.get() == sent.size());

    streams.addStreamThread();
    Await.until(
        "both threads to have tasks",
        () ->
            streams.state() == KafkaStreams.State.RUNNING
                && streams.metadataForLocalThreads().stream()
                    .noneMatch(thread -> thread.activeTasks().isEmpty()));
    send(KeyStreams.zipf(1.2, 500, 3_000, 5));
    Await.until("the first phase to hold the rest", () -> calls.get() >= sent.size());
    stop();
    start(Map.of());

    awaitCounts(output);
    assertThat(failures).isEmpty();
  }

  @Test
  void count_betweenCommits_arrivesAfterMaxDelay() {
    String output = sink(TwoPhase.groupByKey(clicks, "views", TEXT, TEXT).count(), "out");
    send(KeyStreams.uniform(10, 100, 4));

    start(
        Map.of(
            COMMIT_INTERVAL_MS_CONFIG,
            NEVER.toMillis(),
            StreamsConfig.STATESTORE_CACHE_MAX_BYTES_CONFIG,
            0));

    awaitCounts(output);
  }

  @Test
  void aggregate_initialValueIsNotEmpty_failsBeforeAnyResult() {
    KTable<String, Long> table =
        TwoPhase.groupByKey(clicks, "credit", TEXT, TEXT)
            .aggregate(
                () -> 100L, (key, value, sum) -> sum + 1, (key, a, b) -> a + b, Serdes.Long());
    String output = sink(table, "out");
    send(List.of("a"));

    start(Map.of());
    Await.until("the failure", () -> !failures.isEmpty());

    assertThat(failures.element()).hasStackTraceContaining("credit cannot be exact");
    assertThat(lastRows(output)).isEmpty();
  }

  private static void crashAt(int call, int fatalCall) {
    if (call == fatalCall) {
      throw new IllegalStateException("A planned crash");
    }
  }

  private String sink(KTable<String, Long> table, String name) {
    String topic = broker.createTopic(application + "-" + name, 1);
    table.toStream().to(topic, Produced.with(TEXT, Serdes.Long()));
    return topic;
  }

  private KafkaStreams start(Map<String, ?> settings) {
    var properties = new Properties();
    properties.putAll(broker.clientConfig());
    properties.put(StreamsConfig.APPLICATION_ID_CONFIG, application);
    properties.put(StreamsConfig.STATE_DIR_CONFIG, stateDirectory.toString());
    properties.put(StreamsConfig.REPARTITION_PURGE_INTERVAL_MS_CONFIG, NEVER.toMillis());
    properties.put(COMMIT_INTERVAL_MS_CONFIG, 100);
    properties.put("consumer.fetch.max.wait.ms", 50);
    properties.put("consumer.heartbeat.interval.ms", 100);
    properties.put("consumer.session.timeout.ms", 6_000);
    properties.putAll(settings);
    var streams = new KafkaStreams(builder.build(), properties);
    streams.setUncaughtExceptionHandler(
        failure -> {
          failures.add(failure);
          return StreamThreadExceptionResponse.REPLACE_THREAD;
        });
    instances.add(streams);
    streams.start();
    return streams;
  }

  /** Each record's value is its number, and its timestamp is out of order. */
  private void send(List<String> keys) {
    long now = System.currentTimeMillis();
    try (var producer = broker.producer(Map.of())) {
      for (String key : keys) {
        long timestamp = now - sent.size() * 7919L % 1000;
        byte[] value = Integer.toString(sent.size()).getBytes(UTF_8);
        var unused =
            producer.send(new ProducerRecord<>(input, null, timestamp, key.getBytes(UTF_8), value));
        sent.add(key);
      }
    }
  }

  private void sendIncompleteRecords() {
    try (var producer = broker.producer(Map.of())) {
      var unused = producer.send(new ProducerRecord<>(input, null, new byte[1]));
      unused = producer.send(new ProducerRecord<>(input, sent.get(0).getBytes(UTF_8), null));
    }
  }

  private void awaitCounts(String topic) {
    Map<String, Long> truth = sent.stream().collect(groupingBy(identity(), counting()));
    Map<String, Long> counts = new HashMap<>();
    Await.until(
        "all records to be counted in " + topic,
        () -> {
          lastRows(topic).forEach((key, row) -> counts.put(key, row.count()));
          return counts.values().stream().mapToLong(count -> count).sum() >= sent.size();
        });
    assertThat(counts).isEqualTo(truth);
  }

  private Map<String, Row> lastRows(String topic) {
    Map<String, Row> rows = new HashMap<>();
    for (var record : broker.readAll(topic)) {
      long count = Serdes.Long().deserializer().deserialize(topic, record.value());
      rows.put(new String(record.key(), UTF_8), new Row(count, record.timestamp()));
    }
    return rows;
  }

  private double busiestOverMean(String topic) {
    List<ConsumerRecord<byte[], byte[]>> records = broker.readAll(topic);
    assertThat(records).hasSizeGreaterThanOrEqualTo(sent.size());
    var loads = records.stream().collect(groupingBy(ConsumerRecord::partition, counting()));
    return Collections.max(loads.values()) * (double) PARTITIONS / records.size();
  }

  private record Row(long count, long timestamp) {}
}
