package io.keystay.benchmarks.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keystay.benchmarks.harness.Comparison;
import io.keystay.benchmarks.harness.Measurement;
import io.keystay.benchmarks.harness.Report;
import io.keystay.benchmarks.harness.Setup;
import io.keystay.kafka.Base;
import io.keystay.kafka.growth.GrowthListener;
import io.keystay.kafka.growth.GrowthPlan;
import io.keystay.kafka.growth.TopicAdoption;
import io.keystay.kafka.growth.TopicGrowth;
import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import io.keystay.testkit.Relay;
import io.keystay.testkit.Worker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;

/** How long a cutover holds sends when producers and partitions are many. */
public final class LargeCutoverComparison implements Comparison {
  private static final Duration PERIOD = Duration.ofMillis(200);
  private static final Duration WAIT = Duration.ofSeconds(15);

  @Override
  public String title() {
    return "The pause with many producers";
  }

  @Override
  public void run(Setup setup, Report report) {
    int producers = setup.pick(100, 10);
    int partitions = setup.pick(1_000, 100);
    int growths = setup.pick(3, 1);
    report
        .paragraph(
            """
            Each producer sends five records a second, and watches the control topic on its own, as \
            if in a process of its own. The topic gains ten partitions %d times. The figure is the \
            longest that any call of `send` took from the start of the switch's step until a second \
            after it. The broker and all producers share the machine.
            """
                .formatted(growths))
        .table("producers", "partitions", "longest send, s");
    var longest = new AtomicLong();
    var sent = new AtomicLong();
    List<Double> pauses = new ArrayList<>();
    try (Broker broker = Broker.start()) {
      String topic = broker.createTopic("large", partitions);
      TopicAdoption.of(topic).withBase(Base.NEW).execute(broker.clientConfig());
      List<Worker> running =
          IntStream.range(0, producers)
              .mapToObj(
                  i ->
                      Worker.start(
                          "producer", open -> write(broker, topic, i, open, longest, sent)))
              .toList();
      Await.until("traffic", () -> sent.get() > 20L * producers);
      for (int i = 1; i <= growths; i++) {
        GrowthPlan plan =
            TopicGrowth.of(topic, partitions + 10 * i).waitingFor(WAIT).plan(broker.clientConfig());
        plan.execute(
            new GrowthListener() {
              @Override
              public void onStep(int index, String description) {
                longest.set(0); // The switch is the last step.
              }
            });
        LockSupport.parkNanos(Duration.ofSeconds(1).toNanos());
        pauses.add(longest.get() / 1e9);
      }
      running.parallelStream().forEach(Worker::close);
    }
    report.row(producers, partitions, Measurement.of(pauses));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Only the time of the call matters.
  private static void write(
      Broker broker,
      String topic,
      int number,
      BooleanSupplier open,
      AtomicLong longest,
      AtomicLong sent) {
    Map<String, Object> settings = new HashMap<>(Relay.COORDINATED);
    settings.put("metadata.max.age.ms", 10_000);
    settings.put("process", number); // Producers share a watch only if their settings are alike.
    try (var producer = broker.producer(settings)) {
      while (open.getAsBoolean()) {
        byte[] key = ("key-" + sent.incrementAndGet()).getBytes(UTF_8);
        long start = System.nanoTime();
        producer.send(new ProducerRecord<>(topic, key, key));
        longest.accumulateAndGet(System.nanoTime() - start, Math::max);
        LockSupport.parkNanos(PERIOD.toNanos());
      }
    }
  }
}
