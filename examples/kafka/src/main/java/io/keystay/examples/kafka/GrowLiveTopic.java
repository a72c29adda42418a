package io.keystay.examples.kafka;

import io.keystay.kafka.Base;
import io.keystay.kafka.gate.GatedConsumer;
import io.keystay.kafka.growth.GrowthListener;
import io.keystay.kafka.growth.GrowthPlan;
import io.keystay.kafka.growth.TopicAdoption;
import io.keystay.kafka.growth.TopicGrowth;
import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import io.keystay.testkit.Ledger;
import io.keystay.testkit.Ledger.Entry;
import io.keystay.testkit.Member;
import io.keystay.testkit.Relay;
import io.keystay.testkit.Traffic;
import io.keystay.testkit.Worker;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;

/**
 * Grows a topic from 12 to 13 partitions while two producers share every key, and checks every
 * record that two groups get: one on Kafka's own consumer, and one on the gate.
 */
public final class GrowLiveTopic {
  private static final List<String> KEYS = Traffic.keys(260);

  private final Broker broker;
  private final Ledger shipping = new Ledger();
  private final Ledger billing = new Ledger();
  private final Set<String> movedKeys = ConcurrentHashMap.newKeySet();

  private GrowLiveTopic(Broker broker) {
    this.broker = broker;
  }

  public static void main(String[] args) {
    try (Broker broker = Broker.start()) {
      run(broker, System.out);
    }
  }

  static void run(Broker broker, PrintStream out) {
    new GrowLiveTopic(broker).run(out);
  }

  private void run(PrintStream out) {
    broker.createTopic("payments", 12);
    TopicAdoption.of("payments").withBase(Base.of(12)).execute(broker.clientConfig());
    try (Member plain =
            Member.start(
                plainConsumer(), "payments", r -> shipping.delivered(Entry.parse(r.value())));
        Worker gated = Worker.start("billing", this::consume)) {
      try (Worker producers = producers().start(this::acknowledged)) {
        Await.until(
            "traffic", () -> both(ledger -> ledger.acknowledgedCount() > ledger.missing().size()));
        grow(broker.clientConfig(), out);
        Await.until("the new partition", () -> !movedKeys.isEmpty());
      }
      Await.until("every record", () -> both(ledger -> ledger.missing().isEmpty()));
    }
    out.printf("%d of %d keys moved.%n", movedKeys.size(), KEYS.size());
    report("shipping", shipping, out);
    report("billing", billing, out);
  }

  private static void grow(Map<String, Object> clientConfig, PrintStream out) {
    GrowthPlan plan =
        TopicGrowth.of("payments", 13).waitingFor(Duration.ofSeconds(5)).plan(clientConfig);
    out.println(plan);
    plan.execute(GrowthListener.NONE);
  }

  private void acknowledged(Entry entry) {
    shipping.acknowledged(entry);
    billing.acknowledged(entry);
  }

  private boolean both(Predicate<Ledger> condition) {
    return condition.test(shipping) && condition.test(billing);
  }

  private static void report(String group, Ledger ledger, PrintStream out) {
    out.printf(
        "Of %,d records, group '%s' missed %d, and got %d keys out of order.%n",
        ledger.acknowledgedCount(), group, ledger.missing().size(), ledger.reorderedKeys().size());
  }

  private Consumer<byte[], byte[]> plainConsumer() {
    return broker.consumer(
        Map.of(
            "group.id",
            "shipping",
            "auto.offset.reset",
            "earliest",
            "auto.commit.interval.ms",
            500,
            "metadata.max.age.ms",
            1_000));
  }

  private void consume(BooleanSupplier running) {
    Properties properties = new Properties();
    properties.putAll(broker.clientConfig());
    properties.put("key.deserializer", StringDeserializer.class);
    properties.put("value.deserializer", StringDeserializer.class);
    properties.put("auto.offset.reset", "earliest");
    properties.put("auto.commit.interval.ms", 500);
    properties.put("group.id", "billing");
    try (Consumer<String, String> consumer = new GatedConsumer<>(properties)) {
      consumer.subscribe(List.of("payments"));
      while (running.getAsBoolean()) {
        consumer.poll(Duration.ofMillis(100)).forEach(this::process);
      }
    }
  }

  private void process(ConsumerRecord<String, String> record) {
    billing.delivered(Entry.parse(record.value()));
    if (record.partition() == 12) {
      movedKeys.add(record.key());
    }
  }

  /** Two producers that refresh and deliver within the five seconds that the growth waits. */
  private Relay producers() {
    Map<String, Object> config = broker.clientConfig();
    config.put("partitioner.class", "io.keystay.kafka.KeystayPartitioner");
    config.put("interceptor.classes", "io.keystay.kafka.KeystayInterceptor");
    config.put("metadata.max.age.ms", 1_000);
    config.put("request.timeout.ms", 3_500);
    config.put("delivery.timeout.ms", 4_000);
    return new Relay(List.of(config, config), List.of("payments"), KEYS, Duration.ofMillis(100));
  }
}
