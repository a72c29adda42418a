package io.keystay.kafka.gate;

import io.keystay.kafka.gate.Watch.Topic;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.GatePresence;
import io.keystay.kafka.internal.control.TopicHistory;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.TopicDescription;

/** The topics that a gate reads, with what the control topic says of them. Thread-safe. */
final class FollowedTopics implements AutoCloseable {
  /** Callers try again, and holds must not go unjudged for long meanwhile. */
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  private final Connection kafka;
  private final String group;
  private final ControlTopic control;
  private Set<String> names = Set.of();
  private volatile Map<String, Topic> topics = Map.of();
  private volatile boolean hasControlTopic;

  FollowedTopics(Connection kafka, String group) {
    this.kafka = kafka;
    this.group = group;
    this.control = new ControlTopic(kafka, PATIENCE);
  }

  /**
   * Returns the last known state of each topic, and the same map until one changes. A lagging
   * broker that denies a topic must not end its holds.
   */
  Map<String, Topic> topics() {
    return topics;
  }

  boolean hasControlTopic() {
    return hasControlTopic;
  }

  /** Returns whether a recorded growth has yet to add its partitions. */
  boolean lacksPartitions() {
    return topics.values().stream()
        .anyMatch(t -> t.history().latest().filter(g -> g.to() > t.partitions()).isPresent());
  }

  /**
   * Follows these topics from now on, and returns those that exist. It needs the control topic only
   * for partitions that it has not seen before, so an ordinary rebalance works without it.
   */
  synchronized Map<String, Topic> follow(Set<String> wanted) {
    names = Set.copyOf(wanted);
    return update(false);
  }

  synchronized void refresh() {
    update(true);
  }

  /**
   * A broker may lag, but one that knows of a new partition also knows of the control topic, which
   * is older. That is why one request asks about both.
   */
  private Map<String, Topic> update(boolean readControl) {
    Set<String> asked = new HashSet<>(names);
    asked.add(ControlTopic.NAME);
    Map<String, TopicDescription> found = new HashMap<>(kafka.topics().describe(asked));
    TopicDescription controlTopic = found.get(ControlTopic.NAME);
    found.keySet().retainAll(names);
    if (controlTopic != null && (readControl || !found.values().stream().allMatch(this::isKnown))) {
      control.catchUp(controlTopic);
    }
    hasControlTopic = controlTopic != null;

    Map<String, Topic> existing = new HashMap<>();
    Map<String, Integer> inherited =
        found.values().stream().allMatch(this::wasSeen)
            ? Map.of()
            : GatePresence.firstCounts(kafka, group);
    found.forEach(
        (name, topic) -> {
          int count = topic.partitions().size();
          Topic before = wasSeen(topic) ? topics.get(name) : null;
          int firstCount =
              before == null ? inherited.getOrDefault(name, count) : before.firstCount();
          var history = TopicHistory.of(control.state(), topic);
          existing.put(
              name,
              new Topic(TopicHistory.idOf(topic), count, Math.min(firstCount, count), history));
        });
    Map<String, Topic> latest = new HashMap<>(topics);
    latest.keySet().retainAll(names);
    latest.putAll(existing);
    if (!latest.equals(topics)) {
      topics = Map.copyOf(latest);
    }
    return existing;
  }

  private boolean wasSeen(TopicDescription topic) {
    Topic before = topics.get(topic.name());
    return before != null && before.id().equals(TopicHistory.idOf(topic));
  }

  private boolean isKnown(TopicDescription topic) {
    Topic before = topics.get(topic.name());
    return before != null && wasSeen(topic) && before.partitions() >= topic.partitions().size();
  }

  @Override
  public synchronized void close() {
    control.close();
  }
}
