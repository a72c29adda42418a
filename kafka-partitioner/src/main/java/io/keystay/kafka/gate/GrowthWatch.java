package io.keystay.kafka.gate;

import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.CutProbe;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.TopicHistory;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows the control topic, and decides when a held partition may open. It does so on a thread of
 * its own, so that a slow answer never delays the records of other partitions. Thread-safe.
 */
final class GrowthWatch implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(GatedConsumer.class);
  private static final Duration IDLE_PERIOD = Duration.ofSeconds(2);
  private static final Duration HOLDING_PERIOD = Duration.ofMillis(200);
  private static final Duration REMINDER_PERIOD = Duration.ofMinutes(1);

  /** One wait of one partition. A verdict on it says nothing about a later assignment. */
  static final class Hold {
    private final TopicPartition partition;
    private long remindedAt = System.nanoTime();
    private volatile boolean over;

    private Hold(TopicPartition partition) {
      this.partition = partition;
    }

    boolean isOver() {
      return over;
    }

    void end() {
      over = true;
    }
  }

  private final Connection kafka;
  private final String group;
  private final ControlTopic control;
  private final CutProbe probe;
  private final Thread thread;
  private final Set<Hold> holds = ConcurrentHashMap.newKeySet();
  private final AtomicReference<@Nullable RuntimeException> failure = new AtomicReference<>();
  private volatile Set<String> topics = Set.of();
  private volatile Map<String, TopicHistory> histories = Map.of();
  private volatile boolean closed;
  private long revisionRead;

  /** The last of each followed topic: a lagging broker that denies one must not end its holds. */
  private final Map<String, TopicDescription> descriptions = new HashMap<>();

  GrowthWatch(Connection kafka, GateConfig config) {
    this.kafka = kafka;
    this.group = config.group();
    this.probe = new CutProbe(kafka, config.isolationLevel());
    this.control = new ControlTopic(kafka);
    this.thread = new Thread(this::run, "keystay-gate | " + group);
    thread.setDaemon(true);
  }

  /** Follows these topics from now on. */
  void follow(Set<String> topics) {
    this.topics = Set.copyOf(topics);
    if (thread.getState() == Thread.State.NEW) {
      thread.start();
    }
  }

  /** Returns the histories of the followed topics that have grown. Throws what the thread met. */
  Map<String, TopicHistory> histories() {
    RuntimeException met = failure.getAndSet(null);
    if (met != null) {
      throw met;
    }
    return histories;
  }

  /** Begins to wait until the group has passed the cut of the growth that added a partition. */
  Hold hold(TopicPartition partition) {
    var hold = new Hold(partition);
    holds.add(hold);
    LockSupport.unpark(thread);
    return hold;
  }

  /**
   * Brings the histories up to date, and returns the followed topics that exist. They account for
   * every partition in that answer: a broker may lag, but one that knows of a new partition also
   * knows of the control topic, which is older. That is why one request asks about both.
   */
  synchronized Map<String, TopicDescription> refresh() {
    Set<String> names = new HashSet<>(topics);
    names.add(ControlTopic.NAME);
    Map<String, TopicDescription> existing = kafka.topics().describe(names);
    Optional.ofNullable(existing.get(ControlTopic.NAME)).ifPresent(control::catchUp);
    descriptions.keySet().retainAll(names);
    descriptions.putAll(existing);
    Map<String, TopicHistory> grown = new HashMap<>();
    descriptions.forEach((name, topic) -> grown.put(name, TopicHistory.of(control.state(), topic)));
    grown.values().removeIf(history -> history.growths().isEmpty());
    histories = Map.copyOf(grown);
    revisionRead = control.state().revision();
    return existing;
  }

  private synchronized void refreshIfChanged() {
    kafka.topics().describe(ControlTopic.NAME).ifPresent(control::catchUp);
    if (control.state().revision() != revisionRead) {
      refresh();
    }
  }

  private void run() {
    while (!closed) {
      try {
        refreshIfChanged();
        judgeHolds();
      } catch (InterruptException closing) {
        return;
      } catch (RetriableException e) {
        LOG.warn("The gate of group {} cannot reach the cluster, and tries again", group, e);
      } catch (RuntimeException e) {
        failure.set(e);
      }
      LockSupport.parkNanos((holds.isEmpty() ? IDLE_PERIOD : HOLDING_PERIOD).toNanos());
    }
  }

  private void judgeHolds() {
    holds.removeIf(Hold::isOver);
    Map<GrowthRecord, Optional<String>> obstacles = new HashMap<>();
    for (Hold hold : List.copyOf(holds)) {
      histories
          .getOrDefault(hold.partition.topic(), TopicHistory.EMPTY)
          .origin(hold.partition.partition())
          .flatMap(growth -> obstacles.computeIfAbsent(growth, this::obstacle))
          .ifPresentOrElse(obstacle -> remind(hold, obstacle), hold::end);
    }
  }

  /** Says what the growth's partitions still wait for, or nothing if they may open. */
  private Optional<String> obstacle(GrowthRecord growth) {
    if (!growth.hasCut()) {
      return Optional.of("the growth to end; if its command was stopped, run that again");
    }
    return probe
        .unread(kafka.groups().committed(group), CutProbe.cutOf(growth))
        .map(
            old ->
                "group %s to commit %s up to offset %d"
                    .formatted(group, old, growth.cut().get(old.partition())));
  }

  private static void remind(Hold hold, String obstacle) {
    if (System.nanoTime() - hold.remindedAt > REMINDER_PERIOD.toNanos()) {
      hold.remindedAt = System.nanoTime();
      LOG.warn("{} is held. It waits for {}.", hold.partition, obstacle);
    }
  }

  @Override
  public void close() {
    closed = true;
    thread.interrupt();
    // The clients are for one thread, so the end of this one is awaited through an interrupt too.
    boolean interrupted = false;
    while (thread.isAlive()) {
      try {
        thread.join();
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    try (control) {
      probe.close();
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
