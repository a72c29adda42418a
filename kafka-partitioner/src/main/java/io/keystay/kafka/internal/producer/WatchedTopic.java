package io.keystay.kafka.internal.producer;

import io.keystay.kafka.internal.control.PauseRecord;
import io.keystay.kafka.internal.control.RunRecord;
import java.time.Duration;
import java.util.Comparator;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/**
 * What all producers of a process know of one topic. The watch's thread writes it, and sends that
 * need a newer view wait on its monitor. Thread-safe.
 */
final class WatchedTopic {
  /** What a send needs to have read. */
  enum Look {
    /** The partition count, and the record only if that has changed. */
    COUNT,
    /** The count and the record. */
    RECORD
  }

  final String name;
  final Set<TopicSends<?>> senders = ConcurrentHashMap.newKeySet();
  final AtomicReference<@Nullable Look> wanted = new AtomicReference<>();

  private volatile @Nullable TopicView view;
  private long leaseEnd;
  private long graceEnd = System.nanoTime();
  private @Nullable RuntimeException failure;
  private long failedAt;

  WatchedTopic(String name) {
    this.name = name;
  }

  @Nullable TopicView view() {
    return view;
  }

  /** Returns whether the view has a lease that the watch must keep renewing. */
  boolean isWatched() {
    TopicView known = view;
    return known != null && !known.isSettled();
  }

  synchronized long leaseEnd() {
    return leaseEnd;
  }

  /** Returns whether a pause still lets open transactions finish. */
  synchronized boolean isInGrace() {
    return System.nanoTime() - graceEnd < 0;
  }

  synchronized void publish(TopicView next, Duration lease) {
    TopicView before = view;
    if (before == null || !before.pauses().equals(next.pauses())) {
      Duration grace =
          next.pauses().values().stream()
              .map(PauseRecord::grace)
              .min(Comparator.naturalOrder())
              .orElse(Duration.ZERO);
      graceEnd = System.nanoTime() + grace.toNanos();
    }
    leaseEnd = next.askedAt() + lease.toNanos();
    failure = null;
    view = next;
    notifyAll();
  }

  /** Notes why a look failed. Sends wait on through a failure that may pass. */
  synchronized void fail(RuntimeException cause) {
    failure = cause;
    failedAt = System.nanoTime();
    notifyAll();
  }

  /**
   * Notes why the watch as a whole failed. That refuses a first send, as the cause is likely a
   * wrong setting. Later it is likely to pass, as when a name does not resolve for a moment.
   */
  synchronized void failWithOthers(RuntimeException cause) {
    fail(
        view == null || cause instanceof RetriableException
            ? cause
            : new NetworkException(cause.getMessage(), cause));
  }

  synchronized void throwIfFailedSince(long time) {
    if (failure != null && !(failure instanceof RetriableException) && failedAt - time >= 0) {
      throw new KafkaException(
          "Cannot place keys in the topic " + name + ". " + failure.getMessage(), failure);
    }
  }

  synchronized @Nullable RuntimeException lastFailure() {
    return failure;
  }

  synchronized void wakeSenders() {
    notifyAll();
  }

  /** Returns the shortest time for which one of its producers may go without looking. */
  Duration metadataAge() {
    return senders.stream()
        .map(sender -> sender.settings().metadataAge())
        .min(Comparator.naturalOrder())
        .orElse(RunRecord.LAPSE);
  }
}
