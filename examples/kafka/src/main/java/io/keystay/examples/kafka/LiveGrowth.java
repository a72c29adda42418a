package io.keystay.examples.kafka;

import io.keystay.kafka.Base;
import io.keystay.kafka.growth.GrowthListener;
import io.keystay.kafka.growth.TopicAdoption;
import io.keystay.kafka.growth.TopicGrowth;
import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import io.keystay.testkit.Ledger;
import io.keystay.testkit.Ledger.Entry;
import io.keystay.testkit.Member;
import io.keystay.testkit.Relay;
import io.keystay.testkit.Traffic;
import io.keystay.testkit.Worker;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** The tour's live topic: two producers that take turns on every key, and a consumer that lags. */
final class LiveGrowth {
  static final List<String> KEYS = Traffic.keys(260);

  /** The consumer reads its even and its odd partitions in turn, for this long each. */
  private static final long LAG_MILLIS = 800;

  private LiveGrowth() {}

  static Ledger withKafkaAlone(Broker broker) {
    String topic = broker.createTopic(broker.uniqueName("tour"), 12);
    return run(broker, topic, Map.of(), () -> broker.addPartitions(topic, 13));
  }

  static Ledger byCutover(Broker broker) {
    String topic = broker.createTopic(broker.uniqueName("tour"), 12);
    TopicAdoption.of(topic).withBase(Base.of(12)).execute(broker.clientConfig());
    TopicGrowth growth = TopicGrowth.of(topic, 13).waitingFor(Duration.ofSeconds(3));
    return run(
        broker,
        topic,
        Relay.COORDINATED,
        () -> growth.plan(broker.clientConfig()).execute(GrowthListener.NONE));
  }

  private static Ledger run(
      Broker broker, String topic, Map<String, String> settings, Runnable grow) {
    var ledger = new Ledger();
    Map<String, Object> producer = broker.clientConfig();
    producer.putAll(settings);
    producer.put("metadata.max.age.ms", 1_000);
    var relay =
        new Relay(List.of(producer, producer), List.of(topic), KEYS, Duration.ofMillis(100));
    var consumer =
        broker.consumer(
            Map.of(
                "group.id",
                topic,
                "auto.offset.reset",
                "earliest",
                "auto.commit.interval.ms",
                300,
                "metadata.max.age.ms",
                500,
                "fetch.max.wait.ms",
                50));
    try (Member member =
        Member.start(consumer, topic, record -> ledger.delivered(Entry.parse(record.value())))) {
      Member.awaitBalance(List.of(member), 12);
      member.stall(partition -> (partition + System.currentTimeMillis() / LAG_MILLIS) % 2 == 0);
      try (Worker producers = relay.start(ledger::acknowledged)) {
        awaitRounds(ledger, 10);
        grow.run();
        awaitRounds(ledger, 20);
      }
      Await.until("every record", () -> ledger.missing().isEmpty());
    }
    return ledger;
  }

  private static void awaitRounds(Ledger ledger, long rounds) {
    long goal = ledger.acknowledgedCount() + rounds * KEYS.size();
    Await.until("traffic", () -> ledger.acknowledgedCount() >= goal);
  }
}
