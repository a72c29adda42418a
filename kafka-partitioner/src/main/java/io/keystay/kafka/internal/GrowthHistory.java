package io.keystay.kafka.internal;

import static java.util.Comparator.comparingInt;

import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.admin.TopicDescription;
import org.jspecify.annotations.Nullable;

/**
 * The recorded growths of one topic.
 *
 * @param growths the newest first
 */
public record GrowthHistory(List<GrowthRecord> growths) {
  public static final GrowthHistory EMPTY = new GrowthHistory(List.of());

  public GrowthHistory {
    growths = growths.stream().sorted(comparingInt(GrowthRecord::from).reversed()).toList();
  }

  /** Reads the history of a topic that may not exist. */
  public static GrowthHistory read(Connection kafka, String topic) {
    List<ControlRecord> records = ControlTopic.read(kafka, GrowthRecord.keyPrefix(topic));
    return kafka.describe(topic).map(found -> of(found, records)).orElse(EMPTY);
  }

  /** Returns a topic's history as far as a view has read. */
  public static GrowthHistory of(TopicDescription topic, ControlTopic view) {
    return of(topic, view.records(GrowthRecord.keyPrefix(topic.name())));
  }

  private static GrowthHistory of(TopicDescription topic, List<ControlRecord> records) {
    String id = topic.topicId().toString();
    return new GrowthHistory(
        records.stream().map(GrowthRecord::of).filter(g -> g.topicId().equals(id)).toList());
  }

  /** Returns whether the latest growth still lacks its cut. */
  public boolean isGrowing() {
    return !growths.isEmpty() && !growths.get(0).hasCut();
  }

  /** Returns the growth that has added partitions to a topic of this size, and lacks its cut. */
  public Optional<GrowthRecord> unfinished(int partitions) {
    return latest().filter(growth -> !growth.hasCut() && growth.from() < partitions);
  }

  public Optional<GrowthRecord> latest() {
    return growths.stream().findFirst();
  }

  /** Returns the growth whose cut a partition has to wait for. */
  public Optional<GrowthRecord> origin(int partition) {
    return growths.stream().filter(growth -> growth.holds(partition)).findFirst();
  }

  /**
   * Returns whether a record lies where no producer should have put it. Keys move only to new
   * partitions, so a key that is at home under a later count was at home under this one too.
   */
  public boolean isMisplaced(int partition, long offset, byte @Nullable [] key) {
    for (GrowthRecord growth : growths) {
      if (growth.governs(partition, offset)) {
        return key != null && growth.placement().partitionOf(key) != partition;
      }
    }
    return false;
  }
}
