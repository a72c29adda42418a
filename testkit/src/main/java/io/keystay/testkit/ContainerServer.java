package io.keystay.testkit;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.testcontainers.kafka.KafkaContainer;

/** Apache Kafka's own image, at the client's version, under Testcontainers. */
final class ContainerServer implements Server {
  private final KafkaContainer container;

  private ContainerServer(KafkaContainer container) {
    this.container = container;
  }

  static Server start(Map<String, String> settings) {
    var container = new KafkaContainer("apache/kafka:" + System.getProperty("kafka.version"));
    Map<String, String> config = new HashMap<>(SINGLE_NODE_SETTINGS);
    config.putAll(settings);
    config.forEach(
        (name, value) ->
            container.addEnv("KAFKA_" + name.toUpperCase(Locale.ROOT).replace('.', '_'), value));
    container.start();
    return new ContainerServer(container);
  }

  @Override
  public String bootstrapServers() {
    return container.getBootstrapServers();
  }

  @Override
  public void close() {
    container.stop();
  }
}
