package io.keystay.kafka.growth.internal.live;

import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.plan.Reporter;
import io.keystay.kafka.growth.plan.GrowthOption;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.LogReader;
import io.keystay.kafka.internal.client.LogReader.Stretch;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.placement.Homes;
import io.keystay.kafka.internal.text.Printable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * Waits until no producer writes moved keys to the old partitions any more.
 *
 * <p>Kafka tells nobody what a producer knows, so this waits for as long as the operator says. It
 * then looks at what arrived in the last moments: while moved keys still arrive, a cut would be
 * wrong, so it waits on, and after twice the time it gives up.
 */
final class ProducerWait {
  private static final Duration LONGEST_LOOK = Duration.ofSeconds(5);
  private static final Duration TICK = Duration.ofMillis(250);

  /** A busy topic is sampled: the newest records of each partition, about so many in all. */
  private static final int RECORDS_PER_LOOK = 200_000;

  private final Connection kafka;
  private final List<GrowthRecord> growths;
  private final Duration wait;
  private final Reporter listener;
  private final long start = System.nanoTime();

  private ProducerWait(
      Connection kafka, List<GrowthRecord> growths, Duration wait, Reporter listener) {
    this.kafka = kafka;
    this.growths = growths;
    this.wait = wait;
    this.listener = listener;
  }

  static void run(Connection kafka, List<GrowthRecord> growths, Duration wait, Reporter listener) {
    if (!wait.isZero()) {
      new ProducerWait(kafka, growths, wait, listener).run();
    }
  }

  private void run() {
    Duration look = shorter(wait.dividedBy(4), LONGEST_LOOK);
    sleepUntil(wait.minus(look));
    growths.forEach(growth -> awaitQuiet(growth, look));
  }

  private void awaitQuiet(GrowthRecord growth, Duration look) {
    while (true) {
      var stale = watch(growth, look);
      if (stale.isEmpty()) {
        return;
      }
      if (elapsed().compareTo(wait.multipliedBy(2)) >= 0) {
        throw refusal(growth, stale.get());
      }
    }
  }

  /** Returns a record that arrives within the time in an old partition that is not its home. */
  private Optional<ConsumerRecord<byte[], byte[]>> watch(GrowthRecord growth, Duration look) {
    List<TopicPartition> old = Topics.partitions(growth.topic(), growth.from());
    Map<TopicPartition, Long> before = kafka.topics().endOffsets(old);
    sleepUntil(elapsed().plus(look));
    Map<TopicPartition, Long> after = kafka.topics().endOffsets(old);
    List<Stretch> arrived = new ArrayList<>();
    after.forEach(
        (partition, end) -> {
          long first =
              Math.max(before.getOrDefault(partition, 0L), end - RECORDS_PER_LOOK / old.size());
          arrived.add(new Stretch(partition, first, end));
        });
    try (var reader =
        kafka.consumer(Map.of(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_uncommitted"))) {
      return LogReader.find(reader, arrived, r -> Homes.isMisplaced(Homes.placement(growth), r));
    }
  }

  private void sleepUntil(Duration moment) {
    for (Duration now = elapsed(); now.compareTo(moment) < 0; now = elapsed()) {
      listener.onProgress(shorter(now, wait).toSeconds(), wait.toSeconds(), "seconds");
      Blocking.sleep(shorter(moment.minus(now).plusMillis(1), TICK));
    }
  }

  private Duration elapsed() {
    return Duration.ofNanos(System.nanoTime() - start);
  }

  private static Duration shorter(Duration a, Duration b) {
    return a.compareTo(b) < 0 ? a : b;
  }

  private Refusal refusal(GrowthRecord growth, ConsumerRecord<byte[], byte[]> record) {
    return new Refusal(
        RefusalCode.UNCOORDINATED_PRODUCER,
        "After twice the wait, a producer still writes key %s to partition %d; its home is %d."
            .formatted(
                Printable.key(record.key()),
                record.partition(),
                Homes.placement(growth).partitionOf(record.key())),
        ("It refreshes its metadata more slowly than the wait, or does not use KeystayPartitioner"
                + " with base %s. Mend it or wait longer, and run this growth again. The new"
                + " partitions stay held until then.")
            .formatted(growth.base()),
        GrowthOption.WAIT);
  }
}
