package io.keystay.kafka.internal.producer;

import io.keystay.kafka.internal.client.JmxBeans;
import io.keystay.kafka.internal.control.ControlRecord;
import io.keystay.kafka.internal.producer.WatchedTopic.Look;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * One producer's sends to one topic: counts those in flight, and lets a record be placed only under
 * a valid permit. Thread-safe. While the permit stands, that takes no lock.
 */
final class TopicSends<R> implements CoordinatedTopicMXBean, AutoCloseable {
  /** Added to the count of a topic that the producer has forgotten. */
  private static final long RETIRED = Long.MIN_VALUE / 2;

  /** How often a producer whose sends are refused looks whether that has been mended. */
  private static final long DOUBT_NANOS = Duration.ofSeconds(1).toNanos();

  /** Lets records be placed under one view and one version of the metadata, until a time. */
  private record Permit<R>(Cluster cluster, TopicView view, long issuedAt, long until, R route) {}

  private final String name;
  private final CoordinatedProducer<R> producer;
  private final WatchedTopic watched;
  private final JmxBeans beans;
  private final AtomicLong inFlight = new AtomicLong();
  private final UnreplicatedRecords unreplicated;
  private final LongAdder heldNanos = new LongAdder();
  private final long createdAt = System.nanoTime();
  private volatile @Nullable Permit<R> permit;
  private volatile boolean miscounted;

  // Guarded by the watched topic's monitor.
  private @Nullable Cluster cluster;
  private long clusterSeenAt;
  private long recordNeededFrom = createdAt;
  private boolean doubted;
  private boolean published;

  TopicSends(String name, CoordinatedProducer<R> producer) {
    this.name = name;
    this.producer = producer;
    this.unreplicated = new UnreplicatedRecords(name);
    this.beans = new JmxBeans(producer.settings.clientId());
    this.watched = producer.watch.join(name, this);
  }

  String name() {
    return name;
  }

  ProducerSettings settings() {
    return producer.settings;
  }

  UnreplicatedRecords unreplicated() {
    return unreplicated;
  }

  /** Counts a record, unless the producer has forgotten this topic. */
  boolean enter() {
    return inFlight.incrementAndGet() > RETIRED / 2;
  }

  void leave() {
    long left = inFlight.decrementAndGet();
    if (left < 0 && left > RETIRED / 2) {
      miscounted = true;
    }
  }

  /** Returns whether more records were acknowledged than counted, so that zero proves nothing. */
  boolean isMiscounted() {
    return miscounted;
  }

  /** Holds a counted record during a pause. The partitioner reports a time-out or an interrupt. */
  void holdQuietly(Send send) {
    TopicView view = watched.view();
    try {
      while (view != null && view.held() && !passesPause(view)) {
        await(send, view);
        view = watched.view();
      }
    } catch (TimeoutException | InterruptException reportedLater) {
      // Kafka would only log what an interceptor throws.
    }
  }

  @SuppressWarnings("ReferenceEquality") // Equal objects that are not the same take the longer way.
  R admit(Send send, Cluster metadata) {
    Permit<R> known = permit;
    if (known != null
        && known.cluster() == metadata
        && known.view() == watched.view()
        && System.nanoTime() - known.until() < 0) {
      return known.route();
    }
    return renew(send, metadata);
  }

  private R renew(Send send, Cluster metadata) {
    while (true) {
      TopicView view;
      synchronized (watched) {
        view = watched.view();
        long now = System.nanoTime();
        Optional<Look> needed =
            view == null ? Optional.of(Look.RECORD) : lookNeeded(view, metadata, now);
        if (view == null || needed.isPresent()) {
          watched.throwIfFailedSince(send.hasWaited ? send.waitingSince : now - DOUBT_NANOS);
          producer.watch.request(watched, needed.orElseThrow());
          await(send, view);
          continue;
        }
        if (!view.held()) {
          return issue(view, metadata, now).route();
        }
      }
      if (passesPause(view)) {
        return producer.router.route(name, view, metadata);
      }
      await(send, view);
    }
  }

  /** Says what must be read before the view may place a record, if anything. */
  @SuppressWarnings("ReferenceEquality")
  private Optional<Look> lookNeeded(TopicView view, Cluster metadata, long now) {
    if (cluster != metadata) {
      cluster = metadata;
      clusterSeenAt = now;
    }
    int partitions = metadata.partitionsForTopic(name).size();
    Uuid id = metadata.topicId(name);
    boolean sameTopic = id.equals(Uuid.ZERO_UUID) || id.equals(view.topicId());
    boolean agrees = sameTopic && partitions == view.partitions();
    // A recorded base is for life, so what another producer of this process has read will do.
    boolean reusable = view.isSettled() && view.recorded().isPresent() && !doubted;
    if ((sameTopic && partitions > view.partitions())
        || (!agrees && view.askedAt() - clusterSeenAt < 0)
        || (!reusable && view.askedAt() - recordNeededFrom < 0)) {
      return Optional.of(Look.RECORD);
    }
    return now - expiry(view) < 0 ? Optional.empty() : Optional.of(Look.COUNT);
  }

  private long expiry(TopicView view) {
    if (!view.isSettled()) {
      return watched.leaseEnd();
    }
    long refreshed = producer.metadata.countsFrom();
    return (refreshed - view.askedAt() > 0 ? refreshed : view.askedAt())
        + producer.metadata.lifetime();
  }

  /**
   * A permit first ends early, so that a look in the background can renew it before a send waits.
   */
  private Permit<R> issue(TopicView view, Cluster metadata, long now) {
    long until = expiry(view);
    if (view.isSettled()) {
      long early = until - producer.metadata.margin() / 2;
      if (now - early < 0) {
        until = early;
      } else {
        producer.watch.request(watched, Look.COUNT);
      }
    }
    if (!published) {
      published = true;
      beans.register("coordinated-topic", name, this);
    }
    var issued =
        new Permit<>(metadata, view, now, until, producer.router.route(name, view, metadata));
    permit = issued;
    return issued;
  }

  /**
   * Until the process has drained, two kinds of record go on by the old count. A callback that
   * waited would block the acknowledgements of any other records that the pause waits for, and a
   * transaction that could not end would keep readers of committed records from the cut.
   */
  @SuppressWarnings("ReferenceEquality")
  private boolean passesPause(TopicView view) {
    boolean mustPass =
        (CoordinatedProducer.isNetworkThread() && producer.watch.recordsInFlightUnderPause() > 1)
            || (settings().isTransactional()
                && watched.isInGrace()
                && (inFlight.get() > 1 || producer.watch.hasOpenTransaction(settings())));
    return mustPass && !producer.watch.isDrained(view) && watched.view() == view;
  }

  /** Waits for a newer view. Meanwhile the record does not count, or no pause could drain. */
  @SuppressWarnings({"ReferenceEquality", "WaitNotInLoop"}) // Each caller loops.
  private void await(Send send, @Nullable TopicView seen) {
    long start = System.nanoTime();
    if (!send.hasWaited) {
      send.hasWaited = true;
      send.waitingSince = start;
    }
    long left = settings().maxBlock().toNanos() - (start - send.waitingSince);
    boolean paused = seen != null && seen.held();
    if (left <= 0) {
      throw timeout(paused);
    }
    inFlight.decrementAndGet();
    try {
      synchronized (watched) {
        if (watched.view() == seen) {
          TimeUnit.NANOSECONDS.timedWait(watched, left);
        }
      }
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    } finally {
      inFlight.incrementAndGet();
      heldNanos.add(paused ? System.nanoTime() - start : 0);
    }
    if (producer.isClosed()) {
      throw new KafkaException("Producer closed while send in progress");
    }
  }

  private TimeoutException timeout(boolean paused) {
    String limit = " for longer than max.block.ms, " + settings().maxBlock().toMillis() + " ms.";
    return paused
        ? new TimeoutException("A cutover has held sends to " + name + limit)
        : new TimeoutException(
            "Could not read the record of %s in %s%s".formatted(name, ControlRecord.TOPIC, limit),
            watched.lastFailure());
  }

  void doubtRecord() {
    synchronized (watched) {
      permit = null;
      doubted = true;
      recordNeededFrom = System.nanoTime() - DOUBT_NANOS;
    }
  }

  /**
   * Only a send sees the producer's metadata. A record that is stuck in flight must make the
   * process register even if no send follows, since some producers never give up on one.
   */
  void lookIfStuckSince(long metadataUpdatedAt) {
    Permit<R> known = permit;
    if (known != null && inFlight.get() > 0 && known.issuedAt() - metadataUpdatedAt < 0) {
      producer.watch.request(watched, Look.COUNT);
    }
  }

  boolean retireIfIdle() {
    Permit<R> known = permit;
    long idle = System.nanoTime() - (known == null ? createdAt : known.issuedAt());
    boolean retired =
        idle > producer.metadata.lifetime()
            && !watched.isWatched()
            && inFlight.compareAndSet(0, RETIRED);
    if (retired) {
      close();
    }
    return retired;
  }

  @Override
  public void close() {
    beans.close();
    producer.watch.leave(watched, this);
  }

  @Override
  public int getActivePartitions() {
    TopicView view = watched.view();
    return view == null ? 0 : view.activeCount();
  }

  @Override
  public int getUnusedPartitions() {
    TopicView view = watched.view();
    return view == null ? 0 : view.partitions() - view.activeCount();
  }

  @Override
  public boolean isPaused() {
    TopicView view = watched.view();
    return view != null && view.held();
  }

  @Override
  public long getPausedMillis() {
    return TimeUnit.NANOSECONDS.toMillis(heldNanos.sum());
  }

  @Override
  public long getRecordsInFlight() {
    return inFlight.get();
  }
}
