package io.keystay.kafka.gate;

import io.keystay.kafka.gate.Watch.Report;
import io.keystay.kafka.gate.Watch.Topic;
import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.LogReader;
import io.keystay.kafka.internal.client.LogReader.Stretch;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/**
 * Does a gate's talking to the cluster on a thread of its own, so that a slow answer never delays
 * the records of other partitions.
 *
 * <p>At rest the thread sleeps in a long poll of the control topic, and every few seconds reads the
 * group's commits and announces the gate. It asks more only while the group is about to be given
 * new partitions, or a hold waits for commits. Then it asks at a tenth of the time that it has
 * waited, which adds a tenth to any delay and costs few requests in a long wait. A hold whose cut
 * has yet to be recorded needs no questions at all.
 */
final class BackgroundWatch implements Watch {
  private static final Duration ROUND = Duration.ofSeconds(5);
  private static final Duration QUICKEST = Duration.ofMillis(20);
  private static final Duration SLOWEST_WHILE_HOLDING = Duration.ofSeconds(1);

  private final String group;
  private final GateConfig config;
  private final Connection kafka;
  private final FollowedTopics followed;
  private final ControlAlarm alarm;
  private final HoldJudge judge;
  private final Announcer announcer;
  private final Thread thread;

  private final AtomicReference<@Nullable RuntimeException> failure = new AtomicReference<>();
  private final AtomicInteger generationToLeave = new AtomicInteger(Report.NO_GENERATION);
  private volatile Report report = Report.NOTHING;
  private volatile Map<TopicPartition, OffsetAndMetadata> commits = Map.of();
  private volatile long lastNews = System.nanoTime();
  private volatile boolean closed;

  // For the thread alone.
  private final Interval rounds = new Interval(ROUND);
  private final Interval refreshes = new Interval(Duration.ofSeconds(30));
  private final Interval complaints = new Interval(Duration.ofMinutes(1));

  /** The last partition of each growth that the group is known to have been given. */
  private final Set<TopicPartition> takenUp = new HashSet<>();

  private Map<String, Topic> topicsSeen = Map.of();
  private boolean stale;

  BackgroundWatch(String group, GateConfig config) {
    this.group = group;
    this.config = config;
    this.kafka = Connection.open(config.forConnecting());
    try {
      this.followed = new FollowedTopics(kafka, group);
    } catch (RuntimeException e) {
      kafka.close();
      throw e;
    }
    this.alarm = new ControlAlarm(kafka);
    this.judge = new HoldJudge(kafka, group, config);
    this.announcer = new Announcer(kafka, group);
    this.thread = new Thread(this::run, "keystay-gate | " + group);
    thread.setDaemon(true);
  }

  @Override
  public Map<String, Topic> follow(Set<String> topics) {
    Map<String, Topic> existing = Blocking.retrying(() -> followed.follow(topics));
    if (thread.getState() == Thread.State.NEW) {
      thread.start();
    }
    alarm.wake();
    return existing;
  }

  @Override
  public Map<String, Topic> topics() {
    RuntimeException met = failure.get() == null ? null : failure.getAndSet(null);
    if (met != null) {
      throw met;
    }
    return followed.topics();
  }

  @Override
  public void judge(Hold hold) {
    judge.add(hold);
    lastNews = System.nanoTime();
    alarm.wake();
  }

  @Override
  public void report(Report latest) {
    if (!latest.equals(report)) {
      report = latest;
      alarm.wake();
      announcer.awaitFirst(latest);
    }
  }

  @Override
  public Map<TopicPartition, OffsetAndMetadata> commits() {
    return commits;
  }

  @Override
  public boolean awaitsRejoin(int generation) {
    return generationToLeave.getAndSet(Report.NO_GENERATION) == generation;
  }

  @Override
  public void read(List<Stretch> stretches, Consumer<ConsumerRecord<byte[], byte[]>> action) {
    try (var reader =
        kafka.consumer(Map.of(ConsumerConfig.ISOLATION_LEVEL_CONFIG, config.isolation()))) {
      LogReader.forEach(reader, stretches, action);
    }
  }

  private void run() {
    while (!closed) {
      try {
        Duration sleep = work();
        stale |= alarm.sleep(sleep, followed.hasControlTopic());
      } catch (InterruptException closing) {
        return;
      } catch (RuntimeException e) {
        if (e instanceof RetriableException) {
          complain(e);
        } else {
          failure.set(e);
        }
        LockSupport.parkNanos(SLOWEST_WHILE_HOLDING.toNanos());
      }
    }
  }

  private void complain(RuntimeException e) {
    if (complaints.elapse()) {
      Gate.LOG.warn("The gate of group {} cannot reach the cluster, and keeps trying", group, e);
    }
  }

  /** Does what is due, and returns how long the thread may sleep if nothing happens. */
  @SuppressWarnings("ReferenceEquality") // A new map is news.
  private Duration work() {
    if (refreshes.elapse() || stale || followed.lacksPartitions()) {
      stale = false;
      refresh();
    }
    // In this order, so that no hold is judged by what was known before it began.
    List<Hold> holds = judge.holds();
    Map<String, Topic> topics = followed.topics();
    if (topics != topicsSeen) {
      topicsSeen = topics;
      lastNews = System.nanoTime();
    }
    boolean round = rounds.elapse();
    boolean probing = judge.awaitsCommits(topics);
    if (round || probing || announcer.isBehind(report)) {
      commits = kafka.groups().committed(group);
      judge.judge(holds, topics, commits, report.starts(), round);
      announcer.announce(report, topics, commits);
    }
    boolean expanding = followed.lacksPartitions() || awaitsAssignment(topics);

    Duration sleep = rounds.remaining();
    Duration tenth = Duration.ofNanos(Math.max(QUICKEST.toNanos(), sinceNews() / 10));
    if (judge.awaitsCommits(topics)) {
      return min(sleep, min(tenth, SLOWEST_WHILE_HOLDING));
    }
    return expanding ? min(sleep, tenth) : sleep;
  }

  /** Holds whose cut is known can be judged while the control topic is out of reach. */
  private void refresh() {
    try {
      followed.refresh();
    } catch (RetriableException e) {
      stale = true;
      complain(e);
    } catch (RuntimeException e) {
      stale = true;
      throw e;
    }
  }

  private long sinceNews() {
    return System.nanoTime() - lastNews;
  }

  /**
   * Returns whether a classic group has yet to be given the partitions of a growth, and notes when
   * the rebalance for that has begun.
   */
  private boolean awaitsAssignment(Map<String, Topic> topics) {
    Set<TopicPartition> awaited = new HashSet<>();
    topics.forEach(
        (name, topic) ->
            topic
                .history()
                .latest()
                .ifPresent(g -> awaited.add(new TopicPartition(name, g.to() - 1))));
    awaited.removeAll(takenUp);
    int generation = report.generation();
    if (awaited.isEmpty() || generation == Report.NO_GENERATION || !config.isClassic()) {
      return false;
    }
    ConsumerGroupDescription description = kafka.groups().describe(group).orElse(null);
    if (description == null) {
      return false;
    }
    // A classic group shows no assignor from the beginning of a rebalance to its end.
    if (description.partitionAssignor().isEmpty()) {
      generationToLeave.set(generation);
    }
    description.members().stream()
        .flatMap(member -> member.assignment().topicPartitions().stream())
        .filter(awaited::remove)
        .forEach(takenUp::add);
    return !awaited.isEmpty();
  }

  private static Duration min(Duration one, Duration other) {
    return one.compareTo(other) < 0 ? one : other;
  }

  @Override
  public void close() {
    if (closed) {
      return;
    }
    closed = true;
    thread.interrupt();
    // The clients are for one thread, so the end of this one is awaited through an interrupt too.
    boolean interrupted = Thread.interrupted();
    while (thread.isAlive()) {
      try {
        thread.join();
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    try (kafka;
        followed;
        alarm;
        judge) {
      announcer.withdraw();
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
