package io.keystay.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import io.keystay.kafka.growth.GrowthListener;
import io.keystay.kafka.growth.TopicAdoption;
import io.keystay.kafka.growth.TopicGrowth;
import io.keystay.spring.service.Service;
import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import io.keystay.testkit.Ledger;
import io.keystay.testkit.Ledger.Entry;
import io.keystay.testkit.Traffic;
import io.keystay.testkit.Worker;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** A real Boot application, with nothing of Keystay but the dependency, on a real broker. */
@ParameterizedClass
@MethodSource("io.keystay.spring.BootRelease#all")
class ServiceIT {
  private static final List<String> KEYS = Traffic.keys(16);
  private static final String HEALTH = "@healthEndpoint.healthForPath('keystay')";
  private static final String REGISTRY =
      "org.springframework.kafka.config.internalKafkaListenerEndpointRegistry";

  @Parameter BootRelease boot;
  @TempDir Path state;

  private final Broker broker = Broker.shared();
  private final String topic = broker.createTopic(broker.uniqueName("orders"), 2);
  private final Map<String, Object> properties = new HashMap<>();
  private final Queue<Entry> sent = new ConcurrentLinkedQueue<>();
  private final Map<String, Queue<String>> heard = new ConcurrentHashMap<>();
  private String input = topic;
  private Service service;

  ServiceIT() {
    properties.put("topic", topic);
    properties.put("spring.main.banner-mode", "off");
    properties.put("spring.kafka.bootstrap-servers", broker.bootstrapServers());
    properties.put("spring.kafka.consumer.auto-offset-reset", "earliest");
    properties.put("spring.kafka.consumer.fetch-max-wait", "100ms");
    properties.put("spring.kafka.listener.poll-timeout", "200ms");
    properties.put("spring.kafka.properties.metadata.max.age.ms", "1000");
    properties.put("spring.kafka.properties.retry.backoff.ms", "20");
    properties.put("spring.kafka.consumer.group-id", topic + "-template");
    properties.put("keystay.health.held-too-long", "1ms");
    TopicAdoption.of(topic).withBase(Base.of(2)).execute(broker.clientConfig());
  }

  @AfterEach
  void stop() {
    if (service != null) {
      service.close();
    }
  }

  @Test
  void listeners_ofEveryStyle_keepOrderThroughACutover() {
    // Not grown with the topic, so Spring cannot send a dead letter to the partition it came from.
    broker.createTopic(topic + "-dlt", 2);
    broker.createTopic(topic + "-dead", 2);
    start("listeners");
    assertThat(service.listeners()).hasSize(13);

    growWhileBehind();

    service.listeners().forEach(this::assertHeardAllInOrder);
    List<String> poison = poison();
    Await.until("the retry topics", () -> heard("failed").containsAll(poison));
    for (String dead : List.of(topic + "-dlt", topic + "-dead")) {
      Await.until("the dead letters", () -> values(dead).containsAll(poison));
      assertThat(values(dead)).isSubsetOf(poison);
    }
    assertThat(broker.readAll(topic + "-dead")).allMatch(ServiceIT::isStamped);
    assertThat(broker.readAll(topic + "-dlt")).anyMatch(record -> !isStamped(record));
    assertThat(service.meter("keystay.gate.misplaced.records")).isZero();
  }

  @Test
  void transactions_withRollbacks_forwardEachRecordOnceAndInOrder() {
    String output = broker.createTopic(topic + "-out", 1);
    properties.put("spring.kafka.producer.transaction-id-prefix", topic + "-");
    properties.put("spring.kafka.consumer.isolation-level", "read_committed");
    start("transactions");

    growWhileBehind();

    assertHeardAllInOrder("forward");
    Await.until("the last commit", () -> values(output).size() >= sent.size());
    assertThat(values(output)).map(Entry::parse).containsExactlyInAnyOrderElementsOf(sent);
    assertThat(ledger(values(output)).reorderedKeys()).isEmpty();
  }

  @Test
  void streams_restartedAndThenItsOutputGrows_keepsKeysAtHomeAndInOrder() {
    input = broker.createTopic(topic + "-in", 1);
    String counts = broker.createTopic(topic + "-counts", 5);
    TopicAdoption.of(input, counts).withBase(Base.NEW).execute(broker.clientConfig());
    useStreams();
    start("streams,plain");
    service.restartStreams();

    growWhileBehind();

    assertHeardAllInOrder("plain");
    assertThat(heard("customizer")).hasSize(2);
    assertThat(service.meterNames()).anyMatch(name -> name.startsWith("kafka.stream."));
    Placement homes = Placement.of(Base.NEW, 5);
    assertThat(broker.readAll(counts))
        .isNotEmpty()
        .allSatisfy(
            count -> {
              byte[] key = Arrays.copyOf(count.key(), count.key().length - Long.BYTES);
              assertThat(count.partition()).isEqualTo(homes.partitionOf(key));
            });
  }

  /** Shows that the check of order in the other tests can fail. */
  @Test
  void gate_turnedOff_aListenerThatIsNotWaitedForLosesOrder() {
    properties.put("keystay.gate.enabled", "false");
    start("plain");
    fallBehind();

    grow(growth().allowingUngated(Set.of(topic + "-plain")));
    send("poison", 2);
    Await.until(
        "the new partition", () -> heard("plain").stream().anyMatch(v -> v.startsWith("poison 2")));
    setOldPartitionsPaused(false);

    Await.until("every record", () -> ledger(heard("plain")).missing().isEmpty());
    assertThat(ledger(heard("plain")).reorderedKeys()).isNotEmpty();
    assertThat(service.meterNames()).noneMatch(name -> name.startsWith("keystay.gate."));
  }

  @Test
  void listeners_withSettingsOfTheirOwn_keepThem() {
    start("plain,own-settings");

    assertThat(service.evaluate(HEALTH + ".details['gates']")).isEqualTo(2);
    assertThat(group("plain").partitionAssignor()).startsWith("keystay");
    assertThat(group("range").partitionAssignor()).isEqualTo("range");
    assertThat(group("cache").partitionAssignor()).isEqualTo("range");
  }

  @Test
  void misplacedRecord_stopsTheListener_untilThePropertySaysWarn() {
    start("plain");
    send("web", 1);
    grow(growth());
    // Kafka's default partitioner sends most keys elsewhere than Keystay does.
    broker.send(topic, Map.of(), KEYS);

    Await.until(
        "the listener to stop",
        () ->
            service
                .evaluate("@'" + REGISTRY + "'.getListenerContainer('plain').childRunning")
                .equals(false));
    service.close();
    properties.put("keystay.gate.on.misplaced", "warn");
    start("plain");
    send("web", 2);

    Await.until("the count", () -> service.meter("keystay.gate.misplaced.records") > 0);
    Await.until(
        "the records behind the misplaced ones",
        () -> heard("plain").containsAll(sent.stream().map(Entry::toString).toList()));
  }

  @Test
  void metrics_ofBoot_allStay_andKeystaysComeAndGoWithTheirClients() {
    properties.put("spring.autoconfigure.exclude", KeystayAutoConfiguration.class.getName());
    start("plain");
    Set<String> stock =
        service.meterNames().stream()
            // Those of a connection exist only if it was opened before Boot looked.
            .filter(name -> name.startsWith("kafka.consumer.") && !name.contains(".node."))
            .collect(toSet());
    service.close();
    properties.remove("spring.autoconfigure.exclude");
    properties.put("keystay.bounded.topics", topic);

    start("plain");
    send("web", 1);

    assertThat(stock).hasSizeGreaterThan(50);
    assertThat(service.meterNames())
        .containsAll(stock)
        .contains(
            "kafka.producer.record.send.total",
            "keystay.gate.held.time",
            "keystay.producer.paused.time");
    assertThat(service.meter("keystay.producer.active.partitions")).isEqualTo(2);
    double placed = service.meter("keystay.bounded.records");
    send("web", 2);
    assertThat(service.meter("keystay.bounded.records")).isEqualTo(placed + KEYS.size());

    service.evaluate("@'" + REGISTRY + "'.stop()");
    service.evaluate("@kafkaProducerFactory.reset()");
    Await.until(
        "the meters to go",
        () ->
            service.meterNames().stream()
                .noneMatch(name -> name.matches("(keystay|kafka\\.consumer)\\..*")));
  }

  @Test
  void newBroker_needsOneProperty() {
    try (Broker fresh = Broker.start()) {
      List.of(topic, topic + "-in", topic + "-counts").forEach(name -> fresh.createTopic(name, 2));
      properties.put("spring.kafka.bootstrap-servers", fresh.bootstrapServers());
      properties.remove("keystay.health.held-too-long");
      start("plain");
      assertThatThrownBy(() -> send("web", 1)).hasStackTraceContaining("keystay adopt");
      service.close();

      properties.put("keystay.base.partitions", "*:default");
      start("plain");
      send("web", 1);
      assertHeardAllInOrder("plain");
      service.close();

      input = topic + "-in";
      useStreams();
      start("streams,plain");
      send("web", 2);
      assertHeardAllInOrder("plain");
      service.close();
    }
  }

  private void start(String profiles) {
    properties.put("spring.profiles.active", profiles);
    service = boot.start(properties, (listener, value) -> heard(listener).add(value));
    Await.until("the listeners to join", service::isListening);
  }

  private void useStreams() {
    properties.put("spring.kafka.streams.application-id", topic + "-streams");
    properties.put("spring.kafka.streams.state-dir", state.toString());
    properties.put("spring.kafka.streams.properties.commit.interval.ms", "200");
    properties.put("spring.kafka.streams.properties.session.timeout.ms", "6000");
  }

  /**
   * Grows the topic under traffic while no listener reads the old partitions, so that only a gate
   * keeps the new one from overtaking them. Then lets the listeners catch up.
   */
  private void growWhileBehind() {
    fallBehind();
    try (Worker traffic =
            Worker.start(
                "traffic",
                running -> {
                  for (int count = 2; running.getAsBoolean(); count++) {
                    send("web", count, List.of(KEYS.get(count % KEYS.size())));
                    LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
                  }
                });
        // After the switch it waits a while for the gates to open.
        Worker command = Worker.start("growth", running -> grow(growth()))) {
      Await.until(
          "records in the new partition",
          () -> {
            command.check();
            return service.meter("keystay.gate.held.lag") > 0;
          });
      send("poison", 2);

      int listeners = service.listeners().size();
      Await.until(
          "the health details to show the new partition in each listener",
          () -> {
            traffic.check();
            String held = ".details['heldTooLong'].?[#this['partitions'] == {'%s-2'}].size()";
            return service.evaluate(HEALTH + held.formatted(topic)).equals(listeners);
          });
      assertThat(service.evaluate(HEALTH + ".status.code")).isEqualTo("UP");
      assertThat(service.meter("keystay.gate.held.lag")).isGreaterThanOrEqualTo(listeners);
      assertThat(service.receive(2, 0)).as("a reader that is no listener").contains("key-");

      setOldPartitionsPaused(false);
      Await.until("the gates to open", () -> service.meter("keystay.gate.held.partitions") == 0);
      assertThat(service.evaluate(HEALTH + ".details['heldTooLong']")).isEqualTo(List.of());
      command.await();
    }
  }

  private void fallBehind() {
    send("web", 1);
    service.listeners().forEach(this::assertHeardAllInOrder);
    setOldPartitionsPaused(true);
    String paused =
        "@'%s'.getListenerContainer('%s').isPartitionPaused(new org.apache.kafka.common.TopicPartition('%s', %d))";
    for (String listener : service.listeners()) {
      for (int partition : List.of(0, 1)) {
        String expression = paused.formatted(REGISTRY, listener, topic, partition);
        Await.until("the pause", () -> service.evaluate(expression).equals(true));
      }
    }
    send("poison", 1);
  }

  private void setOldPartitionsPaused(boolean paused) {
    service.setPaused(0, paused);
    service.setPaused(1, paused);
  }

  private TopicGrowth growth() {
    return TopicGrowth.of(topic, 3).waitingFor(Duration.ofSeconds(3));
  }

  private void grow(TopicGrowth growth) {
    growth.plan(broker.clientConfig()).execute(GrowthListener.NONE);
  }

  private void send(String producer, long round) {
    send(producer, round, KEYS);
  }

  private void send(String producer, long round, List<String> keys) {
    Map<String, String> records = new LinkedHashMap<>();
    keys.forEach(key -> records.put(key, new Entry(key, producer, round).toString()));
    service.send(input, records);
    records.values().forEach(value -> sent.add(Entry.parse(value)));
  }

  private void assertHeardAllInOrder(String listener) {
    Await.until("every record in " + listener, () -> ledger(heard(listener)).missing().isEmpty());
    assertThat(ledger(heard(listener)).reorderedKeys()).as(listener).isEmpty();
  }

  private Ledger ledger(Iterable<String> delivered) {
    var ledger = new Ledger();
    sent.forEach(ledger::acknowledged);
    delivered.forEach(value -> ledger.delivered(Entry.parse(value)));
    return ledger;
  }

  private Queue<String> heard(String listener) {
    return heard.computeIfAbsent(listener, id -> new ConcurrentLinkedQueue<>());
  }

  private List<String> poison() {
    return sent.stream().filter(e -> e.producer().equals("poison")).map(Entry::toString).toList();
  }

  private List<String> values(String name) {
    return broker.readAll(name).stream().map(record -> new String(record.value(), UTF_8)).toList();
  }

  private ConsumerGroupDescription group(String listener) {
    String id = topic + "-" + listener;
    return Broker.join(broker.admin().describeConsumerGroups(List.of(id)).all()).get(id);
  }

  private static boolean isStamped(ConsumerRecord<?, ?> record) {
    return record.headers().lastHeader("keystay") != null;
  }
}
