package io.keystay.kafka.internal.producer;

import java.util.Collection;
import java.util.HashSet;
import java.util.Set;

/**
 * Decides when a process has drained under a pause: from then on nothing passes, and it may tell
 * the command so. Thread-safe.
 *
 * <p>A record that passes a pause is counted before it asks here, and a drain reads the counts
 * under the same lock. So either the drain sees the record, or the record sees the drain.
 */
final class Drains {
  private final Set<Long> drained = new HashSet<>();

  /**
   * Returns whether a topic that is held is so far that not even a callback or a transaction may
   * pass.
   */
  synchronized boolean isDrained(TopicView view) {
    return view.pauses().isEmpty() || view.pauses().keySet().stream().anyMatch(drained::contains);
  }

  /** Returns whether the topics have drained under the pause at an offset, now or earlier. */
  synchronized boolean tryDrain(long pause, Collection<WatchedTopic> topics) {
    if (topics.stream()
        .flatMap(topic -> topic.senders.stream())
        .allMatch(sender -> sender.getRecordsInFlight() == 0 && !sender.isMiscounted())) {
      drained.add(pause);
    }
    return drained.contains(pause);
  }

  synchronized void clear() {
    drained.clear();
  }
}
