package io.keystay.kafka.growth;

import static io.keystay.kafka.streams.TestApplication.forEachKey;
import static io.keystay.kafka.streams.TestApplication.key;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import io.keystay.kafka.growth.internal.move.StateMover;
import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.streams.TestApplication;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.kstream.Materialized;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An application reads a topic from before it grew, with no store directly behind that topic. */
@Execution(CONCURRENT)
class ReplayIT extends ApplicationFixture {
  private static final Map<String, String> COMPACTED = Map.of("cleanup.policy", "compact");

  private final AtomicInteger deletes = new AtomicInteger();

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void create_tableWhoseValuesHaveMoved_keepsEveryRow(boolean repartitioned) {
    String users = app.input("users", 4, COMPACTED);
    app.send(users, ZERO, forEachKey(i -> "user" + i));
    grow(closed(users, 6).movingValues());

    app.topology(
        builder ->
            (repartitioned
                    ? builder.<String, String>stream(users).repartition().toTable()
                    : builder.<String, String>table(users).mapValues(name -> name))
                .toStream()
                .foreach(this::upsert));
    app.run();

    assertThat(texts).isEqualTo(forEachKey(i -> "user" + i));
    assertThat(deletes).as("no producer deleted a key").hasValue(0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "streams"})
  void create_grownInputBehindARepartition_isReplayedInOrder(String protocol) {
    String old = "abcdefghij";
    old.chars().forEach(letter -> app.send(input, Character.toString(letter)));
    grow(closed(input, 6));
    app.send(input, "z");

    app.set("group.protocol", protocol)
        .set("consumer.max.partition.fetch.bytes", 1_000)
        .topology(
            builder ->
                concatenate(builder.<String, String>stream(input).repartition(), "texts", texts));
    List.of(app.create(), app.create()).forEach(KafkaStreams::start);
    app.until(
        "the last records",
        () ->
            texts.values().stream().filter(t -> t.length() == 11).count() == TestApplication.KEYS);

    assertThat(texts).isEqualTo(forEachKey(i -> old + "z"));
  }

  /** Streams commits only where it has processed something, and here it has nothing to process. */
  @ParameterizedTest
  @ValueSource(strings = {"classic", "streams"})
  void create_onlyTombstonesOfAMoveBeforeTheCut_readsTheNewPartitions(String protocol) {
    String users = app.input("users", 4, COMPACTED);
    app.set("group.protocol", protocol)
        .topology(builder -> builder.<String, String>stream(users).foreach(this::upsert));
    app.send(users, "old");
    app.run();
    grow(closed(users, 6).movingValues().allowingUngated(List.of(app.id())));
    Placement placement = Placement.of(Base.NEW, 6);
    Map<String, String> updates =
        forEachKey(i -> placement.partitionOf(key(i).getBytes(UTF_8)) >= 4 ? "new" : null);
    app.send(users, ZERO, updates);

    List.of(app.create(), app.create()).forEach(KafkaStreams::start);

    app.until("the updates", () -> texts.entrySet().containsAll(updates.entrySet()));
    assertThat(deletes).hasValue(0);
  }

  @Test
  void plan_strayRowRemovedAsTheRefusalSays_keepsItsKey() {
    String users = app.input("users", 4, COMPACTED);
    app.send(users, ZERO, forEachKey(i -> "user" + i));
    byte[] key = key(0).getBytes(UTF_8);
    int stray = (Placement.of(Base.NEW, 4).partitionOf(key) + 1) % 4;
    try (var producer = broker.producer(Map.of())) {
      Blocking.await(
          producer.send(new ProducerRecord<>(users, stray, System.currentTimeMillis(), key, key)));
      assertThatThrownBy(
              () -> StateMover.checkValues(app.kafka(), users, 4, Placement.of(Base.NEW, 6)))
          .hasMessageContaining("keystay.moved=" + users + ":4");
      List<Header> marker =
          List.of(new RecordHeader("keystay.moved", (users + ":4").getBytes(UTF_8)));
      Blocking.await(producer.send(new ProducerRecord<>(users, stray, key, null, marker)));
    }
    app.send(users, ZERO, Map.of(key(0), "user0"));

    assertThat(StateMover.checkValues(app.kafka(), users, 4, Placement.of(Base.NEW, 6)))
        .isPositive();
    app.topology(
        builder ->
            builder.<String, String>stream(users)
                .filter((k, value) -> value == null)
                .foreach(this::upsert));
    app.run();
    assertThat(deletes).hasValue(0);
  }

  /** The application stands as after a stop in the middle of its replay. */
  @Test
  void plan_applicationHasYetToReadTheCopiesOfMovedValues_skipsNone() {
    String users = app.input("users", 4, COMPACTED);
    app.send(users, "name");
    grow(closed(users, 6).movingValues());
    app.topology(
        builder ->
            builder
                .<String, String>table(users, Materialized.as("rows"))
                .toStream()
                .foreach(this::upsert));
    app.create();
    app.stop();
    app.kafka()
        .groups()
        .commit(app.id(), Map.of(new TopicPartition(users, 0), new OffsetAndMetadata(0)));
    assertThat(plan(to(6)).steps()).isEmpty();

    app.run();
    Map<TopicPartition, OffsetAndMetadata> unread = new HashMap<>();
    Topics.partitions(users, 6).subList(4, 6).forEach(p -> unread.put(p, new OffsetAndMetadata(0)));
    app.kafka()
        .topics()
        .endOffsets(Topics.partitions(users, 4))
        .forEach((p, end) -> unread.put(p, new OffsetAndMetadata(end)));
    app.kafka().groups().commit(app.id(), unread);

    assertThat(texts).isEqualTo(forEachKey(i -> "name"));
    assertRefused(to(7).movingValues(), "has yet to consume");
  }

  private void upsert(String key, String value) {
    texts.compute(key, (same, old) -> value);
    deletes.addAndGet(value == null ? 1 : 0);
  }

  private static TopicGrowth closed(String topic, int partitions) {
    return TopicGrowth.of(topic, Base.NEW, partitions).waitingFor(ZERO);
  }

  private void grow(TopicGrowth growth) {
    growth.plan(broker.clientConfig()).execute(GrowthListener.NONE);
  }
}
