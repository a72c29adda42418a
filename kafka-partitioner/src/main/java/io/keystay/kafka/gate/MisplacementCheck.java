package io.keystay.kafka.gate;

import static java.util.Objects.requireNonNull;

import io.keystay.kafka.gate.Watch.Topic;
import io.keystay.kafka.internal.client.LogReader.Stretch;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.placement.Homes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Reports records that were written past a cut but not in their key's home. For the polling thread.
 *
 * <p>Records are checked before the application gets them. News of a cut takes a moment to arrive,
 * so what was handed out in that moment is read again and checked then.
 *
 * <p>A check costs a good part of what Kafka spends on a small record. So a consumer that reads
 * more than {@link #CHECKS_PER_SECOND} has a sample checked, until one is found. A producer that
 * misplaces records does so with every key that moved, and shows in a sample at once.
 */
final class MisplacementCheck {
  static final int CHECKS_PER_SECOND = 50_000;

  /** Not an exception, because containers catch those, and poll on. */
  private static final class Unaccepted extends Error {
    private static final long serialVersionUID = 1;

    Unaccepted(MisplacedRecordException cause) {
      super("The consumer was polled again past a misplaced record. " + cause.getMessage(), cause);
    }
  }

  private final Consumer<?, ?> consumer;
  private final Watch watch;
  private final KeyBytes keys;
  private final GateConfig config;
  private final AtomicLong count = new AtomicLong();
  private final Interval second = new Interval(Duration.ofSeconds(1));
  private final Interval warnings = new Interval(Duration.ofMinutes(1));

  /** For each partition, the offset after the last record that was polled. */
  private final Map<TopicPartition, Long> seen = new HashMap<>();

  /** For each partition, the offset after the last misplaced record. None is reported twice. */
  private final Map<TopicPartition, Long> reported = new HashMap<>();

  private final Map<TopicPartition, Stretch> unchecked = new HashMap<>();
  private final Map<String, Homes> homes = new HashMap<>();

  /** For each topic, whether the first guessed key that looked misplaced was the stored one. */
  private final Map<String, Boolean> guessesHold = new HashMap<>();

  private Map<String, Topic> topics = Map.of();
  private long allowance;
  private boolean checking;
  private @Nullable MisplacedRecordException thrown;

  MisplacementCheck(Consumer<?, ?> consumer, Watch watch, KeyBytes keys, GateConfig config) {
    this.consumer = consumer;
    this.watch = watch;
    this.keys = keys;
    this.config = config;
  }

  /** Returns how many misplaced records were found. Any thread may call it. */
  long count() {
    return count.get();
  }

  void learn(Map<String, Topic> latest) {
    seen.forEach(
        (partition, end) -> {
          var news = new ArrayList<>(Watch.history(latest, partition.topic()).growths());
          news.removeAll(Watch.history(topics, partition.topic()).growths());
          for (GrowthRecord growth : news) {
            if (partition.partition() < growth.from()
                && growth.appliesAt(partition.partition(), end - 1)) {
              long cut = growth.cut().get(partition.partition());
              unchecked.put(partition, new Stretch(partition, cut, end));
            }
          }
        });
    topics = latest;
    homes.clear();
    latest.forEach(
        (name, topic) -> {
          if (!topic.history().growths().isEmpty() && !config.isBounded(name)) {
            homes.put(name, Homes.of(topic.history()));
          }
        });
    var assigned = consumer.assignment();
    forget(seen.keySet().stream().filter(partition -> !assigned.contains(partition)).toList());
  }

  /** While a cut is awaited, what was handed out may yet turn out to lie past it. */
  void forget(Collection<TopicPartition> partitions) {
    partitions.stream()
        .filter(partition -> !Watch.history(topics, partition.topic()).isGrowing())
        .forEach(seen::remove);
  }

  void requireAccepted() {
    if (thrown != null && !thrown.isAccepted()) {
      throw new Unaccepted(thrown);
    }
  }

  void beforePoll() {
    if (!homes.isEmpty() && second.elapse()) {
      allowance = CHECKS_PER_SECOND;
    }
    checking = !homes.isEmpty() && (allowance > 0 || count() > 0);
    keys.expect(checking);
    if (!unchecked.isEmpty()) {
      List<ConsumerRecord<byte[], byte[]>> found = new ArrayList<>();
      watch.read(
          List.copyOf(unchecked.values()),
          record -> {
            if (isMisplaced(record, record.key())) {
              found.add(record);
            }
          });
      unchecked.clear();
      if (!found.isEmpty()) {
        report(found, found.get(0).key());
      }
    }
  }

  /** If this throws, it has rewound the consumer, so the same records come again. */
  void afterPoll(ConsumerRecords<?, ?> records) {
    try {
      List<ConsumerRecord<?, ?>> found = checking ? findMisplaced(records) : List.of();
      for (TopicPartition partition : records.partitions()) {
        var batch = records.records(partition);
        if (!batch.isEmpty()) {
          seen.merge(partition, batch.get(batch.size() - 1).offset() + 1, Math::max);
        }
      }
      if (!found.isEmpty()) {
        report(found, requireNonNull(keys.of(found.get(0))));
      }
    } catch (RuntimeException e) {
      for (TopicPartition partition : records.partitions()) {
        records.records(partition).stream()
            .findFirst()
            .ifPresent(first -> consumer.seek(partition, first.offset()));
      }
      throw e;
    }
  }

  private List<ConsumerRecord<?, ?>> findMisplaced(ConsumerRecords<?, ?> records) {
    List<ConsumerRecord<?, ?>> found = new ArrayList<>();
    for (TopicPartition partition : records.partitions()) {
      Homes rule = homes.get(partition.topic());
      if (rule != null && guessesHold.getOrDefault(partition.topic(), true)) {
        long firstUnreported = reported.getOrDefault(partition, 0L);
        for (ConsumerRecord<?, ?> record : records.records(partition)) {
          allowance--;
          if (record.offset() >= firstUnreported
              && rule.isMisplaced(record, keys.of(record))
              && (!keys.isGuess() || guessHolds(partition, record))) {
            found.add(record);
          }
        }
      }
    }
    return found;
  }

  private boolean guessHolds(TopicPartition partition, ConsumerRecord<?, ?> record) {
    if (!guessesHold.containsKey(partition.topic())) {
      watch.read(
          List.of(new Stretch(partition, record.offset(), record.offset() + 1)),
          stored -> {
            boolean same = Arrays.equals(stored.key(), keys.of(record));
            guessesHold.put(partition.topic(), same);
            if (!same) {
              Gate.LOG.info(
                  "The keys of {} are not stored as Kafka's serializers would, so this consumer"
                      + " does not look for misplaced records there.",
                  partition.topic());
            }
          });
    }
    return guessesHold.getOrDefault(partition.topic(), false);
  }

  private boolean isMisplaced(ConsumerRecord<?, ?> record, byte @Nullable [] key) {
    Homes rule = homes.get(record.topic());
    return rule != null && rule.isMisplaced(record, key);
  }

  /** Counts all the records, and names the first, whose key is given. */
  private void report(List<? extends ConsumerRecord<?, ?>> found, byte[] key) {
    long total = count.addAndGet(found.size());
    found.forEach(
        r ->
            reported.merge(
                new TopicPartition(r.topic(), r.partition()), r.offset() + 1, Math::max));
    ConsumerRecord<?, ?> first = found.get(0);
    var partition = new TopicPartition(first.topic(), first.partition());
    if (config.failsOnMisplaced()) {
      thrown = new MisplacedRecordException(partition, first.offset(), key);
      throw thrown;
    }
    if (warnings.elapse()) {
      Gate.LOG.warn(
          "{} This consumer has met {} such records.",
          MisplacedRecordException.describe(partition, first.offset(), key),
          total);
    }
  }
}
