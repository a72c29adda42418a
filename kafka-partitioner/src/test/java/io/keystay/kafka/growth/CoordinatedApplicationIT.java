package io.keystay.kafka.growth;

import static io.keystay.kafka.streams.TestApplication.forEachKey;
import static io.keystay.kafka.streams.TestApplication.key;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ZERO;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import io.keystay.kafka.gate.GatedConsumer;
import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.ControlWriter;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.TopicHistory;
import io.keystay.kafka.streams.TestApplication;
import io.keystay.testkit.Member;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.WindowedSerdes;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An application and its producers take every base from the cluster, and have no setting. */
@Execution(CONCURRENT)
class CoordinatedApplicationIT extends ApplicationFixture {
  private static final Placement GROWN = Placement.of(Base.of(4), 6);
  private static final int BUSY_KEYS = 40;

  @BeforeEach
  void adoptInput() {
    adopt(input);
    app.withoutBases();
  }

  @Test
  void execute_adoptedInput_isFollowedByProducersAndTheApplication() {
    process("a");

    execute(to(6));
    process("b");

    assertThat(texts).isEqualTo(forEachKey(i -> "ab"));
    assertThat(broker.readAll(input)).anyMatch(record -> record.partition() == 5);
  }

  @ParameterizedTest
  @ValueSource(ints = {6, 7})
  void execute_applicationStartedOnUnusedPartitions_putsThemToUse(int partitions) {
    if (partitions == 7) {
      // They are left from a cutover that never switched.
      String id = TopicHistory.idOf(app.kafka().topics().describe(input).orElseThrow());
      ControlWriter.put(
          app.kafka(), GrowthRecord.hold(input, id, "4", 4, 6).byCutover("dead").toControlRecord());
    }
    broker.addPartitions(input, 6);
    app.send(input, "a");
    KafkaStreams streams = app.set("application.server", broker.bootstrapServers()).start();
    app.drain();
    for (var record : broker.readAll(input)) {
      String key = new String(record.key(), UTF_8);
      assertThat(streams.queryMetadataForKey("texts", key, new StringSerializer()).partition())
          .isEqualTo(record.partition());
    }
    app.stop();

    execute(to(partitions));
    process("b");

    assertThat(texts).isEqualTo(forEachKey(i -> "ab"));
    assertThat(broker.readAll(input)).anyMatch(record -> record.partition() == 5);
    assertThat(plan(to(partitions)).steps()).isEmpty();
  }

  @Test
  void create_partitionsAddedByHandUnderTheApplication_isRefusedAndItsAdviceLosesNothing() {
    process("a");
    broker.addPartitions(input, 6);
    app.send(input, "b");

    assertThatThrownBy(app::create).hasMessageContaining("Grow the application");
    assertRefused(to(6), "with misplaced records resent");
    execute(to(6).resendingMisplaced());
    process("c");

    assertThat(texts).isEqualTo(forEachKey(i -> "abc"));
  }

  @Test
  void create_unusedPartitionsOnOneSideOfAJoin_isRefused() {
    broker.addPartitions(input, 6);
    app.topology(
        builder -> {
          KStream<String, String> stream = builder.stream(input);
          concatenate(stream.merge(stream.repartition()), "texts", texts);
        });

    assertThatThrownBy(app::create).hasMessageContaining("uses only 4 of its partitions");
  }

  @ParameterizedTest
  @ValueSource(strings = {"at_least_once", "exactly_once_v2"})
  void cutover_plainAndWindowedOutputOfARunningApplication_keepsEachKeysOrder(String guarantee) {
    String plain = adopt(broker.createTopic(broker.uniqueName("plain"), 4));
    String windows = adopt(broker.createTopic(broker.uniqueName("windows"), 4));
    var windowed = WindowedSerdes.timeWindowedSerdeFrom(String.class, ofDays(1).toMillis());
    app.set("processing.guarantee", guarantee)
        .set("producer.metadata.max.age.ms", 1_000)
        .topology(
            builder -> {
              var clicks = builder.<String, String>stream(input).groupByKey();
              clicks.count().toStream().mapValues(count -> "" + count).to(plain);
              clicks
                  .windowedBy(TimeWindows.ofSizeWithNoGrace(ofDays(1)))
                  .count()
                  .toStream()
                  .mapValues(count -> "" + count)
                  .to(windows, Produced.keySerde(windowed));
            })
        .start();
    var rounds = new AtomicInteger();
    try (var plainReader = new CountReader(plain, 0);
        var windowReader = new CountReader(windows, Long.BYTES);
        var producer = app.producer()) {
      Runnable round =
          () -> {
            TestApplication.send(
                producer, input, ZERO, forEachKey(i -> i < BUSY_KEYS ? "click" : null));
            rounds.incrementAndGet();
            Blocking.sleep(Duration.ofMillis(100));
          };
      round.run();
      app.until("a first round", () -> plainReader.hasAll(1) && windowReader.hasAll(1));

      var growth =
          CompletableFuture.runAsync(
              () ->
                  TopicGrowth.of(List.of(plain, windows), 6)
                      .waitingFor(ofSeconds(3))
                      .plan(broker.clientConfig())
                      .execute(GrowthListener.NONE),
              task -> new Thread(task).start());
      while (!growth.isDone()) {
        round.run();
      }
      growth.join();
      round.run();

      app.until(
          "every count",
          () -> plainReader.hasAll(rounds.get()) && windowReader.hasAll(rounds.get()));
      plainReader.assertInOrderAndMoved();
      windowReader.assertInOrderAndMoved();
    }
  }

  private String adopt(String topic) {
    TopicAdoption.of(topic).withBase(Base.of(4)).execute(broker.clientConfig());
    return topic;
  }

  /** A gated reader of running counts, which must rise by one. */
  private final class CountReader implements AutoCloseable {
    private final Map<String, Integer> counts = new ConcurrentHashMap<>();
    private final Map<String, Integer> partitions = new ConcurrentHashMap<>();
    private final Set<String> outOfOrder = ConcurrentHashMap.newKeySet();
    private final Member member;

    CountReader(String topic, int windowBytes) {
      Map<String, Object> config = broker.clientConfig();
      config.put("group.id", "reader." + topic);
      config.put("auto.offset.reset", "earliest");
      config.put("isolation.level", "read_committed");
      var bytes = new ByteArrayDeserializer();
      member =
          Member.start(
              new GatedConsumer<>(config, bytes, bytes),
              topic,
              record -> {
                String key = new String(record.key(), 0, record.key().length - windowBytes, UTF_8);
                int count = Integer.parseInt(new String(record.value(), UTF_8));
                if (count != counts.getOrDefault(key, 0) + 1) {
                  outOfOrder.add(key);
                }
                partitions.put(key, record.partition());
                counts.put(key, count);
              });
    }

    boolean hasAll(int count) {
      member.check();
      return counts.size() == BUSY_KEYS && Set.copyOf(counts.values()).equals(Set.of(count));
    }

    void assertInOrderAndMoved() {
      assertThat(outOfOrder).isEmpty();
      assertThat(partitions)
          .containsValue(5)
          .allSatisfy(
              (key, last) -> assertThat(last).isEqualTo(GROWN.partitionOf(key.getBytes(UTF_8))));
    }

    @Override
    public void close() {
      member.close();
    }
  }
}
