package io.keystay.kafka.growth.internal.cutover;

import io.keystay.kafka.growth.internal.plan.PlanDraft;
import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.topic.TopicSteps;
import io.keystay.kafka.growth.plan.GrowthOption;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.LogReader;
import io.keystay.kafka.internal.client.LogReader.Stretch;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.Stamp;
import io.keystay.kafka.internal.text.Printable;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnsupportedVersionException;

/**
 * Finds out from their stamps who writes a topic. A producer that takes no part in a cutover would
 * break the order of the keys that it shares. For one thread.
 */
public final class WriterCheck implements AutoCloseable {
  /** A busy topic is sampled: the newest records of each partition, about so many in all. */
  private static final int RECORDS_PER_LOOK = 500_000;

  private static final Duration WATCH = Duration.ofSeconds(5);
  private static final int OLDER_RECORDS = 10_000;
  private static final int RECORDS_PER_PRODUCER = 500;
  private static final int PRODUCERS = 1_000;

  private final Connection kafka;
  private final GrowthRecord growth;
  private final Consumer<byte[], byte[]> reader;
  private final Map<TopicPartition, Long> checkedUpTo = new HashMap<>();

  WriterCheck(Connection kafka, GrowthRecord growth) {
    this.kafka = kafka;
    this.growth = growth;
    this.reader = reader(kafka);
  }

  /** Returns the stamp of a topic's newest stamped record, among the last few of each partition. */
  public static Optional<Stamp> newestStamp(Connection kafka, String topic, int count) {
    var partitions = Topics.partitions(topic, count);
    NavigableMap<Long, Stamp> stamps = new TreeMap<>();
    try (var reader = reader(kafka)) {
      LogReader.forEach(
          reader,
          tails(
              kafka.topics().startOffsets(partitions),
              kafka.topics().endOffsets(partitions),
              OLDER_RECORDS),
          record -> Stamp.of(record).ifPresent(stamp -> stamps.put(record.timestamp(), stamp)));
    }
    return Optional.ofNullable(stamps.lastEntry()).map(Map.Entry::getValue);
  }

  /** Refuses a writer that was uncoordinated within the wait, and reports an earlier one. */
  void checkRecent(int count, Duration wait, PlanDraft plan) {
    Instant now = Instant.now();
    Instant since = now.minus(wait);
    var partitions = Topics.partitions(growth.topic(), count);
    Map<TopicPartition, Long> firsts = kafka.topics().offsetsSince(partitions, since);
    Map<TopicPartition, Long> ends = kafka.topics().endOffsets(partitions);
    List<Stretch> recent = tails(firsts, ends, RECORDS_PER_LOOK);
    Map<Integer, Long> firstRecent = new HashMap<>();
    long[] stamped = {0};
    NavigableMap<Long, String> older = new TreeMap<>();
    java.util.function.Consumer<ConsumerRecord<byte[], byte[]>> judge =
        record -> {
          long age = now.toEpochMilli() - record.timestamp();
          if (age >= 0 && age <= wait.toMillis()) {
            firstRecent.merge(record.partition(), record.offset(), Math::min);
          }
          // A timestamp may be an event's, so what follows a recent record is recent too.
          if (record.key() != null
              && (age <= wait.toMillis()
                  || record.offset()
                      >= firstRecent.getOrDefault(record.partition(), Long.MAX_VALUE))) {
            requireCoordinated(record);
            stamped[0]++;
          } else if (record.key() != null && Stamp.of(record).isEmpty()) {
            older.put(record.timestamp(), place(record));
            older.headMap(older.lastKey()).clear();
          }
        };
    LogReader.forEach(reader, recent, judge);
    boolean sampled =
        recent.stream()
            .anyMatch(stretch -> stretch.start() > firsts.getOrDefault(stretch.partition(), 0L));
    if (sampled) {
      lastBatches(partitions, since, ends)
          .forEach(batch -> LogReader.forEach(reader, List.of(batch), judge));
    }
    LogReader.forEach(
        reader, tails(kafka.topics().startOffsets(partitions), firsts, OLDER_RECORDS), judge);
    plan.finding(
        stamped[0] == 0
            ? "'%s' has no keyed record from the last %d s, so nothing shows that its producers are coordinated."
                .formatted(growth.topic(), wait.toSeconds())
            : String.format(
                Locale.ROOT,
                "Coordinated producers wrote all %,d keyed records %s '%s' in the last %d s.",
                stamped[0],
                sampled ? "sampled from" : "of",
                growth.topic(),
                wait.toSeconds()));
    if (!older.isEmpty()) {
      // Its timestamps may all be old, and then only new offsets show that it is still writing.
      Blocking.sleep(Collections.min(List.of(wait, WATCH)));
      LogReader.forEach(
          reader,
          tails(ends, kafka.topics().endOffsets(partitions), OLDER_RECORDS),
          this::requireCoordinated);
      plan.finding(
          "A producer that is not coordinated last wrote "
              + older.lastEntry().getValue()
              + ". It must not write again.");
    }
  }

  /** Refuses if an uncoordinated producer has written since the last call. The first only marks. */
  void checkArrivals() {
    checkArrivals(Topics.partitions(growth.topic(), growth.to()));
  }

  /** As {@link #checkArrivals()} in the new partitions alone, which is quick enough for a pause. */
  void checkNewPartitions() {
    checkArrivals(TopicSteps.added(growth));
  }

  private void checkArrivals(List<TopicPartition> partitions) {
    Map<TopicPartition, Long> ends = kafka.topics().endOffsets(partitions);
    if (!checkedUpTo.isEmpty()) {
      LogReader.forEach(reader, tails(checkedUpTo, ends, OLDER_RECORDS), this::requireCoordinated);
    }
    checkedUpTo.putAll(ends);
  }

  /**
   * Returns where each idempotent producer wrote last. Brokers remember that, which finds a rare
   * writer among more records than can be read.
   */
  private List<Stretch> lastBatches(
      List<TopicPartition> partitions, Instant since, Map<TopicPartition, Long> ends) {
    Map<Long, Map.Entry<TopicPartition, Long>> byProducer = new HashMap<>();
    try {
      Blocking.await(kafka.admin().describeProducers(partitions).all())
          .forEach(
              (partition, state) ->
                  state.activeProducers().stream()
                      .filter(producer -> producer.lastTimestamp() >= since.toEpochMilli())
                      .forEach(
                          producer ->
                              byProducer.put(
                                  producer.producerId(),
                                  Map.entry(partition, producer.lastTimestamp()))));
    } catch (UnsupportedVersionException before28) {
      return List.of();
    }
    List<Stretch> batches = new ArrayList<>();
    for (var last : byProducer.values().stream().limit(PRODUCERS).toList()) {
      TopicPartition partition = last.getKey();
      long start =
          kafka
              .topics()
              .offsetsSince(List.of(partition), Instant.ofEpochMilli(last.getValue()))
              .getOrDefault(partition, 0L);
      batches.add(
          new Stretch(
              partition,
              start,
              Math.min(start + RECORDS_PER_PRODUCER, ends.getOrDefault(partition, 0L))));
    }
    return batches;
  }

  private void requireCoordinated(ConsumerRecord<byte[], byte[]> record) {
    Optional<Stamp> stamp = Stamp.of(record);
    if (record.key() != null && stamp.isEmpty()) {
      throw new Refusal(
          RefusalCode.UNCOORDINATED_PRODUCER,
          "A producer that is not coordinated wrote "
              + place(record)
              + ", so the order of moved keys could not be kept.",
          "Give every producer KeystayPartitioner and KeystayInterceptor, let none have acks=0 or name a record's"
              + " partition, and run the growth again once that record is older than the wait. If all"
              + " producers are closed, wait 0 seconds. If some cannot be coordinated but place keys"
              + " as Keystay does, allow that.",
          GrowthOption.WAIT,
          GrowthOption.ALLOW_UNCOORDINATED);
    }
    if (stamp.isPresent() && !stamp.get().baseText().equals(growth.base())) {
      throw new Refusal(
          RefusalCode.WRONG_BASE,
          "A producer with base %s, not %s, wrote %s."
              .formatted(stamp.get().baseText(), growth.base(), place(record)),
          "Give the base that the producers use, or mend the one that differs.",
          GrowthOption.BASE);
    }
  }

  private static String place(ConsumerRecord<byte[], byte[]> record) {
    return "key %s to partition %d of '%s', at offset %d and time %s"
        .formatted(
            Printable.key(record.key()),
            record.partition(),
            record.topic(),
            record.offset(),
            Instant.ofEpochMilli(record.timestamp()));
  }

  /** Returns the ends of the stretches between two offsets, with about so many records in all. */
  private static List<Stretch> tails(
      Map<TopicPartition, Long> starts, Map<TopicPartition, Long> ends, int records) {
    int share = Math.max(10, records / ends.size());
    return ends.entrySet().stream()
        .map(
            end ->
                new Stretch(
                    end.getKey(),
                    Math.max(starts.getOrDefault(end.getKey(), 0L), end.getValue() - share),
                    end.getValue()))
        .toList();
  }

  private static Consumer<byte[], byte[]> reader(Connection kafka) {
    return kafka.consumer(Map.of(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_uncommitted"));
  }

  @Override
  public void close() {
    reader.close();
  }
}
