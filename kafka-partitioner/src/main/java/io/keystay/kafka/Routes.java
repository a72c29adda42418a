package io.keystay.kafka;

import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import org.apache.kafka.common.Cluster;
import org.jspecify.annotations.Nullable;

/**
 * Finds the {@link Route} of a topic. Thread-safe.
 *
 * <p>The producer makes a new {@link Cluster} at each metadata refresh and never changes one, so
 * routes are kept for one cluster, by identity, and dropped with it. Memory thus follows the topics
 * in use, however many come and go. Around a refresh, threads may hold different clusters and drop
 * each other's routes, which costs a few allocations.
 */
final class Routes implements AutoCloseable {
  private final KeystayConfig config;
  private final RepeatedCalls repeats;
  private final BoundedTopics boundedTopics;
  private final PartitionCounts counts = new PartitionCounts();
  private volatile @Nullable Snapshot current;

  Routes(KeystayConfig config, RepeatedCalls repeats) {
    this.config = config;
    this.repeats = repeats;
    this.boundedTopics = new BoundedTopics(config.clientId(), config.loadFactor());
  }

  @SuppressWarnings("ReferenceEquality") // Equal objects that are not the same take the longer way.
  Route of(String topic, Cluster cluster) {
    Snapshot snapshot = current;
    if (snapshot == null || snapshot.cluster != cluster) {
      current = snapshot = new Snapshot(cluster, newRoute(topic, cluster));
    }
    // Most producers write one topic, and a map lookup would cost them as much as hashing the key.
    if (snapshot.firstTopic == topic) {
      return snapshot.first;
    }
    Route route = snapshot.byTopic.get(topic);
    return route != null
        ? route
        : snapshot.byTopic.computeIfAbsent(topic, t -> newRoute(t, cluster));
  }

  @Override
  public void close() {
    boundedTopics.close();
  }

  private Route newRoute(String topic, Cluster cluster) {
    return new Route(
        topic,
        counts.of(topic, cluster),
        cluster,
        () -> config.bases().require(topic),
        config,
        repeats,
        boundedTopics);
  }

  private static final class Snapshot {
    final Cluster cluster;
    final String firstTopic;
    final Route first;
    final ConcurrentMap<String, Route> byTopic = new ConcurrentHashMap<>();

    Snapshot(Cluster cluster, Route first) {
      this.cluster = cluster;
      this.firstTopic = first.topic();
      this.first = first;
      byTopic.put(firstTopic, first);
    }
  }
}
