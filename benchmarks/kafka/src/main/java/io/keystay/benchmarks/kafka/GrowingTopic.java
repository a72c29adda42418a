package io.keystay.benchmarks.kafka;

import io.keystay.kafka.Base;
import io.keystay.kafka.KeystayConfig;
import io.keystay.kafka.gate.GatedConsumer;
import io.keystay.kafka.growth.GrowthListener;
import io.keystay.kafka.growth.TopicGrowth;
import io.keystay.testkit.Broker;
import io.keystay.testkit.Member;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * A topic that goes from 12 to 13 partitions under a consumer group, either with Keystay's
 * partitioner, gate and growth, or with Kafka's own partitioner, consumer and admin call.
 */
final class GrowingTopic implements AutoCloseable {
  static final int FROM = 12;
  static final int TO = 13;

  final String name;
  private final Broker broker;
  private final boolean keystay;
  private final List<Member> members = new ArrayList<>();

  GrowingTopic(Broker broker, boolean keystay) {
    this.broker = broker;
    this.keystay = keystay;
    this.name = broker.createTopic(broker.uniqueName("growing"), FROM);
  }

  Map<String, Object> producerConfig() {
    Map<String, Object> config = broker.clientConfig();
    if (keystay) {
      config.putAll(Partitioners.keystay());
      config.put(KeystayConfig.BASE_PARTITIONS_CONFIG, name + ":" + FROM);
    }
    return config;
  }

  /** Starts the group, with a handler for each member, and waits until it has settled. */
  void startGroup(int size, Map<String, ?> settings, IntFunction<Member.Handler> handlers) {
    Map<String, Object> config = broker.clientConfig();
    config.put("group.id", name);
    config.putAll(settings);
    var bytes = new ByteArrayDeserializer();
    for (int i = 0; i < size; i++) {
      var consumer =
          keystay
              ? new GatedConsumer<>(config, bytes, bytes)
              : new KafkaConsumer<>(config, bytes, bytes);
      members.add(Member.start(consumer, name, handlers.apply(i)));
    }
    Member.awaitBalance(members, FROM);
  }

  /** Adds the partition. Only Keystay waits for producers. */
  void grow(Duration wait) {
    if (keystay) {
      TopicGrowth.of(name, Base.of(FROM), TO)
          .allowingUncoordinated()
          .waitingFor(wait)
          .plan(broker.clientConfig())
          .execute(GrowthListener.NONE);
    } else {
      broker.addPartitions(name, TO);
    }
    if (!members.isEmpty()) {
      Member.awaitBalance(members, TO);
    }
  }

  @Override
  public void close() {
    members.parallelStream().forEach(Member::close);
  }
}
