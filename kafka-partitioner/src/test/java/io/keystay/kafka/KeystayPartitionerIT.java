package io.keystay.kafka;

import static io.keystay.kafka.KeystayConfig.BASE_PARTITIONS_CONFIG;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.apache.kafka.clients.producer.ProducerConfig.PARTITIONER_CLASS_CONFIG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keystay.testkit.Broker;
import io.keystay.testkit.Routing;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeystayPartitionerIT {
  private static final List<String> KEYS =
      IntStream.range(0, 13_000).mapToObj(i -> i == 0 ? "" : "é-" + i).toList();

  private final Broker broker = Broker.shared();
  private final String topic = broker.createTopic(broker.uniqueName("orders"), 12);

  @Test
  void gettingStarted_asInTheManual_writesToTheSpecifiedPartition() throws Exception {
    String servers = broker.bootstrapServers();

    Properties settings = new Properties();
    settings.put("bootstrap.servers", servers);
    settings.put("partitioner.class", "io.keystay.kafka.KeystayPartitioner");
    settings.put("keystay.base.partitions", topic + ":new, *:default");

    try (var producer =
        new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      producer.send(new ProducerRecord<>(topic, "user:42", "hello")).get();
    }

    assertThat(broker.readAll(topic)).singleElement().matches(record -> record.partition() == 10);
  }

  @Test
  void adoption_beforeGrowth_sendsEveryKeyWhereAStockProducerDoes() {
    assertThat(send(keystay("12"), KEYS)).isEqualTo(send(Map.of(), KEYS));
  }

  @ParameterizedTest
  @ValueSource(strings = {"new", "12"})
  void growth_twelveToThirteen_movesOneKeyInThirteenToTheNewPartition(String base) {
    Map<String, Integer> before = send(keystay(base), KEYS);
    broker.addPartitions(topic, 13);
    Map<String, Integer> after = send(keystay(base), KEYS);

    assertThat(KEYS.stream().filter(key -> !before.get(key).equals(after.get(key))).map(after::get))
        .hasSizeBetween(900, 1_100)
        .containsOnly(12);
    assertThat(counts(after.values()).values())
        .hasSize(13)
        .allSatisfy(load -> assertThat(load).isBetween(880L, 1_120L));
  }

  @Test
  void keyless_defaultSettings_fillsBatchesAndReachesEveryPartition() {
    Map<String, Object> settings = keystay("new");
    settings.put(ProducerConfig.LINGER_MS_CONFIG, "60000");
    try (var producer = broker.producer(settings)) {
      IntStream.range(0, 40_000)
          .forEach(i -> send(producer, new ProducerRecord<>(topic, new byte[100])));
      producer.flush();

      assertThat(producer.metrics().values())
          .filteredOn(metric -> metric.metricName().name().equals("batch-size-avg"))
          .singleElement()
          .satisfies(metric -> assertThat((double) metric.metricValue()).isGreaterThan(12_000));
    }
    assertThat(broker.readAll(topic).stream().map(record -> record.partition()).distinct())
        .hasSize(12);
  }

  @Test
  void bounded_celebrity_leavesNoPartitionOverTheCap() {
    Map<String, Object> settings = keystay("12");
    settings.put(KeystayConfig.BOUNDED_TOPICS_CONFIG, topic);

    send(settings, Collections.nCopies(12_000, "celebrity"));

    assertThat(Routing.of(broker, topic).peakOverMean()).isLessThanOrEqualTo(1.25);
  }

  @Test
  void construction_baseForgotten_failsAndNamesTheSetting() {
    var settings = Map.of(PARTITIONER_CLASS_CONFIG, KeystayPartitioner.class.getName());

    assertThatThrownBy(() -> broker.producer(settings))
        .rootCause()
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining(BASE_PARTITIONS_CONFIG);
  }

  @Test
  void send_topicNotCovered_failsAndWritesNothing() {
    assertThatExceptionOfType(ConfigException.class)
        .isThrownBy(() -> send(keystay("clicks:new"), KEYS))
        .withMessageContaining("keystay.base.partitions=clicks:new," + topic + ":default");
    assertThat(broker.readAll(topic)).isEmpty();
  }

  @Test
  void construction_classThatTheContextLoaderCannotSee_loads() {
    Map<String, Object> settings = keystay("12");
    settings.put(PARTITIONER_CLASS_CONFIG, KeystayPartitioner.class);
    Thread thread = Thread.currentThread();
    ClassLoader own = thread.getContextClassLoader();
    thread.setContextClassLoader(
        new ClassLoader(own) {
          @Override
          protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.startsWith("io.keystay")) {
              throw new ClassNotFoundException(name);
            }
            return super.loadClass(name, resolve);
          }
        });
    try {
      assertThat(send(settings, List.of("100:48069"))).containsEntry("100:48069", 9);
    } finally {
      thread.setContextClassLoader(own);
    }
  }

  private static Map<String, Object> keystay(String bases) {
    return new HashMap<>(
        Map.of(
            PARTITIONER_CLASS_CONFIG,
            KeystayPartitioner.class.getName(),
            BASE_PARTITIONS_CONFIG,
            bases));
  }

  /** Sends the keys, and returns the partition that the broker acknowledged for each. */
  private Map<String, Integer> send(Map<String, ?> settings, List<String> keys) {
    return broker.send(topic, settings, keys);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The test reads the topic back.
  private static void send(
      KafkaProducer<byte[], byte[]> producer, ProducerRecord<byte[], byte[]> record) {
    producer.send(record);
  }

  private static Map<Integer, Long> counts(Collection<Integer> partitions) {
    return partitions.stream().collect(groupingBy(partition -> partition, counting()));
  }
}
