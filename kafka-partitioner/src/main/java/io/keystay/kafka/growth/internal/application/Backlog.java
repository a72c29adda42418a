package io.keystay.kafka.growth.internal.application;

import io.keystay.kafka.Placement;
import io.keystay.kafka.growth.internal.move.Move;
import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.LogReader;
import io.keystay.kafka.internal.client.LogReader.Stretch;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.ControlState;
import io.keystay.kafka.internal.control.Copied;
import io.keystay.kafka.internal.control.Manifest.Source;
import io.keystay.kafka.internal.placement.Homes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupAuthorizationException;

/**
 * The records that a stopped application has yet to process. Offsets alone cannot tell, since
 * transaction markers, moved values and the originals of resent records take offsets too.
 */
final class Backlog implements AutoCloseable {
  private final Connection kafka;
  private final Application application;
  private final Map<TopicPartition, OffsetAndMetadata> commits;
  private final Map<String, Copied> resent = new HashMap<>();
  private final Map<String, List<Stretch>> stretches = new HashMap<>();
  private final KafkaConsumer<byte[], byte[]> consumer;

  /**
   * Takes the commits and end offsets of this moment, for sources that have their planned counts.
   */
  static Backlog asPlanned(Connection kafka, Application application) {
    return new Backlog(kafka, application, false);
  }

  /** As {@link #asPlanned}, once all sources have grown. */
  static Backlog asGrown(Connection kafka, Application application) {
    return new Backlog(kafka, application, true);
  }

  private Backlog(Connection kafka, Application application, boolean grown) {
    this.kafka = kafka;
    this.application = application;
    this.commits = kafka.groups().committed(application.id());
    ControlState control = ControlTopic.read(kafka);
    for (Source source : application.sources()) {
      String topic = source.topic();
      Copied.resent(control, application.id(), application.topic(topic))
          .ifPresent(copied -> resent.put(topic, copied));
      stretches.put(topic, measure(topic, grown ? application.to() : application.count(topic)));
    }
    String isolation = application.manifest().isolation();
    this.consumer = kafka.consumer(Map.of(ConsumerConfig.ISOLATION_LEVEL_CONFIG, isolation));
  }

  /** Returns each partition's offsets from the commit to the end, in the order of partitions. */
  List<Stretch> stretches(Source source) {
    return stretches.getOrDefault(source.topic(), List.of());
  }

  /** Returns whether an open transaction keeps the application from reading to the end. */
  boolean isHeldUp(Source source) {
    var readable = consumer.endOffsets(stretches(source).stream().map(Stretch::partition).toList());
    return stretches(source).stream()
        .anyMatch(stretch -> readable.getOrDefault(stretch.partition(), 0L) < stretch.end());
  }

  /** Returns any such record that matches. It waits for open transactions to end. */
  Optional<ConsumerRecord<byte[], byte[]>> find(
      Source source, Predicate<ConsumerRecord<byte[], byte[]>> matches) {
    return LogReader.find(consumer, stretches(source), r -> isWork(r) && matches.test(r));
  }

  /** Returns any such record that is away from its home under the new count. */
  Optional<ConsumerRecord<byte[], byte[]>> findMisplaced(Source source) {
    Placement placement = application.placement(source);
    return find(source, record -> Homes.isMisplaced(placement, record));
  }

  /** Returns whether the application has processed any record of the source since its reset. */
  boolean hasProcessed(Source source) {
    return stretches(source).stream()
        .map(stretch -> metadata(List.of(source.topic()), stretch.partition().partition()))
        .anyMatch(metadata -> metadata.time() != CommitMetadata.NEVER);
  }

  /** Returns what a task of this partition has committed, over all the given sources. */
  CommitMetadata metadata(List<String> sources, int partition) {
    return sources.stream()
        .flatMap(t -> Optional.ofNullable(commits.get(new TopicPartition(t, partition))).stream())
        .map(commit -> CommitMetadata.decode(commit.metadata()))
        .reduce(CommitMetadata.NONE, CommitMetadata::merge);
  }

  /**
   * Commits each new partition at its first such record, whatever {@code auto.offset.reset} says,
   * and with the times of the old ones. Any partition's commit also passes the moved values in it.
   */
  void commitStarts() {
    Map<TopicPartition, OffsetAndMetadata> starts = new HashMap<>();
    for (Source source : application.sources()) {
      List<String> topic = List.of(source.topic());
      int from = application.from(source.topic());
      Map<Integer, Long> firsts = new HashMap<>();
      find(
          source,
          record -> {
            firsts.putIfAbsent(record.partition(), record.offset());
            return false;
          });
      CommitMetadata merged = CommitMetadata.NONE;
      for (Stretch rest : stretches(source)) {
        int partition = rest.partition().partition();
        merged = merged.merge(metadata(topic, partition));
        OffsetAndMetadata commit = commits.get(rest.partition());
        long start = firsts.getOrDefault(partition, rest.end());
        // A new partition may have a bare commit, from the growth of another reader of the topic.
        if (partition >= from || start > (commit == null ? rest.start() : commit.offset())) {
          String metadata =
              commit == null || partition >= from ? merged.encode() : commit.metadata();
          starts.put(rest.partition(), new OffsetAndMetadata(start, metadata));
        }
      }
    }
    commit(starts);
  }

  /** Commits the same offsets again, which finds a missing permission and changes nothing. */
  void requireCommittable() {
    Map<TopicPartition, OffsetAndMetadata> same = new HashMap<>(commits);
    same.keySet().removeIf(partition -> !stretches.containsKey(partition.topic()));
    try {
      commit(same);
    } catch (GroupAuthorizationException e) {
      throw new Refusal(
          RefusalCode.NOT_PERMITTED,
          "You may not commit offsets for group '" + application.id() + "'.",
          "Growth needs the permission Read on the application's group.");
    }
  }

  private void commit(Map<TopicPartition, OffsetAndMetadata> offsets) {
    kafka.groups().commit(application.id(), offsets);
  }

  @Override
  public void close() {
    consumer.close();
  }

  private List<Stretch> measure(String topic, int count) {
    List<TopicPartition> partitions = Topics.partitions(topic, count);
    Map<TopicPartition, Long> starts = new HashMap<>(kafka.topics().startOffsets(partitions));
    Map<TopicPartition, Long> ends = kafka.topics().endOffsets(partitions);
    commits.forEach(
        (p, commit) -> starts.computeIfPresent(p, (same, s) -> Math.max(s, commit.offset())));
    return partitions.stream()
        .map(p -> new Stretch(p, starts.getOrDefault(p, 0L), ends.getOrDefault(p, 0L)))
        .toList();
  }

  private boolean isWork(ConsumerRecord<byte[], byte[]> record) {
    Copied copied = resent.get(record.topic());
    return !Move.isMarked(record) && (copied == null || !Homes.hasCopy(copied, record));
  }
}
