package io.keystay.kafka.growth;

import static io.keystay.kafka.growth.LiveTopic.KEYS;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.keystay.kafka.Base;
import io.keystay.kafka.gate.GatedConsumer;
import io.keystay.testkit.Await;
import io.keystay.testkit.Ledger.Entry;
import io.keystay.testkit.Member;
import io.keystay.testkit.Traffic;
import io.keystay.testkit.Worker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * An adopted topic grows under a group of three and two live producers, one of them transactional,
 * which learn of the new partition at different times.
 */
class LiveGrowthIT {
  private static final int FROM = 6;
  private static final int TO = 7;

  private record Delivery(Entry entry, int partition, int member) {}

  private final LiveTopic topic = new LiveTopic(Base.of(FROM), FROM);
  private final Map<String, Object> config = topic.broker.clientConfig();
  private final List<Member> members = new ArrayList<>();
  private final List<Worker> producers = new ArrayList<>();
  private final Queue<Delivery> deliveries = new ConcurrentLinkedQueue<>();

  @AfterEach
  void stop() {
    producers.forEach(Worker::close);
    members.parallelStream().forEach(Member::close);
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "consumer"})
  @Execution(CONCURRENT)
  void grow_laggingGroupOnDefaultsLosesAMember_skipsNothingAndKeepsOrder(String protocol) {
    config.put("group.protocol", protocol);
    startGroup(GatedConsumer::new);

    growWhileLaggingAndLosingAMember(topic.growth(TO));
    catchUp();

    Await.until("every record", () -> topic.ledger.missing().isEmpty());
    assertThat(topic.ledger.reorderedKeys()).isEmpty();
    assertThat(deliveries.stream().filter(d -> d.partition == FROM).map(d -> d.entry.producer()))
        .contains("plain", "transactional");
  }

  @Test
  @Execution(CONCURRENT)
  void grow_theSameWithoutTheGate_reorders() {
    config.put("group.protocol", "consumer");
    startGroup(KafkaConsumer::new);

    growWhileLaggingAndLosingAMember(topic.growth(TO).allowingUngated(Set.of(topic.group)));
    Await.until("a moved key", () -> deliveries.stream().anyMatch(d -> d.partition == FROM));
    catchUp();

    Await.until("a key out of order", () -> !topic.ledger.reorderedKeys().isEmpty());
    assertThat(topic.ledger.reorderedKeys()).isSubsetOf(topic.moved(FROM, TO));
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "consumer"})
  @Execution(CONCURRENT)
  void grow_steadyGroup_unmovedKeysNeitherPauseNorChangeConsumer(String protocol) {
    config.put("group.protocol", protocol);
    config.put("auto.commit.interval.ms", 200);
    if (protocol.equals("classic")) {
      config.put("heartbeat.interval.ms", 200);
    }
    startGroup(GatedConsumer::new);
    startProducers();
    List<String> moved = topic.moved(FROM, TO);

    Runnable unmovedKeysFlowWhileHeld =
        () -> {
          Await.until("an owner", () -> members.stream().anyMatch(member -> member.owns(FROM)));
          long round = newestRound();
          Await.until(
              "newer records of every unmoved key",
              () -> keysNewerThan(round + 1).size() == KEYS.size() - moved.size());
          assertThat(deliveries).noneMatch(delivery -> delivery.partition == FROM);
        };
    GrowthPlan plan = topic.plan(topic.growth(TO));
    plan.execute(afterProducersKnow(plan, unmovedKeysFlowWhileHeld));
    producers.forEach(Worker::close);
    Await.until("every record", () -> topic.ledger.missing().isEmpty());

    assertThat(topic.ledger.reorderedKeys()).isEmpty();
    Map<String, Set<Integer>> consumers =
        deliveries.stream()
            .filter(delivery -> !moved.contains(delivery.entry.key()))
            .collect(groupingBy(d -> d.entry.key(), mapping(Delivery::member, toSet())));
    assertThat(consumers.values())
        .hasSize(KEYS.size() - moved.size())
        .allMatch(owners -> owners.size() == 1);
  }

  private void growWhileLaggingAndLosingAMember(TopicGrowth growth) {
    members.forEach(member -> member.stall(partition -> partition < FROM));
    startProducers();
    GrowthPlan plan = topic.plan(growth);
    plan.execute(
        afterProducersKnow(
            plan,
            () -> {
              Await.until("an owner", () -> members.stream().anyMatch(m -> m.owns(FROM)));
              members.stream().filter(member -> member.owns(FROM)).forEach(Member::close);
            }));
  }

  /** Stands in for the wait: on a busy machine no length of time is sure to be enough. */
  private GrowthListener afterProducersKnow(GrowthPlan plan, Runnable action) {
    return LiveTopic.before(
        LiveTopic.cutStep(plan),
        () -> {
          Await.until("both producers in the new partition", () -> writersOfNewPartition() == 2);
          action.run();
        });
  }

  private long writersOfNewPartition() {
    return topic.broker.readAll(topic.name).stream()
        .filter(record -> record.partition() == FROM)
        .map(record -> Entry.parse(record.value()).producer())
        .distinct()
        .count();
  }

  private void catchUp() {
    producers.forEach(Worker::close);
    members.forEach(member -> member.stall(partition -> false));
  }

  private long newestRound() {
    return plainDeliveries().mapToLong(Entry::sequence).max().orElse(0);
  }

  private Set<String> keysNewerThan(long round) {
    return plainDeliveries().filter(e -> e.sequence() > round).map(Entry::key).collect(toSet());
  }

  private Stream<Entry> plainDeliveries() {
    return deliveries.stream().map(Delivery::entry).filter(e -> e.producer().equals("plain"));
  }

  private void startGroup(Function<Map<String, Object>, Consumer<byte[], byte[]>> consumers) {
    config.put("group.id", topic.group);
    config.put("key.deserializer", ByteArrayDeserializer.class);
    config.put("value.deserializer", ByteArrayDeserializer.class);
    for (int i = 0; i < 3; i++) {
      int member = i;
      members.add(
          Member.start(
              consumers.apply(config),
              topic.name,
              record -> {
                Entry entry = Entry.parse(record.value());
                deliveries.add(new Delivery(entry, record.partition(), member));
                topic.ledger.delivered(entry);
              }));
    }
    Member.awaitBalance(members, FROM);
  }

  private void startProducers() {
    Set<String> started = ConcurrentHashMap.newKeySet();
    Map.of(
            "plain", Map.of("metadata.max.age.ms", 100),
            "transactional", Map.of("metadata.max.age.ms", 1_500, "transactional.id", topic.name))
        .forEach(
            (name, settings) ->
                producers.add(
                    new Traffic(
                            name,
                            topic.producerConfig(settings),
                            topic.name,
                            KEYS,
                            Duration.ofMillis(100))
                        .start(
                            entry -> {
                              topic.ledger.acknowledged(entry);
                              started.add(name);
                            })));
    Await.until("both producers", () -> started.size() == 2);
  }
}
