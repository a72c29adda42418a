package io.keystay.benchmarks.kafka;

import io.keystay.benchmarks.harness.Comparison;
import io.keystay.benchmarks.harness.KeyCycle;
import io.keystay.benchmarks.harness.KeyShape;
import io.keystay.benchmarks.harness.Measurement;
import io.keystay.benchmarks.harness.Report;
import io.keystay.benchmarks.harness.Setup;
import io.keystay.kafka.Base;
import io.keystay.kafka.growth.TopicAdoption;
import io.keystay.testkit.Broker;
import io.keystay.testkit.Relay;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.jspecify.annotations.Nullable;

/** The records a second that one producer gets acknowledged by a real broker. */
public final class ProducerComparison implements Comparison {
  private static final int WARM_UP_ROUNDS = 2;

  @Override
  public String title() {
    return "Producer throughput";
  }

  @Override
  public void run(Setup setup, Report report) {
    int records = setup.pick(600_000, 50_000);
    int rounds = setup.pick(15, 2);
    report.paragraph(
        """
        Thousands of records a second from one producer on default settings to 12 partitions of a
        broker in the same process. Each of %d rounds sends %s values of 100 bytes with both
        partitioners, which take turns to go first; the ratio is the median of the rounds' ratios.
        A coordinated producer writes to an adopted topic, and its stamp adds 17 bytes to a record.
        The last row gives Kafka's own producer a constant header of that size, and nothing else.
        """
            .formatted(rounds, Report.decimals(records, 0)));
    report.table("records", "Kafka's default", "Keystay", "ratio");
    try (Broker broker = Broker.start()) {
      var uuids = new KeyCycle(KeyShape.UUID_TEXT.keys());
      for (boolean coordinated : List.of(false, true)) {
        String label = coordinated ? "coordinated, " : "partitioner alone, ";
        Map<String, ?> keystay = coordinated ? Relay.COORDINATED : Partitioners.keystay();
        compare(
            label + "UUID keys", new Load(broker, uuids, records, 100), keystay, rounds, report);
        compare(label + "no key", new Load(broker, null, records, 100), keystay, rounds, report);
      }
      compare(
          "coordinated, UUID keys, a fifth as many values of 1 kB",
          new Load(broker, uuids, records / 5, 1_000),
          Relay.COORDINATED,
          rounds,
          report);
      compare(
          "a header alone, UUID keys",
          new Load(broker, uuids, records, 100),
          Map.of("interceptor.classes", List.of(HeaderAlone.class)),
          rounds,
          report);
    }
  }

  private static void compare(
      String label, Load load, Map<String, ?> settings, int rounds, Report report) {
    List<Double> stock = new ArrayList<>();
    List<Double> keystay = new ArrayList<>();
    List<Double> ratios = new ArrayList<>();
    for (int round = -WARM_UP_ROUNDS; round < rounds; round++) {
      boolean stockFirst = round % 2 == 0;
      double first = load.rate(stockFirst ? Partitioners.stock() : settings);
      double second = load.rate(stockFirst ? settings : Partitioners.stock());
      if (round >= 0) {
        stock.add(stockFirst ? first : second);
        keystay.add(stockFirst ? second : first);
        ratios.add(keystay.get(round) / stock.get(round));
      }
    }
    report.row(label, Measurement.of(stock), Measurement.of(keystay), Measurement.of(ratios));
  }

  /** Shows what Kafka itself spends on a header. */
  public static final class HeaderAlone implements ProducerInterceptor<byte[], byte[]> {
    private static final Header HEADER = new RecordHeader("keystay", new byte[8]);

    /** Creates an interceptor, which Kafka then configures. */
    public HeaderAlone() {}

    @Override
    public ProducerRecord<byte[], byte[]> onSend(ProducerRecord<byte[], byte[]> record) {
      record.headers().add(HEADER);
      return record;
    }

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
  }

  private record Load(Broker broker, @Nullable KeyCycle keys, int records, int valueBytes) {
    /** Returns thousands of records a second. */
    @SuppressWarnings("FutureReturnValueIgnored") // The callback counts the replies.
    double rate(Map<String, ?> settings) {
      String topic = broker.createTopic(broker.uniqueName("load"), 12);
      TopicAdoption.of(topic).withBase(Base.of(12)).execute(broker.clientConfig());
      byte[] value = new byte[valueBytes];
      var acknowledged = new AtomicInteger();
      Callback count = (metadata, failure) -> acknowledged.addAndGet(failure == null ? 1 : 0);
      long nanos;
      try (var producer = broker.producer(settings)) {
        // The first send fetches the metadata, and a coordinated producer reads the record.
        producer.send(new ProducerRecord<>(topic, value));
        producer.flush();
        long start = System.nanoTime();
        for (int i = 0; i < records; i++) {
          producer.send(
              new ProducerRecord<>(topic, keys == null ? null : keys.next(), value), count);
        }
        producer.flush();
        nanos = System.nanoTime() - start;
      }
      if (acknowledged.get() != records) {
        throw new IllegalStateException("The broker took only " + acknowledged + " records");
      }
      Broker.join(broker.admin().deleteTopics(List.of(topic)).all());
      return records * 1e6 / nanos;
    }
  }
}
