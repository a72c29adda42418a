package io.keystay.kafka.internal.producer;

import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.producer.WatchedTopic.Look;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads the control topic for all producers of this process that connect to a cluster alike.
 * Thread-safe.
 *
 * <p>They share it because some frameworks make and pool producers all the time, and because a
 * callback of one producer may send through another: only all of them together can drain. It has a
 * thread and connections only while a topic needs a look, and for a few seconds after.
 */
final class ClusterWatch {
  private static final Logger LOG = LoggerFactory.getLogger(ClusterWatch.class);
  private static final Map<Map<String, Object>, ClusterWatch> WATCHES = new HashMap<>();
  private static final Duration LINGER = Duration.ofSeconds(10);
  static final Duration BACKOFF = Duration.ofMillis(100);
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(5);

  private final Map<String, Object> config;
  private final ConcurrentMap<String, WatchedTopic> topics = new ConcurrentHashMap<>();

  /**
   * Finds Kafka's plug-ins, such as login modules, as the first producer did. A sender's may not.
   */
  private final @Nullable ClassLoader plugIns = Thread.currentThread().getContextClassLoader();

  private final Drains drains = new Drains();
  private final Semaphore requests = new Semaphore(0);
  private int producers; // Guarded by WATCHES.
  private @Nullable Thread thread;
  private volatile @Nullable WatchSession session;
  private volatile boolean closed;

  private ClusterWatch(Map<String, Object> config) {
    this.config = config;
  }

  /** Returns the watch for a producer, which must {@link #release} it. */
  static ClusterWatch acquire(Map<String, ?> producerConfig) {
    synchronized (WATCHES) {
      ClusterWatch watch =
          WATCHES.computeIfAbsent(WatchSession.config(producerConfig), ClusterWatch::new);
      watch.producers++;
      return watch;
    }
  }

  /** The last producer waits until a growth has been told, which would otherwise wait it out. */
  void release() {
    synchronized (WATCHES) {
      if (--producers > 0) {
        return;
      }
      WATCHES.remove(config);
    }
    Thread running;
    synchronized (this) {
      closed = true;
      running = thread;
    }
    requests.release();
    try {
      if (running != null) {
        running.join(CLOSE_TIMEOUT.toMillis());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  WatchedTopic join(String name, TopicSends<?> sender) {
    return Objects.requireNonNull(
        topics.compute(
            name,
            (same, known) -> {
              WatchedTopic topic = known == null ? new WatchedTopic(name) : known;
              topic.senders.add(sender);
              return topic;
            }));
  }

  void leave(WatchedTopic topic, TopicSends<?> sender) {
    topic.senders.remove(sender);
    topics.computeIfPresent(topic.name, (same, known) -> known.senders.isEmpty() ? null : known);
    topic.wakeSenders();
  }

  /** Asks for a look at a topic, and returns at once. */
  void request(WatchedTopic topic, Look look) {
    topic.wanted.updateAndGet(earlier -> earlier == Look.RECORD ? earlier : look);
    requests.release();
    synchronized (this) {
      if (thread == null && !closed) {
        thread = new Thread(this::run, "keystay-producer-watch");
        thread.setDaemon(true);
        thread.setContextClassLoader(plugIns);
        thread.start();
      }
    }
  }

  long recordsInFlightUnderPause() {
    return topics.values().stream()
        .flatMap(topic -> topic.senders.stream())
        .filter(TopicSends::isPaused)
        .mapToLong(TopicSends::getRecordsInFlight)
        .sum();
  }

  boolean isDrained(TopicView view) {
    return drains.isDrained(view);
  }

  boolean hasOpenTransaction(ProducerSettings producer) {
    WatchSession open = session;
    return open != null && open.hasOpenTransaction(producer);
  }

  private void run() {
    try {
      while (!closed && (requests.drainPermits() > 0 || isWatching() || !stopIfIdle())) {
        work();
      }
    } catch (InterruptedException | InterruptException e) {
      LOG.debug("The watch was interrupted; the next send that needs it starts it again", e);
    } finally {
      closeSession();
      synchronized (this) {
        thread = Thread.currentThread().equals(thread) ? null : thread;
      }
    }
  }

  private void work() throws InterruptedException {
    try {
      WatchSession open = session;
      if (open == null) {
        session = open = new WatchSession(config, drains);
      }
      Duration rest = open.round(List.copyOf(topics.values()));
      if (open.isInRun()) {
        open.awaitNews(rest, () -> requests.availablePermits() > 0);
      } else if (requests.tryAcquire(
          (isWatching() ? rest : LINGER).toNanos(), TimeUnit.NANOSECONDS)) {
        requests.release();
      }
    } catch (InterruptException e) {
      throw e;
    } catch (RuntimeException e) {
      LOG.warn("Could not read {}, and will try again: {}", ControlTopic.NAME, e.toString());
      topics.values().forEach(topic -> topic.failWithOthers(e));
      Blocking.sleep(e instanceof RetriableException ? BACKOFF : BACKOFF.multipliedBy(10));
    }
  }

  private boolean isWatching() {
    WatchSession open = session;
    return (open != null && open.isInRun())
        || topics.values().stream().anyMatch(WatchedTopic::isWatched);
  }

  /** Closes before it gives up its place, so that no second thread meets this one's session. */
  private boolean stopIfIdle() {
    closeSession();
    synchronized (this) {
      boolean idle = requests.availablePermits() == 0;
      thread = idle ? null : thread;
      return idle;
    }
  }

  private void closeSession() {
    WatchSession open;
    synchronized (this) {
      open = Thread.currentThread().equals(thread) ? session : null;
      session = open == null ? session : null;
    }
    if (open != null) {
      open.close();
    }
  }
}
