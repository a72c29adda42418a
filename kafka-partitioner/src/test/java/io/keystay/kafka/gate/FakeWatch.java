package io.keystay.kafka.gate;

import io.keystay.kafka.internal.client.LogReader.Stretch;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.TopicHistory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** A cluster with one topic, which says only what a test tells it to. */
final class FakeWatch implements Watch {
  static final String TOPIC = "orders";

  final Map<TopicPartition, Hold> holds = new HashMap<>();
  final List<ConsumerRecord<byte[], byte[]>> log = new ArrayList<>();
  Map<TopicPartition, OffsetAndMetadata> commits = Map.of();
  Report report = Report.NOTHING;
  int reports;
  RuntimeException failure;
  boolean awaitsRejoin;
  boolean closed;
  private Map<String, Topic> topics = Map.of();

  /** Sets the topic's state. The gate's group has known it since it had {@code firstCount}. */
  void show(int partitions, int firstCount, GrowthRecord... growths) {
    var history = new TopicHistory(Optional.empty(), List.of(growths));
    topics = Map.of(TOPIC, new Topic("id", partitions, firstCount, history));
  }

  @Override
  public Map<String, Topic> follow(Set<String> names) {
    if (failure != null) {
      throw failure;
    }
    return topics;
  }

  @Override
  public Map<String, Topic> topics() {
    return topics;
  }

  @Override
  public void judge(Hold hold) {
    holds.put(hold.partition(), hold);
  }

  @Override
  public void report(Report latest) {
    report = latest;
    reports++;
  }

  @Override
  public Map<TopicPartition, OffsetAndMetadata> commits() {
    return commits;
  }

  @Override
  public boolean awaitsRejoin(int generation) {
    return awaitsRejoin;
  }

  @Override
  public void read(List<Stretch> stretches, Consumer<ConsumerRecord<byte[], byte[]>> action) {
    if (failure != null) {
      throw failure;
    }
    for (Stretch stretch : stretches) {
      log.stream()
          .filter(record -> record.partition() == stretch.partition().partition())
          .filter(record -> record.offset() >= stretch.start() && record.offset() < stretch.end())
          .forEach(action);
    }
  }

  @Override
  public void close() {
    closed = true;
  }
}
