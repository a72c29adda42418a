package io.keystay.benchmarks.kafka;

import io.keystay.benchmarks.harness.Comparison;
import io.keystay.benchmarks.harness.KeyCycle;
import io.keystay.benchmarks.harness.KeyShape;
import io.keystay.benchmarks.harness.Measurement;
import io.keystay.benchmarks.harness.Report;
import io.keystay.benchmarks.harness.Setup;
import io.keystay.kafka.gate.GatedConsumer;
import io.keystay.testkit.Broker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;

/** The records a second that one consumer reads from a real broker, with and without the gate. */
public final class GateComparison implements Comparison {
  private static final int WARM_UP_ROUNDS = 2;
  private static final int VALUE_BYTES = 100;
  private static final Duration POLL = Duration.ofMillis(100);

  private interface Maker extends Function<Map<String, Object>, Consumer<String, String>> {}

  private static final List<Maker> MAKERS =
      List.of(
          KafkaConsumer::new,
          GatedConsumer::new,
          config -> GatedConsumer.wrap(new KafkaConsumer<>(config), config));

  @Override
  public String title() {
    return "Consumer throughput";
  }

  @Override
  public void run(Setup setup, Report report) {
    int records = setup.pick(4_000_000, 50_000);
    int rounds = setup.pick(18, 2);
    report.paragraph(
        """
        Thousands of records a second that a running consumer on default settings reads from a
        broker in the same process, doing nothing with them. In each of %d rounds, each consumer
        seeks to the beginning and reads %s records, with UUID keys and values of %d bytes, as
        strings; they take turns to go first. A ratio is the median of the rounds' ratios. In the
        grown topic every record lies past the cut, and at this rate the gate
        [checks a sample](gate.md#misplaced-records) of them.
        """
            .formatted(rounds, Report.decimals(records, 0), VALUE_BYTES));
    report.table("topic", "`KafkaConsumer`", "`GatedConsumer`", "ratio", "wrapped", "ratio");
    try (Broker broker = Broker.start()) {
      for (boolean grown : List.of(false, true)) {
        var topic = new GrowingTopic(broker, true);
        if (grown) {
          topic.grow(Duration.ZERO);
        }
        fill(broker, topic, records);
        List<Consumer<String, String>> consumers =
            MAKERS.stream().map(maker -> start(broker, topic.name, maker)).toList();
        List<double[]> rates = new ArrayList<>();
        for (int round = 0; round < WARM_UP_ROUNDS + rounds; round++) {
          rates.add(new double[MAKERS.size()]);
          for (int turn = 0; turn < MAKERS.size(); turn++) {
            int which = (round + turn) % MAKERS.size();
            rates.get(round)[which] = rate(consumers.get(which), records);
          }
        }
        consumers.forEach(Consumer::close);
        List<double[]> warm = rates.subList(WARM_UP_ROUNDS, rates.size());
        report.row(
            grown ? "grown from 12 to 13 partitions" : "12 partitions, never grown",
            Measurement.of(warm, rate -> rate[0]),
            Measurement.of(warm, rate -> rate[1]),
            Measurement.of(warm, rate -> rate[1] / rate[0]),
            Measurement.of(warm, rate -> rate[2]),
            Measurement.of(warm, rate -> rate[2] / rate[0]));
      }
    }
  }

  private static void fill(Broker broker, GrowingTopic topic, int records) {
    var keys = new KeyCycle(KeyShape.UUID_TEXT.keys());
    Map<String, Object> config = topic.producerConfig();
    config.put("linger.ms", 50);
    try (var producer = broker.producer(config)) {
      for (int i = 0; i < records; i++) {
        var unused =
            producer.send(new ProducerRecord<>(topic.name, keys.next(), new byte[VALUE_BYTES]));
      }
    }
  }

  private static Consumer<String, String> start(Broker broker, String topic, Maker maker) {
    Map<String, Object> config = broker.clientConfig();
    config.put("group.id", broker.uniqueName("readers"));
    config.put("key.deserializer", StringDeserializer.class);
    config.put("value.deserializer", StringDeserializer.class);
    Consumer<String, String> consumer = maker.apply(config);
    consumer.subscribe(List.of(topic));
    while (consumer.assignment().isEmpty()) {
      consumer.poll(POLL);
    }
    return consumer;
  }

  /** Returns thousands of records a second, from the first poll that returns any. */
  private static double rate(Consumer<String, String> consumer, int records) {
    consumer.seekToBeginning(consumer.assignment());
    long untimed = 0;
    while (untimed == 0) {
      untimed = consumer.poll(POLL).count();
    }
    long start = System.nanoTime();
    long bytes = untimed * VALUE_BYTES;
    while (bytes < (long) records * VALUE_BYTES) {
      for (ConsumerRecord<String, String> record : consumer.poll(POLL)) {
        bytes += record.value().length();
      }
    }
    return (records - untimed) * 1e6 / (System.nanoTime() - start);
  }
}
