package io.keystay.kafka.gate;

import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.LogReader;
import io.keystay.kafka.internal.client.LogReader.Stretch;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.TopicHistory;
import io.keystay.kafka.internal.placement.Homes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reports records that were written past a cut but not in their key's home. For the polling thread.
 *
 * <p>Records are checked before the application gets them. News of a cut takes a moment to arrive,
 * so what was handed out in that moment is read again and checked then.
 */
final class MisplacementCheck {
  private static final Logger LOG = LoggerFactory.getLogger(GatedConsumer.class);

  private final Consumer<?, ?> consumer;
  private final KeyTap<?> keys;
  private final Connection kafka;
  private final GateConfig config;

  /** For each partition, the offset after the last record that was handed out or reported. */
  private final Map<TopicPartition, Long> seen = new HashMap<>();

  private final Map<TopicPartition, Stretch> unchecked = new HashMap<>();
  private final Map<String, Homes> homes = new HashMap<>();
  private Map<String, TopicHistory> histories = Map.of();

  MisplacementCheck(Consumer<?, ?> consumer, KeyTap<?> keys, Connection kafka, GateConfig config) {
    this.consumer = consumer;
    this.keys = keys;
    this.kafka = kafka;
    this.config = config;
  }

  void learn(Map<String, TopicHistory> latest) {
    if (latest.equals(histories)) {
      return;
    }
    seen.forEach(
        (partition, end) -> {
          List<GrowthRecord> news = new ArrayList<>(history(latest, partition.topic()).growths());
          news.removeAll(history(histories, partition.topic()).growths());
          for (GrowthRecord growth : news) {
            if (partition.partition() < growth.from()
                && growth.appliesAt(partition.partition(), end - 1)) {
              long cut = growth.cut().get(partition.partition());
              unchecked.put(partition, new Stretch(partition, cut, end));
            }
          }
        });
    histories = latest;
    homes.clear();
    keys.tap(latest.keySet());
    Set<TopicPartition> assigned = consumer.assignment();
    forget(seen.keySet().stream().filter(partition -> !assigned.contains(partition)).toList());
  }

  /** While a cut is awaited, what was handed out may yet turn out to lie past it. */
  void forget(Collection<TopicPartition> partitions) {
    partitions.stream()
        .filter(partition -> !history(histories, partition.topic()).isGrowing())
        .forEach(seen::remove);
  }

  void beforePoll() {
    keys.clear();
    if (unchecked.isEmpty()) {
      return;
    }
    try (var reader = kafka.consumer(config.isolation())) {
      var found =
          LogReader.find(reader, List.copyOf(unchecked.values()), r -> isMisplaced(r, r.key()));
      unchecked.clear();
      found.ifPresent(this::report);
    }
  }

  /** If this throws, it has rewound the consumer, and the same records pass the next time. */
  void afterPoll(ConsumerRecords<?, ?> records) {
    ConsumerRecord<?, ?> misplaced = null;
    for (TopicPartition partition : records.partitions()) {
      long firstUnseen = seen.getOrDefault(partition, 0L);
      var batch = records.records(partition);
      if (misplaced == null && histories.containsKey(partition.topic())) {
        misplaced =
            batch.stream()
                .filter(r -> r.offset() >= firstUnseen && isMisplaced(r, keys.keyOf(r)))
                .findFirst()
                .orElse(null);
      }
      if (!batch.isEmpty()) {
        seen.merge(partition, batch.get(batch.size() - 1).offset() + 1, Math::max);
      }
    }
    if (misplaced != null) {
      if (config.failsOnMisplaced()) {
        records.partitions().forEach(partition -> rewind(partition, records));
      }
      report(misplaced);
    }
  }

  private void rewind(TopicPartition partition, ConsumerRecords<?, ?> records) {
    records.records(partition).stream()
        .findFirst()
        .ifPresent(first -> consumer.seek(partition, first.offset()));
  }

  private boolean isMisplaced(ConsumerRecord<?, ?> record, byte @Nullable [] key) {
    return homes
        .computeIfAbsent(record.topic(), topic -> Homes.of(history(histories, topic)))
        .isMisplaced(record, key);
  }

  private void report(ConsumerRecord<?, ?> record) {
    var partition = new TopicPartition(record.topic(), record.partition());
    if (config.failsOnMisplaced()) {
      throw new MisplacedRecordException(partition, record.offset());
    }
    LOG.warn(
        "The record at offset {} of {} is not in its key's home, so that key may be out of order.",
        record.offset(),
        partition);
  }

  private static TopicHistory history(Map<String, TopicHistory> histories, String topic) {
    return histories.getOrDefault(topic, TopicHistory.EMPTY);
  }
}
