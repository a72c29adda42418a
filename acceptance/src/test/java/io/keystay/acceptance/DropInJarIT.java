package io.keystay.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.kafka.Base;
import io.keystay.kafka.KeystayPartitioner;
import io.keystay.kafka.Placement;
import io.keystay.kafka.growth.GrowthListener;
import io.keystay.kafka.growth.TopicAdoption;
import io.keystay.kafka.growth.TopicGrowth;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.Stamp;
import io.keystay.testkit.Broker;
import io.keystay.testkit.KeyStreams;
import io.keystay.testkit.Relay;
import io.keystay.testkit.Routing;
import io.keystay.testkit.Traffic;
import io.keystay.testkit.Worker;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import javax.management.ObjectName;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.assertj.core.api.ThrowingConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.Logger;

/** A copy of the drop-in jar, with nothing beside it but a Kafka client and that one's logging. */
class DropInJarIT {
  private static final List<String> KEYS = KeyStreams.zipf(1.3, 2_000, 20_000, 1);

  @TempDir Path lib;

  @Test
  void jar_everyClass_isUnderKeystaysOwnPackage() throws IOException {
    try (var jar = new JarFile(locationOf(KeystayPartitioner.class).toFile())) {
      assertThat(jar.stream().map(JarEntry::getName).filter(name -> name.endsWith(".class")))
          .anyMatch(name -> name.contains("hash4j"))
          .allMatch(name -> name.startsWith("io/keystay/kafka/"));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"3.9", "4."})
  void producer_anySupportedClient_placesBoundsAndCounts(String version) throws Exception {
    Broker broker = Broker.shared();
    String adopted = broker.createTopic(broker.uniqueName("adopted"), 13);
    String bounded = broker.createTopic(broker.uniqueName("bounded"), 12);
    String keyless = broker.createTopic(broker.uniqueName("keyless"), 12);
    Map<String, Object> settings = broker.clientConfig();
    settings.put("partitioner.class", "io.keystay.kafka.KeystayPartitioner");
    settings.put("keystay.base.partitions", "adopted-*:12, bounded-*:new");
    settings.put("keystay.bounded.topics", bounded);
    settings.put("client.id", "drop-in");
    settings.put("batch.size", "2000"); // Small batches make a 3.x client repeat many calls.

    withProducer(
        version,
        settings,
        send -> {
          for (String key : KEYS) {
            send.accept(adopted, key);
            send.accept(bounded, key);
            send.accept(keyless, null);
          }
          assertThat(recordsMetric(bounded)).isEqualTo((long) KEYS.size());
        });

    var placement = Placement.of(Base.of(12), 13);
    assertThat(broker.readAll(adopted))
        .hasSameSizeAs(KEYS)
        .allMatch(record -> record.partition() == placement.partitionOf(record.key()));
    assertThat(Routing.of(broker, bounded).peakOverMean()).isLessThanOrEqualTo(1.25);
    assertThat(broker.readAll(keyless).stream().map(record -> record.partition()).distinct())
        .hasSize(12);
  }

  @ParameterizedTest
  @ValueSource(strings = {"3.9", "4."})
  void coordinatedProducer_anySupportedClient_switchesAtTheCut(String version) throws Exception {
    Broker broker = Broker.shared();
    String topic = broker.createTopic(broker.uniqueName("coordinated"), 4);
    TopicAdoption.of(topic).withBase(Base.of(4)).execute(broker.clientConfig());
    Map<String, Object> settings = broker.clientConfig();
    settings.putAll(Relay.COORDINATED);
    settings.put("metadata.max.age.ms", "1000");
    settings.put("batch.size", "2000");

    withProducer(
        version,
        settings,
        send -> {
          Runnable round = () -> Traffic.keys(100).forEach(key -> send.accept(topic, key));
          round.run();
          try (Worker traffic =
              Worker.start(
                  "traffic",
                  running -> {
                    while (running.getAsBoolean()) {
                      round.run();
                      LockSupport.parkNanos(50_000_000);
                    }
                  })) {
            TopicGrowth.of(topic, 6)
                .waitingFor(Duration.ofSeconds(3))
                .plan(broker.clientConfig())
                .execute(GrowthListener.NONE);
          }
          round.run();
        });

    try (var kafka = Connection.open(broker.clientConfig())) {
      GrowthRecord growth = ControlTopic.history(kafka, topic).latest().orElseThrow();
      assertThat(broker.readAll(topic))
          .anyMatch(record -> record.partition() == 5)
          .allSatisfy(
              record -> {
                int count = growth.precedesCut(record.partition(), record.offset()) ? 4 : 6;
                assertThat(Stamp.of(record)).contains(new Stamp(4, count, false, 0));
                assertThat(record.partition())
                    .isEqualTo(Placement.of(Base.of(4), count).partitionOf(record.key()));
              });
    }
  }

  private void withProducer(
      String version,
      Map<String, Object> settings,
      ThrowingConsumer<BiConsumer<String, String>> work)
      throws Exception {
    ClassLoader own = Thread.currentThread().getContextClassLoader();
    try (URLClassLoader loader = loaderFor(version)) {
      Thread.currentThread().setContextClassLoader(loader);
      Class<?> type = loader.loadClass(IsolatedProducer.class.getName());
      try (var producer = (AutoCloseable) type.getConstructor(Map.class).newInstance(settings)) {
        Thread.currentThread().setContextClassLoader(own);
        assertThat(producer.toString()).startsWith(version);
        @SuppressWarnings("unchecked")
        var send = (BiConsumer<String, String>) producer;
        work.accept(send);
      }
    } finally {
      Thread.currentThread().setContextClassLoader(own);
    }
  }

  private static Object recordsMetric(String topic) throws Exception {
    var name =
        new ObjectName("io.keystay.kafka:type=bounded-topic,client-id=drop-in,topic=" + topic);
    return ManagementFactory.getPlatformMBeanServer().getAttribute(name, "Records");
  }

  private URLClassLoader loaderFor(String version) throws IOException {
    Path client =
        version.equals("3.9")
            ? Path.of("target/kafka-clients-3.9.1.jar")
            : locationOf(KafkaProducer.class);
    Path dropIn = Files.copy(locationOf(KeystayPartitioner.class), lib.resolve("keystay.jar"));
    URL[] path = {
      dropIn.toUri().toURL(),
      client.toUri().toURL(),
      locationOf(Logger.class).toUri().toURL(),
      locationOf(IsolatedProducer.class).toUri().toURL()
    };
    return new URLClassLoader(path, ClassLoader.getPlatformClassLoader());
  }

  private static Path locationOf(Class<?> type) {
    return Path.of(URI.create(type.getProtectionDomain().getCodeSource().getLocation().toString()));
  }
}
