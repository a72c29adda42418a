package io.keystay.kafka.streams;

import static io.keystay.kafka.streams.TestApplication.KEYS;
import static io.keystay.kafka.streams.TestApplication.forEachKey;
import static io.keystay.kafka.streams.TestApplication.key;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.keystay.kafka.Base;
import io.keystay.kafka.KeystayInterceptor;
import io.keystay.kafka.Placement;
import io.keystay.kafka.growth.TopicAdoption;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.control.KeyLayout;
import io.keystay.kafka.internal.control.Manifest;
import io.keystay.kafka.internal.control.Stamp;
import io.keystay.testkit.Broker;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyQueryMetadata;
import org.apache.kafka.streams.errors.LogAndContinueExceptionHandler;
import org.apache.kafka.streams.errors.MissingSourceTopicException;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.kstream.WindowedSerdes;
import org.apache.kafka.streams.kstream.internals.SessionWindow;
import org.apache.kafka.streams.kstream.internals.TimeWindow;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class KeystayStreamsIT {
  private static final String BASES = "keystay.base.partitions";
  private static final StringSerializer TEXT = new StringSerializer();

  private final Broker broker = Broker.shared();
  private final Map<String, Long> counts = new ConcurrentHashMap<>();
  private TestApplication app;
  private String input;

  @BeforeEach
  void createInput(@TempDir Path directory) {
    app = new TestApplication(broker.clientConfig(), broker.uniqueName("create"), directory);
    input = app.input("clicks", 4);
    app.topology(builder -> count(builder.stream(input)));
  }

  @AfterEach
  void stop() {
    app.close();
  }

  @Test
  void queryMetadataForKey_thousandKeys_namesTheProducersPartition() {
    Map<String, String> records = new HashMap<>();
    IntStream.range(0, 1_000).forEach(i -> records.put(key(i), "click"));
    app.send(input, Duration.ZERO, records);
    // The address is only advertised.
    KafkaStreams streams = app.set("application.server", broker.bootstrapServers()).start();

    assertThat(broker.readAll(input))
        .hasSize(1_000)
        .allSatisfy(
            record -> {
              String key = new String(record.key(), UTF_8);
              KeyQueryMetadata where = streams.queryMetadataForKey("counts", key, TEXT);
              assertThat(where.partition()).isEqualTo(record.partition());
            });
  }

  @Test
  void create_windowedSink_writesEachWindowToItsKeysHome() {
    String output = broker.createTopic(broker.uniqueName("windows"), 5);
    Duration hour = Duration.ofHours(1);
    var windowed = WindowedSerdes.timeWindowedSerdeFrom(String.class, hour.toMillis());
    app.topology(
        builder ->
            builder.<String, String>stream(input)
                .groupByKey()
                .windowedBy(TimeWindows.ofSizeWithNoGrace(hour))
                .count()
                .toStream()
                .to(output, Produced.with(windowed, Serdes.Long())));
    app.send(input, "click");
    app.run();

    Placement placement = Placement.of(Base.NEW, 5);
    assertThat(broker.readAll(output))
        .hasSize(KEYS)
        .allMatch(
            row ->
                placement.partitionOf(KeyLayout.WINDOWED_KEY.keyOf(row.key())) == row.partition());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void create_foreignKeyJoinOfTwoBases_joinsEveryLeftRow(boolean withPartitioners) {
    String right = app.input("right", 3);
    Map<String, String> joined = new ConcurrentHashMap<>();
    app.set(BASES, right + ":2,*:new")
        .topology(
            builder -> {
              KTable<String, String> orders = builder.table(input);
              KTable<String, String> customers = builder.table(right);
              var routing = StreamPartitioners.foreignKey(TEXT, Base.NEW, TEXT, Base.of(2));
              (withPartitioners
                      ? orders.join(customers, (String order) -> order, (a, b) -> b, routing)
                      : orders.join(customers, (String order) -> order, (a, b) -> b))
                  .toStream()
                  .foreach(joined::put);
            });
    app.send(right, Duration.ZERO, forEachKey(i -> "customer" + i));
    app.send(input, Duration.ZERO, forEachKey(i -> key(i / 2)));
    app.run();

    assertThat(joined).isEqualTo(forEachKey(i -> "customer" + i / 2));
  }

  @Test
  void create_applicationThatRanOnStockKafka_adoptsItsRepartitionTopics() {
    app.topology(builder -> count(builder.<String, String>stream(input).selectKey((k, v) -> k)));
    app.stock(true).send(input, "click");
    app.run();

    // The input feeds no store directly, so even a wrong base for it must not reach the state.
    app.stock(false);
    for (int run = 0; run < 2; run++) {
      app.send(input, "click");
      app.run();
    }

    assertThat(counts).isEqualTo(forEachKey(i -> 3L));
    Manifest manifest = Manifest.of(ControlTopic.read(app.kafka()), app.id()).orElseThrow();
    assertThat(manifest.baseOf(manifest.stores().get(0))).isEqualTo("4");
  }

  @Test
  void create_baseAgainstTheStoredRows_isRefusedWithTheRightOne() {
    app.stock(true).send(input, "click");
    app.run();

    assertThatThrownBy(app.stock(false)::create)
        .isInstanceOf(ConfigException.class)
        .hasMessageContainingAll("store 'counts'", input + ":4");
    assertThat(Manifest.of(ControlTopic.read(app.kafka()), app.id())).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "streams"})
  void guard_misplacedRecord_stopsTheApplicationBeforeItsState(String protocol) {
    app.set("group.protocol", protocol).stock(true).send(input, "click");

    assertThat(app.stock(false).failure())
        .rootCause()
        .hasMessageContainingAll(
            "is misplaced", input, "misplaced records resent", "repartition()");
    assertThat(counts).isEmpty();
  }

  @Test
  void guard_laterInterceptorCopiesEachBatch_stillStops() {
    app.set("consumer.interceptor.classes", Copier.class.getName());
    app.stock(true).send(input, "click");

    assertThat(app.stock(false).failure()).rootCause().hasMessageContaining("is misplaced");
  }

  @Test
  void guard_inputBehindARepartition_letsAnyPlacementThrough() {
    app.set("consumer.interceptor.classes", Tally.class.getName())
        .topology(builder -> count(builder.<String, String>stream(input).repartition()));
    app.stock(true).send(input, "click");
    app.stock(false).run();

    assertThat(counts).isEqualTo(forEachKey(i -> 1L));
    assertThat(Tally.RECORDS).as("seen by the application's interceptor").hasValue(2 * KEYS);
  }

  @Test
  void guard_patternSubscription_coversTheTopicsThatMatch() {
    app.topology(builder -> count(builder.stream(Pattern.compile("cl.*-of-" + app.id()))));
    app.stock(true).send(input, "click");

    assertThat(app.stock(false).failure()).rootCause().hasMessageContaining("is misplaced");
  }

  @Test
  void create_topicsOfTwoBasesMeetInAStore_isRefused() {
    String other = app.input("other", 4);
    app.set(BASES, other + ":4,*:new")
        .topology(
            builder -> count(builder.<String, String>stream(input).merge(builder.stream(other))));

    assertThatThrownBy(app::create)
        .isInstanceOf(ConfigException.class)
        .hasMessageContainingAll(input + "=new", other + "=4");
  }

  @Test
  void create_partitionerOfAnotherBaseOnARepartition_isRefused() {
    var byKey = StreamPartitioners.<String, String>byKey(TEXT, Base.of(4));
    app.topology(
        builder ->
            count(
                builder.<String, String>stream(input)
                    .repartition(Repartitioned.streamPartitioner(byKey))));

    assertThatThrownBy(app::create).hasMessageContaining("its StreamPartitioner has base 4");
  }

  @ParameterizedTest
  @CsvSource({
    "keystay.base.partitions,other:new,does not cover the topic",
    "keystay.base.partitions,5,cannot have only 4 partitions",
    "keystay.bounded.topics,INPUT,TwoPhase",
    "producer.keystay.bounded.topics,APP-spread-repartition,TwoPhase",
    "producer.partitioner.ignore.keys,true,must place by key",
    "partitioner.class,org.apache.kafka.clients.producer.RoundRobinPartitioner,sets the partitioner"
  })
  void create_settingThatPartsKeysFromState_isRefused(String name, String value, String advice) {
    app.set(name, value.replace("INPUT", input).replace("APP", app.id()))
        .topology(
            builder -> {
              KStream<String, String> clicks = builder.stream(input);
              count(clicks);
              clicks.repartition(Repartitioned.as("spread"));
            });

    assertThatThrownBy(app::create)
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining(advice);
  }

  /** Windows are placed by their inner key, also in a topic that gets other keys too. */
  @ParameterizedTest
  @CsvSource({"'',false", "',*:default',false", "'',true"})
  void create_outputsWithoutABase_placesEachKeyAsPlainStreamsDoes(String rest, boolean shared) {
    app.set(BASES, input + ":4" + rest).stock(true).send(input, "click");

    Map<String, Integer> plain = partitionsOfOutputs("plain." + app.id(), shared);
    Map<String, Integer> keystay = partitionsOfOutputs(app.id(), shared);

    assertThat(keystay).hasSize(3 * KEYS).isEqualTo(plain);
  }

  @Test
  void create_deadLetterTopicWithoutABase_getsTheBadRecords() {
    String letters = broker.createTopic(broker.uniqueName("letters"), 3);
    app.set(BASES, input + ":new")
        .set("errors.dead.letter.queue.topic.name", letters)
        .set("deserialization.exception.handler", LogAndContinueExceptionHandler.class)
        .topology(
            builder ->
                builder.stream(input, Consumed.with(Serdes.String(), Serdes.Long()))
                    .foreach((k, v) -> {}));
    app.send(input, "no number");

    app.start();

    app.until("the dead letters", () -> broker.readAll(letters).size() == KEYS);
    assertThat(broker.readAll(letters))
        .allMatch(letter -> Placement.stock(3).partitionOf(letter.key()) == letter.partition());
  }

  @Test
  void create_foreignKeyJoinOfWindows_joinsEveryLeftRow() {
    String right = app.input("right", 3);
    Map<String, String> joined = new ConcurrentHashMap<>();
    app.topology(
        builder ->
            builder.<String, String>stream(input)
                .groupByKey(Grouped.with(Serdes.String(), Serdes.String()))
                .windowedBy(TimeWindows.ofSizeWithNoGrace(Duration.ofHours(1)))
                .reduce((first, second) -> second)
                .join(builder.<String, String>table(right), (String order) -> order, (a, b) -> b)
                .toStream()
                .foreach((window, customer) -> joined.put(window.key(), customer)));
    app.send(right, Duration.ZERO, forEachKey(i -> "customer" + i));
    app.send(input, Duration.ZERO, forEachKey(i -> key(i / 2)));

    app.run();

    assertThat(joined).isEqualTo(forEachKey(i -> "customer" + i / 2));
  }

  @Test
  @SuppressWarnings("removal") // A lambda can only be StreamPartitioner's deprecated method.
  void create_foreignKeyJoinBehindAnOwnPartitioner_joinsEveryLeftRow() {
    String right = app.input("right", 3);
    Map<String, String> joined = new ConcurrentHashMap<>();
    app.topology(
        builder ->
            builder.<String, String>stream(input)
                .repartition(
                    Repartitioned.streamPartitioner((t, k, v, n) -> Optional.of(Set.of(0))))
                .toTable()
                .join(builder.<String, String>table(right), (String order) -> order, (a, b) -> b)
                .toStream()
                .foreach(joined::put));
    app.send(right, Duration.ZERO, forEachKey(i -> "customer" + i));
    app.send(input, Duration.ZERO, forEachKey(i -> key(i / 2)));

    app.run();

    assertThat(joined).isEqualTo(forEachKey(i -> "customer" + i / 2));
  }

  @Test
  void create_settingAgainstTheRecordedBase_isRefusedWithALineThatWorks() {
    TopicAdoption.of(input).withBase(Base.of(4)).execute(broker.clientConfig());

    Throwable refusal = catchThrowable(app.set(BASES, input + ":new")::create);

    assertThat(refusal).hasMessageEndingWith(BASES + "=" + input + ":4,*:default");
    app.set(BASES, input + ":4,*:default").send(input, "click");
    app.run();
    assertThat(counts).isEqualTo(forEachKey(i -> 1L));
  }

  @Test
  void create_ownProducerInterceptor_runsBesideKeystays() {
    String output = broker.createTopic(broker.uniqueName("out"), 2);
    app.set(
            "producer.interceptor.classes",
            Signer.class.getName() + "," + KeystayInterceptor.class.getName())
        .topology(builder -> builder.stream(input).to(output));
    app.send(input, "click");

    app.run();

    assertThat(broker.readAll(output))
        .hasSize(KEYS)
        .allMatch(
            record ->
                record.headers().lastHeader("signed") != null && Stamp.of(record).isPresent());
  }

  @Test
  void create_missingInput_isRefused() {
    app.topology(builder -> count(builder.stream("absent")));

    assertThatThrownBy(app::create).isInstanceOf(MissingSourceTopicException.class);
  }

  /** Runs an application, on plain Streams unless it has this test's id. */
  private Map<String, Integer> partitionsOfOutputs(String id, boolean shared) {
    List<String> outputs =
        IntStream.range(0, 3).mapToObj(i -> "out" + (shared && i == 1 ? 0 : i) + "." + id).toList();
    outputs.stream().distinct().forEach(topic -> broker.createTopic(topic, 5));
    Duration hour = Duration.ofHours(1);
    app.stock(!id.equals(app.id()))
        .set("application.id", id)
        .topology(
            builder -> {
              KStream<String, String> clicks = builder.stream(input);
              clicks.to(outputs.get(0));
              clicks
                  .selectKey(
                      (key, value) -> new Windowed<>(key, new TimeWindow(0, hour.toMillis())))
                  .to(
                      outputs.get(1),
                      Produced.keySerde(
                          WindowedSerdes.timeWindowedSerdeFrom(String.class, hour.toMillis())));
              clicks
                  .selectKey((key, value) -> new Windowed<>(key, new SessionWindow(1, 2)))
                  .to(
                      (key, value, context) -> outputs.get(2),
                      Produced.keySerde(WindowedSerdes.sessionWindowedSerdeFrom(String.class)));
            })
        .start();
    Map<String, Integer> partitions = new HashMap<>();
    app.until(
        "the outputs",
        () -> {
          outputs.stream()
              .flatMap(topic -> broker.readAll(topic).stream())
              .forEach(row -> partitions.put(HexFormat.of().formatHex(row.key()), row.partition()));
          return partitions.size() == 3 * KEYS;
        });
    app.stop();
    return partitions;
  }

  private void count(KStream<String, String> stream) {
    stream.groupByKey().count(Materialized.as("counts")).toStream().foreach(counts::put);
  }

  /** Builds each batch anew, as one that decrypts or traces records does. */
  public static final class Copier extends Tally {
    @Override
    public ConsumerRecords<byte[], byte[]> onConsume(ConsumerRecords<byte[], byte[]> records) {
      Map<TopicPartition, List<ConsumerRecord<byte[], byte[]>>> copies = new HashMap<>();
      for (var record : records) {
        var partition = new TopicPartition(record.topic(), record.partition());
        copies.computeIfAbsent(partition, p -> new ArrayList<>()).add(record);
      }
      return new ConsumerRecords<>(copies, records.nextOffsets());
    }
  }

  /** Adds a header to what an application produces. */
  public static final class Signer implements ProducerInterceptor<byte[], byte[]> {
    @Override
    public ProducerRecord<byte[], byte[]> onSend(ProducerRecord<byte[], byte[]> record) {
      record.headers().add("signed", new byte[0]);
      return record;
    }

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
  }

  /** Counts what an application consumes. */
  public static class Tally implements ConsumerInterceptor<byte[], byte[]> {
    static final AtomicInteger RECORDS = new AtomicInteger();

    @Override
    public ConsumerRecords<byte[], byte[]> onConsume(ConsumerRecords<byte[], byte[]> records) {
      RECORDS.addAndGet(records.count());
      return records;
    }

    @Override
    public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
  }
}
