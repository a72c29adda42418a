package io.keystay.flink.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import io.keystay.kafka.growth.TopicAdoption;
import io.keystay.testkit.Broker;
import io.keystay.testkit.Relay;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.Map;
import org.apache.flink.util.TemporaryClassLoaderContext;
import org.junit.jupiter.api.Test;
import org.slf4j.Logger;

/**
 * The partitioner and the interceptor load beside the SQL connector, with no other Kafka client.
 */
class SqlJarIT {
  private static final String SHADED = "org.apache.flink.kafka.shaded.org.apache.kafka.";

  @Test
  void producer_ofTheSqlConnector_placesAndStampsItsRecords() throws Exception {
    String built = System.getProperty("sql.jar");
    assumeTrue(built != null, "The jar is built by mvn verify");
    Broker broker = Broker.shared();
    String topic = broker.createTopic(broker.uniqueName("totals"), 6);
    TopicAdoption.of(topic).withBase(Base.NEW).execute(broker.clientConfig());
    Map<String, Object> settings = broker.clientConfig();
    settings.putAll(Relay.COORDINATED);
    settings.put("key.serializer", SHADED + "common.serialization.StringSerializer");
    settings.put("value.serializer", SHADED + "common.serialization.StringSerializer");
    URL[] lib = {
      Path.of(built).toUri().toURL(),
      Path.of(built).resolveSibling("flink-sql-connector-kafka.jar").toUri().toURL(),
      Logger.class.getProtectionDomain().getCodeSource().getLocation()
    };

    try (var loader = new URLClassLoader(lib, ClassLoader.getPlatformClassLoader());
        var context = TemporaryClassLoaderContext.of(loader)) {
      Class<?> type = loader.loadClass(SHADED + "clients.producer.KafkaProducer");
      Class<?> record = loader.loadClass(SHADED + "clients.producer.ProducerRecord");
      var newRecord = record.getConstructor(String.class, Object.class, Object.class);
      try (var producer = (AutoCloseable) type.getConstructor(Map.class).newInstance(settings)) {
        for (int key = 0; key < 100; key++) {
          type.getMethod("send", record)
              .invoke(producer, newRecord.newInstance(topic, "key-" + key, ""));
        }
      }
    }

    Placement placement = Placement.of(Base.NEW, 6);
    assertThat(broker.readAll(topic))
        .hasSize(100)
        .allMatch(sent -> sent.partition() == placement.partitionOf(sent.key()))
        .allMatch(sent -> sent.headers().lastHeader("keystay") != null);
  }
}
