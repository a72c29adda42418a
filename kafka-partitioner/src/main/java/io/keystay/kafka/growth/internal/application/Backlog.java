package io.keystay.kafka.growth.internal.application;

import static java.util.stream.Collectors.toMap;

import io.keystay.kafka.Placement;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.LogReader;
import io.keystay.kafka.internal.client.LogReader.Stretch;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.ControlState;
import io.keystay.kafka.internal.control.CopiedRanges;
import io.keystay.kafka.internal.control.Manifest.Source;
import io.keystay.kafka.internal.control.MoveMarker;
import io.keystay.kafka.internal.placement.Homes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * The records that a stopped application has yet to process. Offsets alone cannot tell, since
 * transaction markers, moved values and the originals of resent records take offsets too.
 */
final class Backlog implements AutoCloseable {

  private final Application application;
  private final Map<TopicPartition, OffsetAndMetadata> commits;
  private final Map<String, CopiedRanges> resent = new HashMap<>();
  private final Map<String, List<CopiedRanges>> movedValues = new HashMap<>();
  private final Map<Source, Placement> placements = new HashMap<>();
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

    this.application = application;
    this.commits = kafka.groups().committed(application.id());
    ControlState control = ControlTopic.read(kafka);
    for (Source source : application.sources()) {
      String topic = source.topic();
      CopiedRanges.resent(control, application.id(), application.topic(topic))
          .ifPresent(copied -> resent.put(topic, copied));
      if (!application.movesKeys()) {
        movedValues.put(topic, CopiedRanges.values(control, application.topic(topic)));
      }
      stretches.put(
          topic, measure(kafka, topic, grown ? application.to() : application.count(topic)));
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

  /** Returns the first such record of any partition. It waits for open transactions to end. */
  Optional<ConsumerRecord<byte[], byte[]>> first(Source source) {
    return LogReader.find(consumer, stretches(source), this::isWork);
  }

  /** Returns the offset of a stretch's first such record, or its end. */
  long firstOffset(Stretch stretch) {
    return LogReader.find(consumer, List.of(stretch), this::isWork)
        .map(ConsumerRecord::offset)
        .orElse(stretch.end());
  }

  /** Returns the offset of a stretch's first record that has not been resent, or its end. */
  long firstOffsetNotResent(Stretch stretch) {
    return LogReader.find(consumer, List.of(stretch), record -> !wasResent(record))
        .map(ConsumerRecord::offset)
        .orElse(stretch.end());
  }

  /** Shows every such record, those of each partition in order. */
  void forEach(Source source, Consumer<ConsumerRecord<byte[], byte[]>> action) {
    forEach(stretches(source), action);
  }

  /** As {@link #forEach}, from the first record of a time on, whether it is consumed or not. */
  void forEachSince(Source source, long time, Consumer<ConsumerRecord<byte[], byte[]>> action) {
    var firsts =
        consumer.offsetsForTimes(
            stretches(source).stream().collect(toMap(Stretch::partition, stretch -> time)));
    List<Stretch> since = new ArrayList<>();
    for (Stretch rest : stretches(source)) {
      Optional.ofNullable(firsts.get(rest.partition()))
          .ifPresent(first -> since.add(new Stretch(rest.partition(), first.offset(), rest.end())));
    }
    forEach(since, action);
  }

  /** Shows the last records that the application has consumed, up to so many of each partition. */
  void forEachConsumed(Source source, int most, Consumer<ConsumerRecord<byte[], byte[]>> action) {
    forEach(
        stretches(source).stream()
            .map(
                rest ->
                    new Stretch(rest.partition(), Math.max(0, rest.start() - most), rest.start()))
            .toList(),
        action);
  }

  private void forEach(List<Stretch> read, Consumer<ConsumerRecord<byte[], byte[]>> action) {
    LogReader.forEach(
        consumer,
        read,
        record -> {
          if (isWork(record)) {
            action.accept(record);
          }
        });
  }

  /** Returns any such record that is away from its home under the new count. */
  Optional<ConsumerRecord<byte[], byte[]>> findMisplaced(Source source) {
    return LogReader.find(consumer, stretches(source), r -> isWork(r) && isMisplaced(source, r));
  }

  /**
   * Returns whether a record would stop the grown application. If its keys stay where they are, it
   * skips the originals of moved values by itself, and reads their copies.
   */
  boolean isMisplaced(Source source, ConsumerRecord<byte[], byte[]> record) {
    return !Homes.isAtHome(placements.computeIfAbsent(source, application::placement), record)
        && !wasMoved(record);
  }

  boolean hasOriginalsOfMovedValues(Source source) {
    return LogReader.find(consumer, stretches(source), r -> isWork(r) && wasMoved(r)).isPresent();
  }

  /** Returns whether the application has processed a record of the partition since its reset. */
  boolean hasProcessed(Source source, int partition) {
    return metadata(List.of(source.topic()), partition).time() != CommitMetadata.NEVER;
  }

  Optional<OffsetAndMetadata> commit(TopicPartition partition) {
    return Optional.ofNullable(commits.get(partition));
  }

  /** Returns what a task of this partition has committed, over all the given sources. */
  CommitMetadata metadata(List<String> sources, int partition) {
    return sources.stream()
        .flatMap(t -> Optional.ofNullable(commits.get(new TopicPartition(t, partition))).stream())
        .map(commit -> CommitMetadata.decode(commit.metadata()))
        .reduce(CommitMetadata.NONE, CommitMetadata::merge);
  }

  @Override
  public void close() {
    consumer.close();
  }

  private List<Stretch> measure(Connection kafka, String topic, int count) {
    List<TopicPartition> partitions = Topics.partitions(topic, count);
    Map<TopicPartition, Long> starts = new HashMap<>(kafka.topics().startOffsets(partitions));
    Map<TopicPartition, Long> ends = kafka.topics().endOffsets(partitions);
    commits.forEach(
        (p, commit) -> starts.computeIfPresent(p, (same, s) -> Math.max(s, commit.offset())));
    return partitions.stream()
        .map(p -> new Stretch(p, starts.getOrDefault(p, 0L), ends.getOrDefault(p, 0L)))
        .toList();
  }

  /**
   * A copy from a growth that the application has been through is all that it will get of a row.
   */
  private boolean isWork(ConsumerRecord<byte[], byte[]> record) {
    if (MoveMarker.isOn(record)) {
      return !MoveMarker.deletesOriginal(record)
          && record.partition() < application.from(record.topic())
          && application.from(record.topic()) < application.to();
    }
    return !wasResent(record);
  }

  private boolean wasMoved(ConsumerRecord<byte[], byte[]> record) {
    return movedValues.getOrDefault(record.topic(), List.of()).stream()
        .anyMatch(ranges -> Homes.hasCopy(ranges, record));
  }

  private boolean wasResent(ConsumerRecord<byte[], byte[]> record) {
    CopiedRanges ranges = resent.get(record.topic());
    return ranges != null && Homes.hasCopy(ranges, record);
  }
}
