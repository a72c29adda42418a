package io.keystay.kafka.growth;

import static io.keystay.kafka.growth.LiveTopic.killBefore;
import static io.keystay.kafka.streams.TestApplication.T0;
import static io.keystay.kafka.streams.TestApplication.forEachKey;
import static java.time.Duration.ZERO;
import static java.util.Comparator.comparingInt;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.keystay.kafka.Base;
import io.keystay.kafka.growth.internal.application.CommitMetadata;
import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.streams.TestApplication;
import io.keystay.testkit.Broker;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StoreQueryParameters;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.processor.internals.DefaultKafkaClientSupplier;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.QueryableStoreTypes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** A topic grows that has readers besides the one who asks. */
@Execution(CONCURRENT)
class SharedInputIT extends ApplicationFixture {
  private final Map<String, String> others = new ConcurrentHashMap<>();
  private TestApplication other;

  @BeforeEach
  void createOther() {
    other = new TestApplication(broker.clientConfig(), "other." + app.id(), directory);
    other.topology(builder -> concatenate(builder.stream(input), "texts", others));
  }

  @AfterEach
  void stopOther() {
    other.close();
  }

  @Test
  void execute_twoApplications_growOneAfterTheOther() {
    other.reading(input);
    process("a");
    other.run();
    process("b");
    assertRefused(despiteOther(), other.id(), "has records to consume");
    other.start();
    other.drain();
    assertRefused(despiteOther(), other.id(), "is running");
    other.stop();
    assertRefused(to(6), other.id(), "accept the risk");

    GrowthPlan plan = plan(despiteOther());
    plan.execute(GrowthListener.NONE);
    execute(ApplicationGrowth.of(other.id(), 6));

    var start = app.kafka().groups().committed(other.id()).get(new TopicPartition(input, 5));
    assertThat(CommitMetadata.decode(start.metadata()).time()).as("stream time").isEqualTo(T0);
    process("c");
    other.run();
    assertThat(plan.notes()).anyMatch(note -> note.contains(other.id()));
    assertThat(texts).isEqualTo(forEachKey(i -> "abc")).isEqualTo(others);
  }

  @Test
  void execute_resendingForTwoApplications_copiesEachRecordOnce() {
    app.run();
    other.run();
    try (var stale = app.producer()) {
      stale.partitionsFor(input);
      broker.addPartitions(input, 6);
      TestApplication.send(stale, input, ZERO, forEachKey(i -> "a"));
    }
    execute(to(6).resendingMisplaced());
    int records = broker.readAll(input).size();
    // An instance that had only the new partitions kept running, and has processed the copies.
    Map<TopicPartition, OffsetAndMetadata> commits = new HashMap<>();
    app.kafka()
        .topics()
        .endOffsets(Topics.partitions(input, 6).subList(4, 6))
        .forEach((partition, end) -> commits.put(partition, new OffsetAndMetadata(end)));
    Broker.join(broker.admin().alterConsumerGroupOffsets(other.id(), commits).all());

    execute(ApplicationGrowth.of(other.id(), 6).resendingMisplaced());

    assertThat(broker.readAll(input)).hasSize(records).hasSizeGreaterThan(TestApplication.KEYS);
  }

  @Test
  void plan_otherApplicationCannotGrow_isRefusedForTheInputAndTheApplication() {
    var unlogged = Materialized.<Object, Long, KeyValueStore<Bytes, byte[]>>as("unlogged");
    other.topology(
        builder -> builder.stream(input).groupByKey().count(unlogged.withLoggingDisabled()));
    publishOther();
    app.create();

    assertRefused(despiteOther(), other.id(), "could not grow with it", "has no changelog");
    assertThatThrownBy(() -> planTopic(input, false)).hasMessageContaining("Grow the application");
  }

  @Test
  void plan_otherApplicationRestoresFromTheInput_mustGrowFirstAndNotByHand() {
    other
        .set("topology.optimization", "all")
        .topology(
            builder -> {
              KTable<String, String> table = builder.table(input, Materialized.as("rows"));
              concatenate(table.toStream().repartition(), "texts", others);
            });
    app.send(input, "a");
    publishOther();
    app.run();
    assertRefused(despiteOther(), other.id(), "Grow that application first");

    other.reading(input);
    other.run();
    broker.addPartitions(input, 6);

    assertThatThrownBy(() -> plan(ApplicationGrowth.of(other.id(), 6).movingValues()))
        .hasMessageContaining("has grown without its values");
  }

  @Test
  void execute_bothRestoreFromTheInput_secondDropsItsMovedRowsAndRepeatsNoUpdate() {
    String names = other.reading(app.input("names", 4, Map.of("cleanup.policy", "compact")));
    app.set("topology.optimization", "all")
        .topology(builder -> builder.table(names, Materialized.as("rows")));
    other
        .set("topology.optimization", "all")
        .topology(
            builder -> {
              KTable<String, String> table = builder.table(names, Materialized.as("rows"));
              table.toStream().foreach((key, name) -> others.merge(key, name, String::concat));
            });
    app.send(names, "a");
    app.run();
    other.run();

    execute(despiteOther().movingValues());
    execute(ApplicationGrowth.of(other.id(), 6));

    KafkaStreams streams = other.start();
    other.drain();
    var rows = StoreQueryParameters.fromNameAndType("rows", QueryableStoreTypes.keyValueStore());
    try (var all = streams.store(rows).all()) {
      assertThat(all).toIterable().hasSize(TestApplication.KEYS);
    }
    assertThat(others).isEqualTo(forEachKey(i -> "a"));
    assertThat(plan(ApplicationGrowth.of(other.id(), 6)).steps()).isEmpty();
  }

  @Test
  void plan_topicBeforeARepartition_growsAloneOnlyIfThatHasItsOwnCount() {
    other.topology(builder -> builder.stream(input).repartition());
    publishOther();
    assertThatThrownBy(() -> planTopic(input, false)).hasMessageContaining("Grow the application");

    other.topology(
        builder -> builder.stream(input).repartition(Repartitioned.numberOfPartitions(4)));
    other.create();

    assertThat(planTopic(input, false).steps()).isNotEmpty();
  }

  @Test
  void execute_inputOfAnotherPlacement_stillStartsStoppedGroupsAtTheBeginning() {
    app.topology(builder -> builder.stream(input).foreach((key, value) -> {}));
    app.stock(true).send(input, "a");
    app.stock(false).run();
    commitAsOther();

    execute(despiteOther());

    assertThat(app.kafka().groups().committed(other.id()))
        .containsKey(new TopicPartition(input, 5));
  }

  @Test
  void execute_topicOfAGlobalTable_keepsEveryRow() {
    String names =
        broker.createTopic(broker.uniqueName("names"), 2, Map.of("cleanup.policy", "compact"));
    app.set("default.client.supplier", HighestPartitionFirst.class)
        .topology(
            builder ->
                builder.<String, String>stream(input)
                    .leftJoin(
                        builder.<String, String>globalTable(names),
                        (k, v) -> k,
                        (v, name) -> "" + name)
                    .foreach(texts::put));
    app.send(names, ZERO, forEachKey(i -> "name" + i));
    app.start();
    assertThatThrownBy(() -> planTopic(names, true))
        .hasMessageContainingAll(app.id(), "global store");
    app.stop();
    GrowthPlan plan = planTopic(names, true);
    killBefore(step(plan, "Move"), plan);
    assertThatThrownBy(app::create).hasMessageContaining("whose growth has not ended");

    planTopic(names, true).execute(GrowthListener.NONE);

    process("click");
    assertThat(texts).isEqualTo(forEachKey(i -> "name" + i));
  }

  private ApplicationGrowth despiteOther() {
    return to(6).allowingUngated(Set.of(other.id()));
  }

  private GrowthPlan planTopic(String topic, boolean compacted) {
    TopicGrowth growth = TopicGrowth.of(topic, Base.NEW, 6).allowingUngated(Set.of(other.id()));
    return (compacted ? growth.movingValues() : growth).plan(broker.clientConfig());
  }

  private void publishOther() {
    other.create();
    other.stop();
    commitAsOther();
  }

  private void commitAsOther() {
    var commit = Map.of(new TopicPartition(input, 0), new OffsetAndMetadata(0));
    Blocking.retrying(
        () -> Broker.join(broker.admin().alterConsumerGroupOffsets(other.id(), commit).all()));
  }

  /** Lists a global store's partitions in the worst order that Kafka may choose. */
  public static final class HighestPartitionFirst extends DefaultKafkaClientSupplier {
    @Override
    public Consumer<byte[], byte[]> getGlobalConsumer(Map<String, Object> config) {
      return new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer()) {
        @Override
        public List<PartitionInfo> partitionsFor(String topic) {
          return super.partitionsFor(topic).stream()
              .sorted(comparingInt(info -> -info.partition()))
              .toList();
        }
      };
    }
  }
}
