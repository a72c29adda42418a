package io.keystay.kafka.soak;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keystay.kafka.gate.GatedConsumer;
import io.keystay.kafka.growth.GrowthListener;
import io.keystay.kafka.growth.GrowthPlan;
import io.keystay.kafka.growth.TopicGrowth;
import io.keystay.kafka.internal.client.Blocking;
import io.keystay.testkit.Await;
import io.keystay.testkit.JavaProcess;
import io.keystay.testkit.Ledger.Entry;
import io.keystay.testkit.Relay;
import io.keystay.testkit.Traffic;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * The processes around one topic that grows by cutover: producers that all write every key, a group
 * on Kafka's consumer, a gated group, and the command.
 *
 * @param coordinated whether producers have the interceptor; if not, the growth is the timed one
 */
record CutoverSite(
    String servers, String topic, boolean coordinated, String protocol, Path directory) {
  static final int BASE = 4;
  static final List<String> KEYS = Traffic.keys(60);
  static final Duration DELIVERY_TIMEOUT = Duration.ofSeconds(7);

  private static final Duration METADATA_AGE = Duration.ofSeconds(3);
  private static final Duration MAX_PAUSE = Duration.ofSeconds(10);

  enum Role {
    PRODUCER,
    TRANSACTIONAL_PRODUCER,
    PLAIN_CONSUMER,
    GATED_CONSUMER,
    COMMAND
  }

  /** Where the command stands still until it is told to go on, so that a fault can strike there. */
  enum Checkpoint {
    RECORDED,
    PARTITIONS_ADDED,
    PAUSED,
    DRAINED,
    SWITCHED
  }

  /** Starts a process. The number tells it from all others. */
  JavaProcess start(Role role, int number, int partitions) {
    return JavaProcess.start(
        directory.resolve(role + "-" + number + ".log"),
        CutoverSite.class,
        Stream.of(servers, topic, coordinated, protocol, directory, role, number, partitions)
            .map(String::valueOf)
            .toArray(String[]::new));
  }

  String group(Role role) {
    return topic + "-" + role;
  }

  /** Returns the file that exists once a growth has reached a checkpoint. */
  Path reached(int partitions, Checkpoint checkpoint) {
    return directory.resolve("reached-" + partitions + "-" + checkpoint);
  }

  /** Returns the file that lets a growth past a checkpoint. */
  Path passed(int partitions, Checkpoint checkpoint) {
    return directory.resolve("passed-" + partitions + "-" + checkpoint);
  }

  public static void main(String[] args) {
    var site =
        new CutoverSite(args[0], args[1], Boolean.parseBoolean(args[2]), args[3], Path.of(args[4]));
    Role role = Role.valueOf(args[5]);
    switch (role) {
      case PRODUCER, TRANSACTIONAL_PRODUCER -> site.produce(role, Integer.parseInt(args[6]));
      case PLAIN_CONSUMER, GATED_CONSUMER -> site.consume(role);
      case COMMAND -> site.grow(Integer.parseInt(args[7]));
    }
  }

  private void produce(Role role, int number) {
    Map<String, Object> config = new HashMap<>(Relay.COORDINATED);
    config.put("bootstrap.servers", servers);
    config.put("metadata.max.age.ms", METADATA_AGE.toMillis() / (1 + number % 3));
    config.put("delivery.timeout.ms", (int) DELIVERY_TIMEOUT.toMillis());
    config.put("request.timeout.ms", 3_000);
    config.put("max.block.ms", 30_000);
    if (!coordinated) {
      config.remove("interceptor.classes");
      config.put("keystay.base.partitions", BASE);
    }
    boolean transactional = role == Role.TRANSACTIONAL_PRODUCER;
    if (transactional) {
      config.put("transactional.id", topic);
      config.put("transaction.timeout.ms", (int) DELIVERY_TIMEOUT.toMillis());
    }
    var journal = new Journal(directory);
    var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
    if (transactional) {
      producer.initTransactions();
    }
    for (long round = 1; ; round++) {
      Queue<Entry> written = new ConcurrentLinkedQueue<>();
      if (transactional) {
        producer.beginTransaction();
      }
      for (String key : KEYS) {
        var entry = new Entry(key, "producer-" + number, round);
        journal.append("began", entry);
        var unused =
            producer.send(
                new ProducerRecord<>(topic, key, entry.toString()),
                (metadata, failure) -> {
                  if (failure == null && transactional) {
                    written.add(entry);
                  } else if (failure == null) {
                    journal.acknowledged(entry);
                  }
                });
      }
      if (transactional) {
        producer.commitTransaction();
        written.forEach(journal::acknowledged);
      }
      Blocking.sleep(Duration.ofMillis(150));
    }
  }

  private void consume(Role role) {
    Map<String, Object> config = new HashMap<>();
    config.put("bootstrap.servers", servers);
    config.put("group.id", group(role));
    config.put("group.protocol", protocol);
    config.put("isolation.level", "read_committed");
    config.put("auto.commit.interval.ms", 1_000);
    config.put("metadata.max.age.ms", METADATA_AGE.toMillis());
    config.put("request.timeout.ms", 8_000);
    if (protocol.equals("classic")) {
      config.put("session.timeout.ms", 6_000);
      config.put("heartbeat.interval.ms", 1_000);
    }
    var bytes = new ByteArrayDeserializer();
    var journal = new Journal(directory);
    Consumer<byte[], byte[]> consumer =
        role == Role.GATED_CONSUMER
            ? new GatedConsumer<>(config, bytes, bytes)
            : new KafkaConsumer<>(config, bytes, bytes);
    consumer.subscribe(List.of(topic));
    while (true) {
      // It lags in its lower partitions, so that nothing but the growth keeps a moved key in order.
      consumer.resume(consumer.paused());
      if (System.currentTimeMillis() % 2_000 < 1_200) {
        consumer.pause(consumer.assignment().stream().filter(p -> p.partition() < BASE).toList());
      }
      consumer
          .poll(Duration.ofMillis(100))
          .forEach(
              record ->
                  journal.append(role.name(), Entry.parse(new String(record.value(), UTF_8))));
    }
  }

  private void grow(int partitions) {
    TopicGrowth growth =
        TopicGrowth.of(topic, partitions).waitingFor(METADATA_AGE.plus(DELIVERY_TIMEOUT));
    growth =
        coordinated
            ? growth.pausingAtMost(MAX_PAUSE)
            : growth.allowingUncoordinated().allowingUngated(Set.of(group(Role.PLAIN_CONSUMER)));
    GrowthPlan plan = growth.plan(Map.of("bootstrap.servers", servers));
    System.out.println(plan);
    plan.execute(
        new GrowthListener() {
          @Override
          public void onStep(int index, String description) {
            switch (plan.typedSteps().get(index).kind()) {
              case ADD_PARTITIONS -> standAt(partitions, Checkpoint.RECORDED);
              case COMMIT_OFFSETS -> standAt(partitions, Checkpoint.PARTITIONS_ADDED);
              default -> {}
            }
          }

          @Override
          public void onProgress(long done, long total, String unit) {
            if (unit.equals("producers")) {
              standAt(partitions, done < total ? Checkpoint.PAUSED : Checkpoint.DRAINED);
            }
          }

          @Override
          public void onResult(String result) {
            System.out.println(result);
            if (result.startsWith("Switched")) {
              standAt(partitions, Checkpoint.SWITCHED);
            }
          }
        });
  }

  private void standAt(int partitions, Checkpoint checkpoint) {
    try {
      Files.writeString(reached(partitions, checkpoint), "");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Await.until("leave to pass " + checkpoint, () -> Files.exists(passed(partitions, checkpoint)));
  }
}
