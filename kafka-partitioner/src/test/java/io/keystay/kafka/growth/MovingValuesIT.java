package io.keystay.kafka.growth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import io.keystay.testkit.Traffic;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Whatever a topic or a broker forbids, a move either works around or refuses in its plan. */
class MovingValuesIT {
  private static final Placement FROM = Placement.of(Base.NEW, 4);
  private static final Placement TO = Placement.of(Base.NEW, 6);
  private static final String LIMIT = "max.message.bytes";
  private static final int SMALL_LIMIT = 10_000;
  private static final List<String> MOVING =
      Traffic.keys(3_000).stream().filter(key -> TO.partitionOf(key.getBytes(UTF_8)) >= 4).toList();
  private static final String KEY = MOVING.get(0);

  private Broker broker = Broker.shared();
  private String topic;

  /** KafkaJS, for one, reads only gzip unless it is given a codec. */
  @Test
  void execute_uncompressedTopic_staysUncompressed() {
    createTopic(Map.of());
    write(MOVING, new byte[1_000], null);

    grow(Map.of());

    assertThat(compressionRate(4)).isGreaterThan(0.9);
    assertMoved(MOVING);
  }

  @Test
  void plan_valueJustUnderTheLimit_isRefusedWithALimitThatWorks() {
    createTopic(Map.of(LIMIT, "" + SMALL_LIMIT));
    write(List.of(KEY), noise(SMALL_LIMIT - 90), null);

    followTheRemedy(LIMIT);
  }

  @Test
  void plan_limitLoweredSince_isRefusedWithALimitThatWorks() {
    createTopic(Map.of());
    write(List.of(KEY), noise(5 * SMALL_LIMIT), null);
    set(LIMIT, "" + SMALL_LIMIT);

    followTheRemedy(LIMIT);
  }

  @ParameterizedTest
  @CsvSource({"message.timestamp.after.max.ms,1", "message.timestamp.before.max.ms,-1"})
  void plan_timestampThatTheTopicWouldReject_isRefusedWithALimitThatWorks(String limit, int days) {
    createTopic(Map.of(limit, "" + Long.MAX_VALUE));
    write(List.of(KEY), noise(10), System.currentTimeMillis() + Duration.ofDays(days).toMillis());
    set(limit, "3600000");

    followTheRemedy(limit);
  }

  @Test
  void execute_shortTransactionsUnderAQuota_movesEveryValue() {
    try (Broker strict = Broker.start(Map.of("transaction.max.timeout.ms", "9000"))) {
      broker = strict;
      createTopic(Map.of());
      // A quota lets ten seconds' worth through at once. The rest takes longer than a transaction.
      write(MOVING, noise(4_500), null);
      var everyone = new ClientQuotaEntity(Collections.singletonMap("client-id", null));
      var rate = new ClientQuotaAlteration.Op("producer_byte_rate", 200_000.0);
      var quota = new ClientQuotaAlteration(everyone, List.of(rate));
      Broker.join(broker.admin().alterClientQuotas(List.of(quota)).all());

      grow(Map.of());

      assertMoved(MOVING);
    }
  }

  @Test
  void execute_transactionTimeoutInTheSettings_isUsed() {
    createTopic(Map.of());
    write(List.of(KEY), noise(10), null);

    grow(Map.of("transaction.timeout.ms", "123456"));

    String id = "keystay-grow-" + topic;
    var transaction = Broker.join(broker.admin().describeTransactions(List.of(id)).description(id));
    assertThat(transaction.transactionTimeoutMs()).isEqualTo(123_456);
  }

  private void followTheRemedy(String setting) {
    Throwable refusal = catchThrowable(() -> plan(Map.of()));
    assertThat(refusal).isInstanceOf(GrowthRefusedException.class).hasMessageContaining(KEY);
    var advice = Pattern.compile(setting + "=(\\d+)").matcher(refusal.getMessage());
    assertThat(advice.find()).as(refusal.getMessage()).isTrue();

    set(setting, advice.group(1));
    grow(Map.of());

    assertMoved(List.of(KEY));
  }

  private void createTopic(Map<String, String> settings) {
    Map<String, String> all = new HashMap<>(settings);
    all.put("cleanup.policy", "compact");
    topic = broker.createTopic(broker.uniqueName("values"), 4, all);
  }

  private void set(String name, String value) {
    var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    var change = new AlterConfigOp(new ConfigEntry(name, value), AlterConfigOp.OpType.SET);
    Broker.join(broker.admin().incrementalAlterConfigs(Map.of(resource, List.of(change))).all());
    Await.until(
        name,
        () ->
            Broker.join(broker.admin().describeConfigs(List.of(resource)).all())
                .get(resource)
                .get(name)
                .value()
                .equals(value));
  }

  private void write(List<String> keys, byte[] value, Long timestamp) {
    try (var producer = broker.producer(Map.of())) {
      keys.stream()
          .map(key -> key.getBytes(UTF_8))
          .map(key -> new ProducerRecord<>(topic, FROM.partitionOf(key), timestamp, key, value))
          .map(producer::send)
          .toList()
          .forEach(reply -> assertThat(reply).succeedsWithin(Duration.ofMinutes(1)));
    }
  }

  private GrowthPlan plan(Map<String, String> settings) {
    Map<String, Object> config = broker.clientConfig();
    config.putAll(settings);
    return TopicGrowth.of(topic, Base.NEW, 6).waitingFor(ZERO).movingValues().plan(config);
  }

  private void grow(Map<String, String> settings) {
    plan(settings).execute(GrowthListener.NONE);
  }

  private void assertMoved(List<String> keys) {
    Await.until(
        "the copies",
        () ->
            broker.readAll(topic).stream().filter(r -> r.partition() >= 4).count() >= keys.size());
    assertThat(broker.readAll(topic))
        .filteredOn(record -> record.partition() >= 4 && record.value() != null)
        .map(record -> new String(record.key(), UTF_8))
        .containsExactlyInAnyOrderElementsOf(keys);
  }

  /** Returns the size of a partition on disk, over that of its values. */
  private double compressionRate(int partition) {
    long values =
        broker.readAll(topic).stream()
            .filter(record -> record.partition() == partition)
            .mapToLong(ConsumerRecord::serializedValueSize)
            .sum();
    int node = Broker.join(broker.admin().describeCluster().nodes()).iterator().next().id();
    var logs = Broker.join(broker.admin().describeLogDirs(List.of(node)).allDescriptions());
    var replicas = logs.get(node).values().iterator().next().replicaInfos();
    return (double) replicas.get(new TopicPartition(topic, partition)).size() / values;
  }

  private static byte[] noise(int length) {
    byte[] bytes = new byte[length];
    new Random(length).nextBytes(bytes);
    return bytes;
  }
}
