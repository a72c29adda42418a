package io.keystay.acceptance;

import java.util.Map;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** A producer behind the JDK's interfaces, so that it can live in a class loader of its own. */
public final class IsolatedProducer implements BiConsumer<String, String>, AutoCloseable {
  private final KafkaProducer<String, String> producer;

  public IsolatedProducer(Map<String, Object> settings) {
    producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // The tests read the topic back.
  public void accept(String topic, String key) {
    producer.send(new ProducerRecord<>(topic, key, "x".repeat(100)));
  }

  @Override
  public void close() {
    producer.close();
  }

  /** Returns the client's version. */
  @Override
  public String toString() {
    return producer.metrics().values().stream()
        .filter(metric -> metric.metricName().name().equals("version"))
        .findFirst()
        .orElseThrow()
        .metricValue()
        .toString();
  }
}
