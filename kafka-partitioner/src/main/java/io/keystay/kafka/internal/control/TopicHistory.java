package io.keystay.kafka.internal.control;

import static java.util.Comparator.comparingInt;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.TopicDescription;

/**
 * The recorded placements of one topic: its adoption, and each growth.
 *
 * @param growths the newest first
 */
public record TopicHistory(Optional<TopicRecord> adoption, List<GrowthRecord> growths) {
  public static final TopicHistory EMPTY = new TopicHistory(Optional.empty(), List.of());

  public TopicHistory {
    growths = growths.stream().sorted(comparingInt(GrowthRecord::from).reversed()).toList();
  }

  public static TopicHistory of(ControlState control, TopicDescription topic) {
    return of(control, topic.name(), idOf(topic));
  }

  public static TopicHistory of(ControlState control, String topic, String topicId) {
    return of(control, topic, topicId::equals);
  }

  /** Returns what is recorded about other topics of the same name: deleted or mirrored ones. */
  public static TopicHistory ofNamesakes(ControlState control, TopicDescription topic) {
    return of(control, topic.name(), id -> !id.equals(idOf(topic)));
  }

  private static TopicHistory of(ControlState control, String topic, Predicate<String> ids) {
    Map<Integer, GrowthRecord> byFrom = new HashMap<>();
    for (String kind : List.of(GrowthRecord.KEY_PREFIX, GrowthRecord.SWITCH_PREFIX)) {
      control.records(kind + topic + "/").stream()
          .map(GrowthRecord::of)
          .filter(growth -> ids.test(growth.topicId()))
          .forEach(growth -> byFrom.put(growth.from(), growth));
    }
    return new TopicHistory(
        control
            .get(TopicRecord.KEY_PREFIX + topic)
            .map(TopicRecord::of)
            .filter(record -> ids.test(record.topicId())),
        List.copyOf(byFrom.values()));
  }

  /** Returns the topic's switches whose command died before it wrote their cuts for every gate. */
  public static List<GrowthRecord> unpublishedSwitches(
      ControlState control, TopicDescription topic) {
    return of(control, topic).growths().stream()
        .filter(growth -> growth.isCutover() && growth.hasCut())
        .filter(
            growth ->
                !control
                    .get(growth.toControlRecord().key())
                    .map(GrowthRecord::of)
                    .equals(Optional.of(growth)))
        .toList();
  }

  /** Returns a topic's id as records hold it. Brokers before 2.8 give every topic the same one. */
  public static String idOf(TopicDescription topic) {
    return topic.topicId().toString();
  }

  /** Returns the names of the topics that have a record, in order. Some may no longer exist. */
  public static List<String> topics(ControlState control) {
    return Stream.of(TopicRecord.KEY_PREFIX, GrowthRecord.KEY_PREFIX)
        .flatMap(kind -> control.records(kind).stream())
        .map(record -> record.key().split("/", -1)[1])
        .distinct()
        .sorted()
        .toList();
  }

  /**
   * Returns the recorded base, given how many partitions the topic has. A growth that never added
   * its partitions binds nobody, and the next one replaces it.
   */
  public Optional<String> base(int partitions) {
    return adoption
        .map(TopicRecord::base)
        .or(
            () ->
                growths.stream()
                    .filter(growth -> growth.from() < partitions)
                    .findFirst()
                    .map(GrowthRecord::base));
  }

  /**
   * Returns how many of the topic's partitions a coordinated producer uses: all, if no base is
   * recorded.
   */
  public int activeCount(int partitions) {
    if (base(partitions).isEmpty()) {
      return partitions;
    }
    int active = adoption.map(TopicRecord::partitions).orElse(0);
    for (GrowthRecord growth : growths) {
      int reached = growth.isCutover() ? growth.from() : Math.min(growth.to(), partitions);
      active = Math.max(active, growth.hasCut() ? growth.to() : reached);
    }
    return active;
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
}
