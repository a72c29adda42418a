package io.keystay.kafka.soak;

import io.keystay.kafka.Base;
import io.keystay.kafka.KeystayConfig;
import io.keystay.kafka.KeystayPartitioner;
import io.keystay.kafka.gate.GatedConsumer;
import io.keystay.kafka.growth.GrowthListener;
import io.keystay.kafka.growth.TopicGrowth;
import io.keystay.testkit.JavaProcess;
import io.keystay.testkit.Ledger.Entry;
import io.keystay.testkit.Traffic;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * One topic with its producers, its group and its growths, each of which runs in a process of its
 * own, so that it can be killed.
 *
 * @param keystay whether they use Keystay, or Kafka's own partitioner and consumer
 */
record Site(String servers, String topic, boolean keystay, String protocol, Path directory) {
  static final int BASE = 4;
  static final List<String> KEYS = Traffic.keys(200);

  private static final int METADATA_AGE_MS = 2_000;
  private static final int DELIVERY_TIMEOUT_MS = 18_000;

  enum Role {
    PRODUCER,
    TRANSACTIONAL_PRODUCER,
    CONSUMER,
    GROWTH
  }

  /** Starts a process. The number tells it from all others, and is a growth's partition count. */
  JavaProcess start(Role role, int number) {
    return JavaProcess.start(
        directory.resolve(role + "-" + number + ".log"),
        Site.class,
        servers,
        topic,
        String.valueOf(keystay),
        protocol,
        directory.toString(),
        role.name(),
        String.valueOf(number));
  }

  public static void main(String[] args) {
    var site = new Site(args[0], args[1], Boolean.parseBoolean(args[2]), args[3], Path.of(args[4]));
    int number = Integer.parseInt(args[6]);
    switch (Role.valueOf(args[5])) {
      case PRODUCER -> site.produce(number, Map.of());
      case TRANSACTIONAL_PRODUCER -> site.produce(number, Map.of("transactional.id", site.topic));
      case CONSUMER -> site.consume();
      case GROWTH -> site.grow(number);
    }
  }

  private void produce(int number, Map<String, ?> settings) {
    Map<String, Object> config = new HashMap<>(settings);
    config.put("bootstrap.servers", servers);
    config.put("metadata.max.age.ms", METADATA_AGE_MS);
    config.put("delivery.timeout.ms", DELIVERY_TIMEOUT_MS);
    config.put("request.timeout.ms", DELIVERY_TIMEOUT_MS / 2);
    if (keystay) {
      config.put("partitioner.class", KeystayPartitioner.class);
      config.put(KeystayConfig.BASE_PARTITIONS_CONFIG, BASE);
    }
    new Traffic("producer-" + number, config, topic, KEYS, Duration.ofMillis(250))
        .run(() -> true, new Journal(directory)::acknowledged);
  }

  private void consume() {
    Map<String, Object> config = new HashMap<>();
    config.put("bootstrap.servers", servers);
    config.put("group.id", topic);
    config.put("group.protocol", protocol);
    config.put("isolation.level", "read_committed");
    if (protocol.equals("classic")) {
      config.put("session.timeout.ms", 6_000);
      config.put("heartbeat.interval.ms", 1_000);
    }
    if (!keystay) {
      // Without these it would lose records too, and be slow to show that it breaks their order.
      config.put("auto.offset.reset", "earliest");
      config.put("metadata.max.age.ms", METADATA_AGE_MS);
    }
    var bytes = new ByteArrayDeserializer();
    var journal = new Journal(directory);
    try (var consumer =
        keystay
            ? new GatedConsumer<>(config, bytes, bytes)
            : new KafkaConsumer<>(config, bytes, bytes)) {
      consumer.subscribe(List.of(topic));
      while (true) {
        consumer
            .poll(Duration.ofSeconds(1))
            .forEach(r -> journal.delivered(Entry.parse(r.value())));
      }
    }
  }

  private void grow(int partitions) {
    TopicGrowth.of(topic, Base.of(BASE), partitions)
        .allowingUncoordinated()
        .waitingFor(Duration.ofMillis(METADATA_AGE_MS + DELIVERY_TIMEOUT_MS))
        .plan(Map.of("bootstrap.servers", servers))
        .execute(GrowthListener.NONE);
  }
}
