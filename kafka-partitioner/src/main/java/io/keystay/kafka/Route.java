package io.keystay.kafka;

import java.util.function.Supplier;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/** How one topic's records are placed under one version of the metadata. Thread-safe. */
final class Route {
  private final String topic;
  private final int partitions;
  private final boolean isBounded;
  private final Supplier<Base> base;
  private final KeystayConfig config;
  private final RepeatedCalls repeats;
  private final BoundedTopics boundedTopics;
  private final StickyPartition sticky;

  // The first keyed record sets one of these, so a topic that gets none needs no base and no ring.
  // Both have only final fields, and threads that race to set one set equal values.
  private @Nullable Placement strict;
  private @Nullable BoundedPlacement bounded;

  Route(
      String topic,
      int partitions,
      Cluster cluster,
      Supplier<Base> base,
      KeystayConfig config,
      RepeatedCalls repeats,
      BoundedTopics boundedTopics) {
    this.topic = topic;
    this.partitions = partitions;
    this.isBounded = config.isBounded(topic);
    this.base = base;
    this.config = config;
    this.repeats = repeats;
    this.boundedTopics = boundedTopics;
    this.sticky = new StickyPartition(topic, partitions, cluster, config.batchSize());
  }

  String topic() {
    return topic;
  }

  int partition(byte @Nullable [] key, byte @Nullable [] value) {
    Placement placement = strict;
    return placement != null && key != null ? placement.partitionOf(key) : choose(key, value);
  }

  private int choose(byte @Nullable [] key, byte @Nullable [] value) {
    if (key == null || config.ignoreKeys() || isBounded) {
      return partitionByCount(key, value);
    }
    Placement placement = placement();
    strict = placement;
    return placement.partitionOf(key);
  }

  /**
   * Handles the routes that count what they place, and so must see each record only once. A strict
   * route never takes an earlier answer: the caller may have put another key in the same array.
   */
  private int partitionByCount(byte @Nullable [] key, byte @Nullable [] value) {
    int partition = repeats.earlierAnswer(topic, key);
    if (partition == RepeatedCalls.NONE) {
      partition =
          key == null || config.ignoreKeys()
              ? sticky.partition(key, value)
              : bounded().partitionOf(key);
      repeats.remember(topic, key, partition);
    }
    return partition;
  }

  private BoundedPlacement bounded() {
    BoundedPlacement known = bounded;
    if (known == null) {
      bounded = known = boundedTopics.of(topic, placement());
    }
    return known;
  }

  Placement placement() {
    Base given = base.get();
    try {
      return Placement.of(given, partitions);
    } catch (IllegalArgumentException e) {
      throw new ConfigException(
          "Cannot place keys in the topic %s with its base from %s. %s"
              .formatted(topic, KeystayConfig.BASE_PARTITIONS_CONFIG, e.getMessage()));
    }
  }
}
