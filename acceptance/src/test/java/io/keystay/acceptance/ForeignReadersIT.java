package io.keystay.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import io.keystay.kafka.growth.GrowthListener;
import io.keystay.kafka.growth.TopicAdoption;
import io.keystay.kafka.growth.TopicGrowth;
import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import io.keystay.testkit.ConnectWorker;
import io.keystay.testkit.JavaProcess;
import io.keystay.testkit.Ledger;
import io.keystay.testkit.Ledger.Entry;
import io.keystay.testkit.PrintingConnector;
import io.keystay.testkit.Relay;
import io.keystay.testkit.Traffic;
import io.keystay.testkit.Worker;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Readers that cannot have a gate, each in a process of its own with auto.offset.reset=latest. They
 * share one cutover, under two producers that take turns on every key.
 */
class ForeignReadersIT {
  private static final int FROM = 4;
  private static final int TO = 6;
  private static final List<String> KEYS = Traffic.keys(60);
  private static final String READERS = "src/test/readers/";
  private static final Pattern DELIVERY = Pattern.compile("\\bgot (\\d+) (.*)\\R");

  private static final boolean HAS_LIBRDKAFKA =
      Program.succeeds(Program.PYTHON, "-c", "import confluent_kafka");
  private static final boolean HAS_KAFKAJS =
      Program.succeeds("node", "-e", "require('./" + READERS + "node_modules/kafkajs')");

  private record Delivery(int partition, String value) {}

  private static final Broker broker = Broker.shared();
  private static final Map<String, JavaProcess> readers = new HashMap<>();
  private static final Queue<Entry> acknowledged = new ConcurrentLinkedQueue<>();

  /** Every reader had begun by this round, so it is owed all later ones. */
  private static long firstRoundOwed;

  @TempDir static Path folder;

  @BeforeAll
  static void growUnderTheReaders() throws IOException {
    String topic = broker.createTopic(broker.uniqueName("foreign"), FROM);
    TopicAdoption.of(topic).withBase(Base.of(FROM)).execute(broker.clientConfig());
    startReaders(topic);
    Map<String, Object> producer = broker.clientConfig();
    producer.putAll(Relay.COORDINATED);
    producer.put("metadata.max.age.ms", 500);
    producer.put("request.timeout.ms", 7_000);
    producer.put("delivery.timeout.ms", 7_500);
    var round = new AtomicLong();
    var relay =
        new Relay(List.of(producer, producer), List.of(topic), KEYS, Duration.ofMillis(100));

    try (Worker producers =
        relay.start(
            entry -> {
              acknowledged.add(entry);
              round.set(entry.sequence());
            })) {
      for (JavaProcess reader : readers.values()) {
        Await.until(
            "a reader in every partition",
            () -> deliveries(reader).stream().map(Delivery::partition).distinct().count() == FROM);
      }
      firstRoundOwed = round.get() + 2;
      TopicGrowth.of(topic, TO)
          .waitingFor(Duration.ofSeconds(8))
          .plan(broker.clientConfig())
          .execute(GrowthListener.NONE);
      long lastRound = round.get() + 20;
      Await.until(
          "more rounds",
          () -> {
            producers.check();
            return round.get() >= lastRound;
          });
    }
  }

  private static void startReaders(String topic) throws IOException {
    readers.put(
        "connect",
        ConnectWorker.start(
            broker,
            folder,
            List.of(
                "offset.flush.interval.ms=1000",
                "consumer.auto.offset.reset=latest",
                "consumer.metadata.max.age.ms=1000"),
            List.of(
                "name=printer",
                "connector.class=" + PrintingConnector.class.getName(),
                "topics=" + topic,
                "lagging=" + FROM)));
    if (HAS_LIBRDKAFKA) {
      readers.put(
          "librdkafka",
          JavaProcess.startProgram(
              folder.resolve("librdkafka.log"),
              List.of(
                  Program.PYTHON,
                  READERS + "reader.py",
                  broker.bootstrapServers(),
                  topic,
                  "" + FROM)));
    }
    if (HAS_KAFKAJS) {
      readers.put("kafkajs", startKafkaJs(topic, "latest", FROM));
    }
  }

  @AfterAll
  static void stopReaders() {
    readers.values().forEach(JavaProcess::close);
  }

  @Test
  void cutover_connectSink_getsEveryRecordInOrder() {
    assertWholeAndInOrder(readers.get("connect"));
  }

  @Test
  void cutover_librdkafka_getsEveryRecordInOrder() {
    assumeTrue(HAS_LIBRDKAFKA, "Set PYTHON to a Python that has confluent_kafka, as .ci/run does");

    assertWholeAndInOrder(readers.get("librdkafka"));
  }

  @Test
  void cutover_kafkaJs_getsEveryRecordInOrder() {
    assumeKafkaJs();

    assertWholeAndInOrder(readers.get("kafkajs"));
  }

  @Test
  void moveValues_kafkaJsReadsTheTopic_findsEveryValueAtItsHome() {
    assumeKafkaJs();
    String topic =
        broker.createTopic(broker.uniqueName("table"), FROM, Map.of("cleanup.policy", "compact"));
    try (var producer = broker.producer(Map.of())) {
      for (String key : KEYS) {
        byte[] bytes = key.getBytes(UTF_8);
        var unused = producer.send(new ProducerRecord<>(topic, bytes, bytes));
      }
    }
    TopicGrowth.of(topic, Base.of(FROM), TO)
        .movingValues()
        .plan(broker.clientConfig())
        .execute(GrowthListener.NONE);
    var homes = Placement.of(Base.of(FROM), TO);
    List<Delivery> values =
        KEYS.stream().map(k -> new Delivery(homes.partitionOf(k.getBytes(UTF_8)), k)).toList();
    long moved = values.stream().filter(value -> value.partition() >= FROM).count();

    try (JavaProcess reader = startKafkaJs(topic, "earliest", 0)) {
      // Each moved key has its original, that one's tombstone, and its copy.
      Await.until("every record", () -> deliveries(reader).size() == KEYS.size() + 2 * moved);

      assertThat(moved).isPositive();
      assertThat(deliveries(reader)).containsAll(values);
    }
  }

  private static void assumeKafkaJs() {
    assumeTrue(HAS_KAFKAJS, "Run npm install in acceptance/" + READERS + ", as .ci/run does");
  }

  private static JavaProcess startKafkaJs(String topic, String reset, int lagging) {
    return JavaProcess.startProgram(
        folder.resolve(topic + ".log"),
        List.of(
            "node", READERS + "reader.js", broker.bootstrapServers(), topic, reset, "" + lagging));
  }

  private static void assertWholeAndInOrder(JavaProcess reader) {
    Await.until("every record", () -> ledger(reader).missing().isEmpty());

    assertThat(ledger(reader).reorderedKeys()).isEmpty();
    assertThat(deliveries(reader)).map(Delivery::partition).contains(FROM, TO - 1);
  }

  private static Ledger ledger(JavaProcess reader) {
    var ledger = new Ledger();
    deliveries(reader).forEach(delivery -> ledger.delivered(Entry.parse(delivery.value())));
    acknowledged.stream().filter(e -> e.sequence() >= firstRoundOwed).forEach(ledger::acknowledged);
    return ledger;
  }

  private static List<Delivery> deliveries(JavaProcess reader) {
    assertThat(reader.isAlive()).as(reader::output).isTrue();
    return DELIVERY
        .matcher(reader.output())
        .results()
        .map(line -> new Delivery(Integer.parseInt(line.group(1)), line.group(2)))
        .toList();
  }
}
