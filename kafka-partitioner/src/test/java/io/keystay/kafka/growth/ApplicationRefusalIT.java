package io.keystay.kafka.growth;

import static io.keystay.kafka.streams.TestApplication.forEachKey;
import static java.time.Duration.ZERO;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.apache.kafka.clients.admin.RecordsToDelete.beforeOffset;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.keystay.kafka.Base;
import io.keystay.kafka.gate.GatedConsumer;
import io.keystay.kafka.growth.internal.topic.Readers;
import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.testkit.Broker;
import io.keystay.testkit.Member;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Joined;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.WindowedSerdes;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;
import org.apache.kafka.streams.state.internals.AbstractStoreBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Execution(CONCURRENT)
class ApplicationRefusalIT extends ApplicationFixture {
  @Test
  void plan_applicationThatNeverRanOnKeystay_isRefused() {
    assertRefused(to(6), "no manifest", "KeystayStreams.create");
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "streams"})
  void plan_runningApplication_isRefused(String protocol) {
    app.set("group.protocol", protocol).start();

    assertRefused(to(6), "still has members");
  }

  @Test
  void plan_inputOnKafkasDefault_isRefusedUntilAdopted() {
    app.set("keystay.base.partitions", "*:default");
    process("a");
    assertRefused(to(6), "default placement", "Adopt it");

    TopicAdoption.of(input).execute(broker.clientConfig());
    app.withoutBases().run();
    execute(to(6));
    process("b");

    assertThat(texts).isEqualTo(forEachKey(i -> "ab"));
  }

  @Test
  void plan_gatedReaderOfAnInputNeverCommits_isRefused() {
    process("a");
    Map<String, Object> config = broker.clientConfig();
    config.put("group.id", "reader." + input);
    config.put("enable.auto.commit", false);
    var bytes = new ByteArrayDeserializer();
    try (var member =
        Member.start(new GatedConsumer<>(config, bytes, bytes), input, record -> {})) {
      Member.awaitBalance(List.of(member), 4);
      app.until(
          "its gate to show",
          () ->
              Readers.of(app.kafka(), input).stream()
                  .anyMatch(r -> r.gating() == Readers.Gating.GATED));

      assertRefused(to(6), "has committed no offset");
    }
  }

  @Test
  void plan_impossibleCount_isRefused() {
    publishManifest();

    assertRefused(to(3), "Ask for 4 to");
    assertRefused(to(Integer.MAX_VALUE), "Ask for 4 to");
  }

  @Test
  void plan_inputHasGrownWithAnotherBase_isRefused() {
    publishManifest();
    TopicGrowth.of(input, Base.of(4), 5)
        .waitingFor(ZERO)
        .plan(broker.clientConfig())
        .execute(GrowthListener.NONE);

    assertRefused(to(6), "is recorded with base 4");
  }

  @Test
  void plan_unconsumedInput_isRefusedAndTheApplicationStillRuns() {
    process("a");
    GrowthPlan early = plan(to(6));
    app.send(input, "b");

    assertRefused(to(6), "has yet to consume", input);
    assertThatThrownBy(() -> early.execute(GrowthListener.NONE))
        .hasMessageContaining("has yet to consume");
    app.run();
    assertThat(texts).isEqualTo(forEachKey(i -> "ab"));
  }

  @Test
  void plan_unconsumedRepartitionTopic_isRefused() {
    app.topology(
        builder ->
            concatenate(
                builder.<String, String>stream(input).repartition(Repartitioned.as("spread")),
                "texts",
                texts));
    process("a");
    app.send(app.id() + "-spread-repartition", "written, but not yet read back");

    assertRefused(to(6), "has yet to consume", "spread-repartition");
  }

  @Test
  void plan_openTransactionOnAnInput_isRefused() {
    app.set("processing.guarantee", "exactly_once_v2");
    publishManifest();
    try (var producer = broker.producer(Map.of("transactional.id", app.id()))) {
      producer.initTransactions();
      producer.beginTransaction();
      Blocking.await(producer.send(new ProducerRecord<>(input, new byte[1], new byte[1])));

      assertRefused(to(6), "transaction open");
    }
  }

  @Test
  @SuppressWarnings("removal") // A lambda can only be StreamPartitioner's deprecated method.
  void plan_stateThatCannotMove_namesEachObstacle() {
    String versions = app.input("versions", 4);
    String windows = app.input("windows", 4);
    String matched = app.input("matched", 4);
    app.topology(
        builder -> {
          KStream<String, String> stream = builder.stream(input);
          var versioned = Stores.persistentVersionedKeyValueStore("versions", ofHours(1));
          KTable<String, String> table =
              builder.table(versions, Materialized.<String, String>as(versioned));
          Joined<String, String, String> grace = Joined.as("graceful");
          stream.join(table, (a, b) -> a, grace.withGracePeriod(ofMinutes(1)));
          var unlogged = Materialized.<String, Long, KeyValueStore<Bytes, byte[]>>as("unlogged");
          stream.groupByKey().count(unlogged.withLoggingDisabled());
          stream
              .repartition(Repartitioned.streamPartitioner((t, k, v, n) -> Optional.of(Set.of(0))))
              .groupByKey()
              .count();
          var windowed = WindowedSerdes.sessionWindowedSerdeFrom(String.class);
          builder.stream(windows, Consumed.with(windowed, Serdes.String())).groupByKey().count();
          builder.addStateStore(new BareStoreBuilder());
          stream.process(
              () ->
                  new ContextualProcessor<String, String, Void, Void>() {
                    @Override
                    public void process(Record<String, String> record) {}
                  },
              "bare");
          builder.stream(Pattern.compile(matched + ".*")).foreach((key, value) -> {});
        });
    publishManifest();

    assertRefused(
        to(6),
        "'versions' is versioned",
        "grace period",
        "'unlogged' has no changelog",
        "whose changelog Keystay cannot read",
        "own StreamPartitioner",
        "has windowed keys",
        "subscribes to the pattern");
  }

  @Test
  void plan_repartitionOfAFixedSize_growsOnlyToThatSize() {
    app.topology(
        builder ->
            concatenate(
                builder.<String, String>stream(input)
                    .repartition(Repartitioned.numberOfPartitions(5)),
                "texts",
                texts));
    process("a");
    assertRefused(to(6), "fixes", "numberOfPartitions");

    execute(to(5));
    process("b");

    assertThat(texts).isEqualTo(forEachKey(i -> "ab"));
  }

  @Test
  void plan_storeWithKeysOfItsOwn_isRefused() {
    useCustomStore(key -> "seen:" + key);
    process("a");

    assertRefused(to(6), "does not belong there", "Store 'custom'");
  }

  @Test
  void plan_customStoreWithTooFewLiveKeysToTell_isRefused() {
    useCustomStore(key -> key);
    app.send(input, "a");
    Map<String, String> deletes = new HashMap<>();
    forEachKey(i -> "").keySet().forEach(key -> deletes.put(key, null));
    app.send(input, ZERO, deletes);
    app.send(input, ZERO, Map.of("lone", "a"));
    app.run();

    assertRefused(to(6), "too few keys");
  }

  @Test
  void plan_changelogThatLostRows_isRefused() {
    app.set("topic.cleanup.policy", "compact,delete");
    process("a");
    expireFirstRow("texts");

    assertRefused(to(6), "Retention has deleted", "store 'texts'");
  }

  @Test
  void plan_windowsExpiredByTheClockAlone_isRefusedUntilStreamTimeFollows() {
    var windows = TimeWindows.ofSizeWithNoGrace(ofMinutes(1));
    app.topology(
        builder ->
            builder.stream(input).groupByKey().windowedBy(windows).count(Materialized.as("old")));
    app.send(input, ofDays(-2), forEachKey(i -> "a"));
    app.run();
    expireFirstRow("old");
    assertRefused(to(6), "Retention has deleted", "a record of the present time");

    process("b");

    assertThat(plan(to(6)).steps()).isNotEmpty();
  }

  @Test
  void plan_resendingToAReplay_isRefused() {
    process("a");
    execute(to(6));
    Map<TopicPartition, OffsetAndMetadata> start = new HashMap<>();
    Topics.partitions(input, 6).forEach(p -> start.put(p, new OffsetAndMetadata(0)));
    Broker.join(broker.admin().alterConsumerGroupOffsets(app.id(), start).all());

    assertRefused(to(6).resendingMisplaced(), "from before it grew");
  }

  /** Builds a store without the layers that Kafka's own builders put around it. */
  private static final class BareStoreBuilder extends AbstractStoreBuilder<Void, Void, StateStore> {
    BareStoreBuilder() {
      super("bare", null, null, Time.SYSTEM);
    }

    @Override
    public StateStore build() {
      return Stores.inMemoryKeyValueStore(name()).get();
    }
  }

  private void expireFirstRow(String store) {
    var partition = new TopicPartition(app.id() + "-" + store + "-changelog", 0);
    Broker.join(broker.admin().deleteRecords(Map.of(partition, beforeOffset(1))).all());
  }

  private void publishManifest() {
    app.create();
    app.stop();
  }

  private void useCustomStore(UnaryOperator<String> storeKey) {
    var store = Stores.inMemoryKeyValueStore("custom");
    app.topology(
        builder ->
            builder
                .addStateStore(Stores.keyValueStoreBuilder(store, Serdes.String(), Serdes.String()))
                .<String, String>stream(input)
                .process(
                    () ->
                        new ContextualProcessor<String, String, Void, Void>() {
                          @Override
                          public void process(Record<String, String> record) {
                            KeyValueStore<String, String> rows = context().getStateStore("custom");
                            rows.put(storeKey.apply(record.key()), record.value());
                          }
                        },
                    "custom"));
  }
}
