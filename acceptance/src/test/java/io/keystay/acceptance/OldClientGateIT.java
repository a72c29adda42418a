package io.keystay.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.kafka.Base;
import io.keystay.kafka.gate.GatedConsumer;
import io.keystay.kafka.gate.KeystayAssignor;
import io.keystay.kafka.growth.GrowthListener;
import io.keystay.kafka.growth.TopicGrowth;
import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import io.keystay.testkit.Traffic;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Kafka's consumer had other methods in 3.9, and lacked some of the types that they name now. */
class OldClientGateIT {
  private static final List<String> KEYS = Traffic.keys(300);
  private static final Map<String, String> KEYSTAY =
      Map.of(
          "partitioner.class", "io.keystay.kafka.KeystayPartitioner",
          "keystay.base.partitions", "new");

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void poll_onA39Client_readsTheNewPartitionAfterTheOldRecords(boolean wrapped) throws Exception {
    Broker broker = Broker.shared();
    String topic = broker.createTopic(broker.uniqueName("gated"), 2);
    broker.send(topic, KEYSTAY, KEYS);
    TopicGrowth.of(topic, Base.NEW, 3)
        .allowingUncoordinated()
        .waitingFor(Duration.ZERO)
        .plan(broker.clientConfig())
        .execute(GrowthListener.NONE);
    broker.send(topic, KEYSTAY, KEYS);

    List<Integer> partitions = new ArrayList<>();
    ClassLoader own = Thread.currentThread().getContextClassLoader();
    try (URLClassLoader loader = withOldClient()) {
      Thread.currentThread().setContextClassLoader(loader);
      loader
          .loadClass(Reader.class.getName())
          .getMethod("read", Map.class, String.class, boolean.class, List.class)
          .invoke(null, broker.clientConfig(), topic, wrapped, partitions);
    } finally {
      Thread.currentThread().setContextClassLoader(own);
    }

    assertThat(partitions.indexOf(2)).isGreaterThanOrEqualTo(KEYS.size());
    var group = Broker.join(broker.admin().listConsumerGroupOffsets(topic + ".keystay-gate").all());
    assertThat(group.get(topic + ".keystay-gate")).as("what the gate announced").hasSize(3);
  }

  @Test
  void getMethods_onA39Client_works() throws Exception {
    try (URLClassLoader loader = withOldClient()) {
      for (Class<?> type : List.of(GatedConsumer.class, KeystayAssignor.class)) {
        Class<?> onOldClient = loader.loadClass(type.getName());

        assertThat(onOldClient.getMethods()).isNotEmpty();
        assertThat(onOldClient.getDeclaredMethods()).isNotEmpty();
      }
    }
  }

  /** Returns this class path, with the old client in place of the current one. */
  private static URLClassLoader withOldClient() throws Exception {
    List<URL> path = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      String file = entry.contains("kafka-clients-") ? "target/kafka-clients-3.9.1.jar" : entry;
      path.add(Path.of(file).toUri().toURL());
    }
    return new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
  }

  /** Runs in the loader of the old client. */
  public static final class Reader {
    private Reader() {}

    /** Lists the partition of each record in the order of delivery. */
    public static void read(
        Map<String, Object> config, String topic, boolean wrapped, List<Integer> out) {
      config.put("group.id", topic);
      config.put("auto.offset.reset", "earliest");
      config.put("enable.auto.commit", true);
      config.put("max.poll.records", 10);
      var bytes = new ByteArrayDeserializer();
      try (Consumer<byte[], byte[]> consumer =
          wrapped
              ? GatedConsumer.wrap(new KafkaConsumer<>(config, bytes, bytes), config)
              : new GatedConsumer<>(config, bytes, bytes)) {
        assertThat(consumer.getClass().getMethods()).isNotEmpty();
        assertThat(consumer.metrics().values())
            .filteredOn(metric -> metric.metricName().name().equals("version"))
            .anyMatch(metric -> metric.metricValue().equals("3.9.1"));
        consumer.subscribe(List.of(topic));
        Await.until(
            "every record",
            () -> {
              consumer.poll(Duration.ofMillis(50)).forEach(record -> out.add(record.partition()));
              return out.size() == 2 * KEYS.size();
            });
      }
    }
  }
}
