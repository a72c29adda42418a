package io.keystay.kafka.streams;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.function.Function.identity;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;
import static org.apache.kafka.streams.StreamsConfig.AT_LEAST_ONCE;
import static org.apache.kafka.streams.StreamsConfig.COMMIT_INTERVAL_MS_CONFIG;
import static org.apache.kafka.streams.StreamsConfig.EXACTLY_ONCE_V2;
import static org.apache.kafka.streams.StreamsConfig.PROCESSING_GUARANTEE_CONFIG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.keystay.kafka.growth.ApplicationGrowth;
import io.keystay.kafka.growth.GrowthListener;
import io.keystay.testkit.Broker;
import io.keystay.testkit.KeyStreams;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TwoPhaseIT {
  private static final int PARTITIONS = 4;
  private static final Serde<String> TEXT = Serdes.String();
  private static final Duration NEVER = Duration.ofDays(1);

  private final Broker broker = Broker.shared();
  private final List<String> sent = new ArrayList<>();
  private final AtomicInteger calls = new AtomicInteger();
  private final AtomicInteger crashes = new AtomicInteger();
  private TestApplication app;
  private String input;
  private String output;
  private volatile int fatalCall;
  private volatile boolean expensive;

  private record Row(long count, long timestamp) {}

  @BeforeEach
  void createApplication(@TempDir Path directory) {
    app = new TestApplication(broker.clientConfig(), broker.uniqueName("two-phase"), directory);
    app.set("consumer.session.timeout.ms", 6_000);
    input = app.input("clicks", PARTITIONS);
    output = broker.createTopic("views-of-" + app.id(), 1);
  }

  @AfterEach
  void closeApplication() {
    app.close();
  }

  @ParameterizedTest
  @Execution(CONCURRENT)
  @CsvSource({AT_LEAST_ONCE + ", true", EXACTLY_ONCE_V2 + ", false"})
  void count_acrossRestart_matchesGroupByKey(String guarantee, boolean stock) {
    String expected = broker.createTopic("expected-of-" + app.id(), 1);
    app.stock(stock).set(PROCESSING_GUARANTEE_CONFIG, guarantee);
    aggregate(
        clicks -> {
          write(clicks.groupByKey().count(), expected);
          KTable<String, Long> views =
              TwoPhase.groupByKey(clicks, "views", Serdes.String(), Serdes.String()).count();
          return views;
        });

    for (int round = 0; round < 2; round++) {
      send(KeyStreams.zipf(1.5, 500, 4_000, 1));
      sendIncompleteRecords();
      app.run();
    }

    assertThat(counts()).isEqualTo(truth());
    assertThat(lastRows(output)).isEqualTo(lastRows(expected));
  }

  @Test
  @Execution(CONCURRENT)
  void aggregate_expensiveFunction_spreadsWithNoPartitionOverTheCap() {
    expensive = true;
    app.set(StreamsConfig.REPARTITION_PURGE_INTERVAL_MS_CONFIG, NEVER.toMillis());
    aggregate(this::countOnCommit);
    send(KeyStreams.zipf(1.5, 500, 8_000, 1));

    app.run();

    assertThat(counts()).isEqualTo(truth());
    assertThat(busiestOverMean(input)).isGreaterThan(1.5);
    assertThat(busiestOverMean(spreadTopic())).isLessThanOrEqualTo(1.25);
  }

  /**
   * A record cache sends its rows on only as the task commits, and a processor may reuse objects.
   */
  @Test
  @Execution(CONCURRENT)
  void aggregate_behindACacheAndAReusedValue_missesNothing() {
    Map<String, String> latest = new ConcurrentHashMap<>();
    app.set("statestore.cache.max.bytes", 10 << 20)
        .topology(
            builder -> {
              byte[] reused = new byte[1];
              KStream<String, byte[]> rows =
                  builder
                      .<String, String>table(input, Materialized.as("rows"))
                      .toStream()
                      .mapValues(
                          value -> {
                            reused[0] = Byte.parseByte(value);
                            return reused;
                          });
              var copying =
                  Serdes.serdeFrom((topic, bytes) -> bytes.clone(), new ByteArrayDeserializer());
              TwoPhase.groupByKey(rows, "views", TEXT, copying)
                  .maxDelay(NEVER)
                  .aggregate(
                      () -> null, (key, value, part) -> value, (key, a, b) -> b, Serdes.ByteArray())
                  .toStream()
                  .foreach((key, value) -> latest.put(key, "" + value[0]));
            });
    Map<String, String> rows = TestApplication.forEachKey(i -> "" + i % 100);
    app.send(input, Duration.ZERO, rows);

    app.run();

    assertThat(latest).isEqualTo(rows);
  }

  /** The join finds a row only in the partition that the key's producers use. */
  @ParameterizedTest
  @Execution(CONCURRENT)
  @CsvSource({AT_LEAST_ONCE + ", new", EXACTLY_ONCE_V2 + ", " + PARTITIONS})
  void count_applicationGrows_staysExactAndJoins(String guarantee, String base) {
    String lookups = app.input("lookups", PARTITIONS);
    Map<String, Long> joined = new ConcurrentHashMap<>();
    app.set(PROCESSING_GUARANTEE_CONFIG, guarantee)
        .set("keystay.base.partitions", output + ":new, *:" + base)
        .set(StreamsConfig.TOPOLOGY_OPTIMIZATION_CONFIG, StreamsConfig.OPTIMIZE)
        .topology(
            builder -> {
              KStream<String, String> clicks = builder.stream(input);
              KTable<String, Long> views = TwoPhase.groupByKey(clicks, "views", TEXT, TEXT).count();
              write(views, output);
              builder.<String, String>stream(lookups)
                  .join(views, (lookup, count) -> count)
                  .foreach(joined::put);
            });
    send(KeyStreams.zipf(1.2, 300, 3_000, 6));
    app.run();

    ApplicationGrowth.of(app.id(), 6).plan(broker.clientConfig()).execute(GrowthListener.NONE);
    send(KeyStreams.zipf(1.2, 300, 3_000, 6));
    app.start();
    app.drain();
    app.send(
        lookups,
        Duration.ofMinutes(1),
        sent.stream().distinct().collect(toMap(identity(), identity())));
    app.drain();

    assertThat(app.partitionCounts().values()).hasSize(5).containsOnly(6);
    assertThat(counts()).isEqualTo(truth());
    assertThat(joined).isEqualTo(truth());
  }

  @ParameterizedTest
  @Execution(CONCURRENT)
  @ValueSource(booleans = {false, true})
  void aggregate_crashesUnderExactlyOnce_countsEachRecordOnce(boolean expensive) {
    this.expensive = expensive;
    fatalCall = 4_000;
    app.set(PROCESSING_GUARANTEE_CONFIG, EXACTLY_ONCE_V2);
    aggregate(this::countOnCommit);
    startAndSurviveCrashes();

    for (int round = 0; round < 2; round++) {
      send(KeyStreams.zipf(1.2, 500, 3_000, 2));
      app.drain();
    }

    assertThat(crashes).hasValue(1);
    assertThat(counts()).isEqualTo(truth());
  }

  /** The aggregate is the list of values seen, changed in place, so a repeat does no harm. */
  @Test
  @Execution(CONCURRENT)
  @SuppressWarnings("unchecked") // ListSerde takes a raw class.
  void aggregate_crashesUnderAtLeastOnce_losesNoRecord() {
    fatalCall = 3_000;
    Map<String, List<String>> latest = new ConcurrentHashMap<>();
    Serde<List<String>> lists = Serdes.ListSerde(ArrayList.class, TEXT);
    app.topology(
        builder ->
            TwoPhase.groupByKey(builder.stream(input), "views", TEXT, TEXT)
                .maxDelay(NEVER)
                .aggregate(
                    ArrayList::new,
                    (key, value, values) -> {
                      countCall();
                      values.add(value);
                      return values;
                    },
                    (key, first, second) -> {
                      first.addAll(second);
                      return first;
                    },
                    lists)
                .toStream()
                .foreach(latest::put));
    startAndSurviveCrashes();

    for (int round = 0; round < 2; round++) {
      send(KeyStreams.zipf(1.2, 50, 2_000, 3));
      app.drain();
    }

    assertThat(crashes).hasValue(1);
    Map<String, Long> distinct = new HashMap<>();
    latest.forEach((key, values) -> distinct.put(key, values.stream().distinct().count()));
    assertThat(distinct).isEqualTo(truth());
  }

  /** Nothing commits but the hand-over itself, and then the shutdown. */
  @ParameterizedTest
  @Execution(CONCURRENT)
  @ValueSource(booleans = {false, true})
  void aggregate_tasksMoveWhileTheyHoldParts_countsEachRecordOnce(boolean expensive) {
    this.expensive = expensive;
    app.set(COMMIT_INTERVAL_MS_CONFIG, NEVER.toMillis());
    aggregate(this::countOnCommit);

    for (int instance = 0; instance < 2; instance++) {
      KafkaStreams streams = app.start();
      app.until(
          "the new instance to have tasks",
          () ->
              streams.metadataForLocalThreads().stream().anyMatch(t -> !t.activeTasks().isEmpty()));
      send(KeyStreams.zipf(1.2, 500, 2_000, 5));
      app.until("the first phase to hold everything", () -> calls.get() >= sent.size());
    }
    app.stop();
    app.set(COMMIT_INTERVAL_MS_CONFIG, 100).run();

    assertThat(counts()).isEqualTo(truth());
  }

  @Test
  @Execution(CONCURRENT)
  void count_betweenCommits_arrivesAfterMaxDelay() {
    app.set(COMMIT_INTERVAL_MS_CONFIG, NEVER.toMillis());
    aggregate(clicks -> TwoPhase.groupByKey(clicks, "views", TEXT, TEXT).count());
    send(KeyStreams.uniform(10, 100, 4));

    app.start();

    app.until("the counts", () -> counts().equals(truth()));
  }

  @Test
  @Execution(CONCURRENT)
  void aggregate_initialValueIsNotEmpty_failsBeforeAnyResult() {
    aggregate(
        clicks ->
            TwoPhase.groupByKey(clicks, "credit", TEXT, TEXT)
                .aggregate(
                    () -> 100L, (key, value, sum) -> sum + 1, (key, a, b) -> a + b, Serdes.Long()));
    send(List.of("a"));

    assertThat(app.failure()).hasStackTraceContaining("credit cannot be exact");
    assertThat(counts()).isEmpty();
  }

  private void aggregate(Function<KStream<String, String>, KTable<String, Long>> aggregation) {
    app.topology(builder -> write(aggregation.apply(builder.stream(input)), output));
  }

  /** With no timer, only commits move the parts. */
  private KTable<String, Long> countOnCommit(KStream<String, String> clicks) {
    return TwoPhase.groupByKey(clicks, "views", TEXT, TEXT)
        .maxDelay(NEVER)
        .aggregate(
            () -> 0L,
            (key, value, count) -> {
              countCall();
              return count + 1;
            },
            (key, a, b) -> a + b,
            Serdes.Long());
  }

  private String spreadTopic() {
    return app.id() + "-views-keystay-spread-repartition";
  }

  private void countCall() {
    for (long start = System.nanoTime(); expensive && System.nanoTime() - start < 50_000; ) {
      Thread.onSpinWait();
    }
    if (calls.incrementAndGet() == fatalCall) {
      throw new IllegalStateException("A planned crash");
    }
  }

  private void startAndSurviveCrashes() {
    KafkaStreams streams = app.create();
    streams.setUncaughtExceptionHandler(
        failure -> {
          crashes.incrementAndGet();
          return StreamThreadExceptionResponse.REPLACE_THREAD;
        });
    streams.start();
    app.until("running", () -> streams.state() == KafkaStreams.State.RUNNING);
  }

  private static void write(KTable<String, Long> table, String topic) {
    table.toStream().to(topic, Produced.with(TEXT, Serdes.Long()));
  }

  /** Each record's value is its number, and its timestamp is out of order. */
  private void send(List<String> keys) {
    try (var producer = app.producer()) {
      for (String key : keys) {
        long timestamp = TestApplication.T0 + sent.size() * 7919L % 10_000;
        byte[] value = Integer.toString(sent.size()).getBytes(UTF_8);
        var unused =
            producer.send(new ProducerRecord<>(input, null, timestamp, key.getBytes(UTF_8), value));
        sent.add(key);
      }
    }
  }

  private void sendIncompleteRecords() {
    try (var producer = app.producer()) {
      var unused = producer.send(new ProducerRecord<>(input, null, new byte[1]));
      unused = producer.send(new ProducerRecord<>(input, sent.get(0).getBytes(UTF_8), null));
    }
  }

  private Map<String, Long> truth() {
    return sent.stream().collect(groupingBy(identity(), counting()));
  }

  private Map<String, Long> counts() {
    return lastRows(output).entrySet().stream()
        .collect(toMap(Map.Entry::getKey, row -> row.getValue().count()));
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
    assertThat(records).hasSizeGreaterThan(sent.size() * 9 / 10);
    var loads = records.stream().collect(groupingBy(ConsumerRecord::partition, counting()));
    return Collections.max(loads.values()) * (double) PARTITIONS / records.size();
  }
}
