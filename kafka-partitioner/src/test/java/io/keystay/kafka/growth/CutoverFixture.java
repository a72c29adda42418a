package io.keystay.kafka.growth;

import static io.keystay.kafka.growth.LiveTopic.KEYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.keystay.kafka.Base;
import io.keystay.kafka.growth.plan.GrowthStep;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.ControlWriter;
import io.keystay.kafka.internal.control.TopicHistory;
import io.keystay.kafka.internal.control.TopicRecord;
import io.keystay.testkit.Await;
import io.keystay.testkit.Ledger.Entry;
import io.keystay.testkit.Member;
import io.keystay.testkit.Relay;
import io.keystay.testkit.Worker;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.AfterEach;

/** An adopted topic of four partitions, with short ways to write, read and grow it by cutover. */
abstract class CutoverFixture {
  static final int FROM = 4;
  static final int TO = 6;

  /** Covers the producers' metadata, which is a second old at most. */
  static final Duration WAIT = Duration.ofSeconds(3);

  final LiveTopic topic = new LiveTopic(Base.of(FROM), FROM);
  final Connection kafka = Connection.open(topic.broker.clientConfig());
  final Queue<String> results = new ConcurrentLinkedQueue<>();
  final Set<Integer> partitionsRead = ConcurrentHashMap.newKeySet();
  private final Deque<AutoCloseable> running = new ArrayDeque<>();

  CutoverFixture() {
    adopt(topic.name);
  }

  @AfterEach
  void stop() throws Exception {
    try (kafka) {
      for (AutoCloseable part : running) {
        part.close();
      }
    }
  }

  final void adopt(String name) {
    String id = TopicHistory.idOf(kafka.topics().describe(name).orElseThrow());
    ControlWriter.put(
        kafka, new TopicRecord(name, id, String.valueOf(FROM), FROM).toControlRecord());
  }

  <T extends AutoCloseable> T closing(T part) {
    running.push(part);
    return part;
  }

  /** Returns the settings of a producer that shares its watch with no other, as if far away. */
  Map<String, Object> coordinated(Map<String, ?> more) {
    Map<String, Object> config = topic.broker.clientConfig();
    config.putAll(Relay.COORDINATED);
    config.put("metadata.max.age.ms", 1_000);
    config.put("process", topic.broker.uniqueName("process"));
    config.putAll(more);
    return config;
  }

  Producer<byte[], byte[]> producer(Map<String, ?> more) {
    return closing(topic.broker.producer(coordinated(more)));
  }

  Worker relay(List<Map<String, Object>> producers, String... topics) {
    long before = topic.ledger.acknowledgedCount();
    var relay =
        new Relay(
            producers,
            topics.length == 0 ? List.of(topic.name) : List.of(topics),
            KEYS,
            Duration.ofMillis(100));
    Worker worker = closing(relay.start(topic.ledger::acknowledged));
    awaitRounds(worker, before);
    return worker;
  }

  Worker relay() {
    return relay(List.of(coordinated(Map.of()), coordinated(Map.of("acks", "1"))));
  }

  /** Waits until whole rounds have been written since this call. */
  void awaitRounds(Worker relay) {
    awaitRounds(relay, topic.ledger.acknowledgedCount());
  }

  private void awaitRounds(Worker relay, long since) {
    Await.until(
        "more rounds",
        () -> {
          relay.check();
          return topic.ledger.acknowledgedCount() >= since + 4L * KEYS.size();
        });
  }

  Map<String, Object> consumerConfig(Map<String, ?> more) {
    Map<String, Object> config = topic.broker.clientConfig();
    config.put("group.id", topic.group);
    config.put("key.deserializer", ByteArrayDeserializer.class);
    config.put("value.deserializer", ByteArrayDeserializer.class);
    config.put("metadata.max.age.ms", 500);
    config.put("auto.commit.interval.ms", 300);
    config.put("fetch.max.wait.ms", 50); // A longer fetch could outlast each moment without lag.
    config.putAll(more);
    return config;
  }

  Member member(Consumer<byte[], byte[]> consumer) {
    return closing(
        Member.start(
            consumer,
            topic.name,
            record -> {
              topic.ledger.delivered(Entry.parse(record.value()));
              partitionsRead.add(record.partition());
            }));
  }

  /** Starts a group of one on Kafka's own consumer, which resets to the latest offset. */
  Member plainMember(Map<String, ?> more) {
    Member member = member(new KafkaConsumer<>(consumerConfig(more)));
    Member.awaitBalance(List.of(member), FROM);
    return member;
  }

  /** Leaves the old partitions unread most of the time, so that the new ones would overtake. */
  void lag(Member member) {
    member.stall(partition -> partition < FROM && System.currentTimeMillis() % 1_500 < 1_200);
  }

  TopicGrowth growth() {
    return TopicGrowth.of(topic.name, TO).waitingFor(WAIT);
  }

  void grow(TopicGrowth growth) {
    grow(growth, GrowthStep.Kind.SWITCH, () -> {});
  }

  /** Grows, and acts just before the first step of a kind. */
  void grow(TopicGrowth growth, GrowthStep.Kind kind, Runnable action) {
    GrowthPlan plan = topic.plan(growth);
    int step = plan.typedSteps().stream().map(GrowthStep::kind).toList().indexOf(kind);
    assertThat(step).as("a step of kind " + kind).isNotNegative();
    plan.execute(
        new GrowthListener() {
          @Override
          public void onStep(int index, String description) {
            if (index == step) {
              action.run();
            }
          }

          @Override
          public void onResult(String result) {
            results.add(result);
          }
        });
  }

  static GrowthRefusedException refusal(Runnable call) {
    var refusal = catchThrowableOfType(GrowthRefusedException.class, call::run);
    assertThat(refusal).isNotNull();
    return refusal;
  }

  int activeCount() {
    return ControlTopic.history(kafka, topic.name)
        .activeCount(kafka.topics().partitionCount(topic.name));
  }

  long recordsInNewPartitions() {
    return topic.broker.readAll(topic.name).stream()
        .filter(record -> record.partition() >= FROM)
        .count();
  }

  /** Stops the relay once it has used the new partitions, and checks what the group got. */
  void assertWholeAndInOrder(Worker relay) {
    awaitRounds(relay);
    relay.close();
    Await.until("every record", () -> topic.ledger.missing().isEmpty());
    assertThat(topic.ledger.reorderedKeys()).isEmpty();
    assertThat(partitionsRead).hasSize(TO);
  }
}
