package io.keystay.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.keystay.kafka.growth.GrowthListener;
import io.keystay.kafka.growth.TopicGrowth;
import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlWriter;
import io.keystay.kafka.internal.control.ControlRecord;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.Stamp;
import io.keystay.kafka.internal.control.TopicHistory;
import io.keystay.kafka.internal.control.TopicRecord;
import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import io.keystay.testkit.Relay;
import io.keystay.testkit.Traffic;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import javax.management.ObjectName;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which base a coordinated producer takes, and that it counts what is in flight truly. */
class KeystayInterceptorIT {
  private static final List<String> KEYS = Traffic.keys(200);
  private static final byte[] KEY = {1};

  private final Broker broker = Broker.shared();
  private final Connection kafka = Connection.open(broker.clientConfig());
  private final String topic = broker.createTopic(broker.uniqueName("coordinated"), 6);

  @BeforeEach
  void createControlTopic() {
    new ControlWriter(kafka).close();
  }

  @AfterEach
  void close() {
    kafka.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "*:new", "12", "TOPIC:4"})
  void send_recordedTopic_followsTheRecordOnItsActiveCount(String setting) {
    record(id(), "4", 5);

    assertThat(send(setting)).isEqualTo(homes(Base.of(4), 5));
    assertThat(broker.readAll(topic))
        .allMatch(record -> Stamp.of(record).equals(Optional.of(new Stamp(4, 5, false, 0))));
  }

  @Test
  void send_settingNamesAnotherBase_isRefusedNamingBoth() {
    record(id(), "4", 6);

    assertThatThrownBy(() -> send("TOPIC:new"))
        .hasMessageContainingAll("the base new", "recorded with base 4");
  }

  @Test
  void send_unrecordedTopic_followsTheSettingOrElseKafka() {
    Map<String, Integer> stock = broker.send(topic, Map.of(), KEYS);

    assertThat(send("")).isEqualTo(stock);
    assertThat(send("other:new")).isEqualTo(stock);
    assertThat(send("other:new, *:default")).isEqualTo(stock);
    assertThat(send("*:new")).isEqualTo(homes(Base.NEW, 6));
  }

  @Test
  void send_growthOfTheFirstRelease_countsAsARecord() {
    ControlWriter.put(
        kafka,
        GrowthRecord.hold(topic, id(), "4", 4, 6)
            .withCut(List.of(0L, 0L, 0L, 0L), List.of())
            .toControlRecord());

    assertThat(send("")).isEqualTo(homes(Base.of(4), 6));
  }

  @Test
  void send_grownByHandSinceSuchAGrowth_isRefusedUntilGrowHasRecordedIt() {
    ControlWriter.put(
        kafka,
        GrowthRecord.hold(topic, id(), "4", 4, 5)
            .withCut(List.of(0L, 0L, 0L, 0L), List.of())
            .toControlRecord());
    broker.send(
        topic,
        Map.of("partitioner.class", KeystayPartitioner.class, "keystay.base.partitions", 4),
        KEYS);

    assertThatThrownBy(() -> send(""))
        .hasMessageContainingAll("was to 5 partitions, but it has 6", "keystay grow");

    TopicGrowth.of(topic, 6)
        .waitingFor(Duration.ZERO)
        .plan(broker.clientConfig())
        .execute(GrowthListener.NONE);
    assertThat(send("")).isEqualTo(homes(Base.of(4), 6));
  }

  @Test
  void send_recordOfAnotherTopicId_isRefusedOnlyWhereItWouldPlaceDifferently() {
    record(Uuid.randomUuid().toString(), "6", 6);
    assertThat(send("")).isEqualTo(homes(Base.of(6), 6));

    record(Uuid.randomUuid().toString(), "4", 6);
    assertThatThrownBy(() -> send("")).hasMessageContainingAll("another topic id", "keystay adopt");
    assertThat(send("TOPIC:4")).isEqualTo(homes(Base.of(4), 6));
  }

  @Test
  void send_noControlTopic_isRefusedUntilAdoptedWithNoRestart() {
    try (Broker empty = Broker.start();
        var producer = empty.producer(Relay.COORDINATED);
        var cluster = Connection.open(empty.clientConfig())) {
      empty.createTopic(topic, 6);
      Blocking.await(producer.send(new ProducerRecord<>(topic, KEY)));
      assertThatThrownBy(() -> producer.send(new ProducerRecord<>(topic, KEY, KEY)))
          .hasMessageContainingAll("no topic _keystay_control", "keystay adopt");

      String id = TopicHistory.idOf(cluster.topics().describe(topic).orElseThrow());
      ControlWriter.put(cluster, new TopicRecord(topic, id, "new", 6).toControlRecord());

      Await.until(
          "a send",
          () -> catchThrowable(() -> producer.send(new ProducerRecord<>(topic, KEY, KEY))) == null);
      assertThat(Blocking.await(producer.send(new ProducerRecord<>(topic, KEY, KEY))).partition())
          .isEqualTo(Placement.of(Base.NEW, 6).partitionOf(KEY));
    }
  }

  @Test
  void send_recordOfALaterVersion_failsThatTopicAlone() {
    String other = broker.createTopic(broker.uniqueName("other"), 1);
    ControlWriter.put(kafka, ControlRecord.of("topic/" + topic, 2, Map.of()));

    try (var producer = broker.producer(Relay.COORDINATED)) {
      assertThatThrownBy(() -> producer.send(new ProducerRecord<>(topic, KEY, KEY)))
          .hasMessageContaining("Upgrade Keystay");
      assertThat(Blocking.await(producer.send(new ProducerRecord<>(other, KEY, KEY))).offset())
          .isZero();
    }
  }

  @Test
  void send_sameRecordTwice_leavesItAsItWas() {
    var record = new ProducerRecord<>(topic, KEY, KEY);
    try (var producer = broker.producer(Relay.COORDINATED)) {
      Blocking.await(producer.send(record));
      Blocking.await(producer.send(record));
    }

    assertThat(record.headers()).isEmpty();
    assertThat(broker.readAll(topic))
        .hasSize(2)
        .allMatch(stored -> stored.headers().toArray().length == 1);
  }

  @Test
  void recordsInFlight_sendsThatFailInEveryWay_returnsToZero() throws Exception {
    try (var producer =
        broker.producer(
            with(Map.of("client.id", topic, "transactional.id", topic, "linger.ms", 60_000)))) {
      producer.initTransactions();
      producer.beginTransaction();
      var unused = producer.send(new ProducerRecord<>(topic, KEY, KEY));
      unused = producer.send(new ProducerRecord<>(topic, 0, KEY, KEY));
      assertThat(metric("RecordsInFlight")).isEqualTo(2L);

      assertThat(producer.send(new ProducerRecord<>(topic, KEY, new byte[2 << 20]))).isDone();
      assertThatThrownBy(() -> producer.send(new ProducerRecord<>(topic, KEY, KEY)))
          .hasMessageContaining("error state");
      producer.abortTransaction();

      assertThat(metric("RecordsInFlight")).isEqualTo(0L);
      assertThat(metric("ActivePartitions")).isEqualTo(6);
    }
  }

  @Test
  void send_laterInterceptorChangesTheTopic_isCountedAndStampedThere() throws Exception {
    var interceptors = List.of(KeystayInterceptor.class, Redirect.class);
    try (var producer =
        broker.producer(with(Map.of("client.id", topic, "interceptor.classes", interceptors)))) {
      Blocking.await(producer.send(new ProducerRecord<>("to-" + topic, KEY, KEY)));

      assertThat(metric("RecordsInFlight")).isEqualTo(0L);
    }
    assertThat(broker.readAll(topic))
        .singleElement()
        .matches(record -> Stamp.of(record).isPresent());
  }

  @Test
  void newProducer_interceptorWithoutThePartitioner_isRefused() {
    assertThatThrownBy(
            () ->
                broker.producer(Map.of("interceptor.classes", KeystayInterceptor.class.getName())))
        .rootCause()
        .hasMessageContaining("needs partitioner.class");
  }

  /** Sends a record for "to-x" to x. */
  public static final class Redirect implements ProducerInterceptor<byte[], byte[]> {
    @Override
    public ProducerRecord<byte[], byte[]> onSend(ProducerRecord<byte[], byte[]> record) {
      return new ProducerRecord<>(
          record.topic().substring(3), null, record.key(), record.value(), record.headers());
    }

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
  }

  private Object metric(String name) throws Exception {
    var bean =
        new ObjectName(
            "io.keystay.kafka:type=coordinated-topic,client-id=" + topic + ",topic=" + topic);
    return ManagementFactory.getPlatformMBeanServer().getAttribute(bean, name);
  }

  private String id() {
    return TopicHistory.idOf(kafka.topics().describe(topic).orElseThrow());
  }

  private void record(String id, String base, int partitions) {
    ControlWriter.put(kafka, new TopicRecord(topic, id, base, partitions).toControlRecord());
  }

  private Map<String, Integer> send(String setting) {
    return broker.send(
        topic,
        with(
            setting.isEmpty()
                ? Map.of()
                : Map.of("keystay.base.partitions", setting.replace("TOPIC", topic))),
        KEYS);
  }

  private static Map<String, Object> with(Map<String, ?> more) {
    Map<String, Object> settings = new HashMap<>(Relay.COORDINATED);
    settings.putAll(more);
    return settings;
  }

  private static Map<String, Integer> homes(Base base, int partitions) {
    Placement placement = Placement.of(base, partitions);
    return KEYS.stream()
        .collect(toMap(key -> key, key -> placement.partitionOf(key.getBytes(UTF_8))));
  }
}
