package io.keystay.examples.kafka;

import io.keystay.kafka.Base;
import io.keystay.kafka.KeystayPartitioner;
import io.keystay.kafka.gate.GatedConsumer;
import io.keystay.kafka.growth.GrowthListener;
import io.keystay.kafka.growth.GrowthPlan;
import io.keystay.kafka.growth.TopicGrowth;
import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import io.keystay.testkit.Ledger;
import io.keystay.testkit.Ledger.Entry;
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
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;

/** Grows a topic from 12 to 13 partitions while it is written and read, and checks every record. */
public final class GrowLiveTopic {
  private static final List<String> KEYS = Traffic.keys(260);

  private final Broker broker;
  private final Ledger ledger = new Ledger();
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
    try (Worker consumer = Worker.start("billing", this::consume)) {
      try (Worker producer = traffic().start(ledger::acknowledged)) {
        Await.until("traffic", () -> ledger.acknowledgedCount() > ledger.missing().size());
        grow(broker.clientConfig(), out);
        Await.until("the gate to open", () -> !movedKeys.isEmpty());
      }
      Await.until("every record", () -> ledger.missing().isEmpty());
    }
    out.printf(
        "%d of %d keys moved. Of %,d records, %d are missing; %d keys were out of order.%n",
        movedKeys.size(),
        KEYS.size(),
        ledger.acknowledgedCount(),
        ledger.missing().size(),
        ledger.reorderedKeys().size());
  }

  private static void grow(Map<String, Object> clientConfig, PrintStream out) {
    GrowthPlan plan =
        TopicGrowth.of("payments", Base.of(12), 13)
            .waitingFor(Duration.ofSeconds(4))
            .plan(clientConfig);
    out.println(plan);
    plan.execute(GrowthListener.NONE);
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
    ledger.delivered(Entry.parse(record.value()));
    if (record.partition() == 12) {
      movedKeys.add(record.key());
    }
  }

  /** A producer that refreshes and delivers within the four seconds that the growth waits. */
  private Traffic traffic() {
    Map<String, Object> config = broker.clientConfig();
    config.put("partitioner.class", KeystayPartitioner.class);
    config.put("keystay.base.partitions", "payments:12");
    config.put("metadata.max.age.ms", 500);
    config.put("request.timeout.ms", 3_000);
    config.put("delivery.timeout.ms", 3_500);
    return new Traffic("checkout", config, "payments", KEYS, Duration.ofMillis(100));
  }
}
