package io.keystay.kafka.internal.producer;

import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.control.PauseRecord;
import io.keystay.kafka.internal.control.RunRecord;
import io.keystay.kafka.internal.producer.WatchedTopic.Look;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.common.KafkaException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The connections of a {@link ClusterWatch}, and the rounds in which it renews its topics' views.
 * For the watch's thread, but for {@link #hasOpenTransaction}.
 *
 * <p>A round registers first and reads second, while the command writes its pause first and lists
 * the registrations second. So at least one of them sees the other.
 */
final class WatchSession implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ClusterWatch.class);

  /** Short, so that a frozen broker is given up well within a lease. */
  private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(3);

  private static final Duration CALL_TIMEOUT = Duration.ofSeconds(7);
  private static final Duration DRAIN_PERIOD = Duration.ofMillis(5);
  private static final Duration PAUSE_PERIOD = Duration.ofMillis(500);
  private static final Duration SLICE = Duration.ofMillis(25);
  private static final int ROUNDS_PER_LEASE = 5;

  private final Connection kafka;
  private final ControlTopic control;
  private final Drains drains;
  private final TopicLookup lookup;
  private final Map<String, RunMembership> runs = new HashMap<>();

  WatchSession(Map<String, Object> config, Drains drains) {
    this.drains = drains;
    this.kafka = Connection.open(config);
    try {
      this.control = new ControlTopic(kafka, CALL_TIMEOUT);
    } catch (RuntimeException e) {
      kafka.close();
      throw e;
    }
    this.lookup = new TopicLookup(kafka, control);
  }

  /** Returns the settings of a session, which are equal for producers that can share one. */
  static Map<String, Object> config(Map<String, ?> producerConfig) {
    Map<String, Object> config = Connection.connectingPart(producerConfig);
    config.remove(CommonClientConfigs.METADATA_MAX_AGE_CONFIG);
    config.put(CommonClientConfigs.REQUEST_TIMEOUT_MS_CONFIG, (int) REQUEST_TIMEOUT.toMillis());
    config.put(CommonClientConfigs.DEFAULT_API_TIMEOUT_MS_CONFIG, (int) CALL_TIMEOUT.toMillis());
    return config;
  }

  /** Renews the views that need it, and returns how long the next round can wait. */
  Duration round(List<WatchedTopic> topics) {
    Map<WatchedTopic, Look> looks = new HashMap<>();
    for (WatchedTopic topic : topics) {
      Optional.ofNullable(topic.wanted.getAndSet(null)).ifPresent(look -> looks.put(topic, look));
    }
    Set<WatchedTopic> unanswered = lookup.confirmCounts(topics, looks);
    Map<WatchedTopic, TopicView> views;
    do {
      long asked = System.nanoTime();
      runs.values().forEach(run -> run.register(kafka));
      views = lookup.read(asked, topics, unanswered);
    } while (joinRuns(views));
    Duration rest = RunRecord.LAPSE.multipliedBy(ROUNDS_PER_LEASE);
    for (var entry : views.entrySet()) {
      WatchedTopic topic = entry.getKey();
      TopicView view = entry.getValue();
      RunMembership run = runs.get(view.run());
      Duration lease = run == null ? topic.metadataAge() : run.lease();
      warnOfUnusedPartitions(topic, view);
      topic.publish(view, lease);
      if (!view.isSettled()) {
        rest =
            Collections.min(
                List.of(rest, view.held() ? PAUSE_PERIOD : lease.dividedBy(ROUNDS_PER_LEASE)));
      }
    }
    if (views.values().stream().noneMatch(TopicView::held) && runs.isEmpty()) {
      drains.clear();
    }
    if (!views.keySet().containsAll(unanswered)) {
      Blocking.sleep(ClusterWatch.BACKOFF); // Their senders ask again at once.
    }
    return rest;
  }

  /** Returns whether a pause may come, or end, at any moment. */
  boolean isInRun() {
    return runs.values().stream().anyMatch(RunMembership::isAlive);
  }

  /** Follows the control topic until it has news, and meanwhile drains under any pause. */
  void awaitNews(Duration timeout, BooleanSupplier isWanted) {
    long start = System.nanoTime();
    boolean news;
    do {
      boolean draining = runs.values().stream().filter(run -> !drain(run)).count() > 0;
      news = control.await(draining ? DRAIN_PERIOD : SLICE);
    } while (!news && System.nanoTime() - start < timeout.toNanos() && !isWanted.getAsBoolean());
  }

  /** Asks the broker, since an interceptor is told nothing of transactions. */
  boolean hasOpenTransaction(ProducerSettings producer) {
    String id = producer.transactionalId();
    try {
      var answer = kafka.admin().describeTransactions(List.of(id)).description(id);
      return Blocking.await(answer).state() == TransactionState.ONGOING;
    } catch (KafkaException unknown) {
      return false;
    }
  }

  /** Brings the memberships in line with the views, and returns whether one has yet to register. */
  private boolean joinRuns(Map<WatchedTopic, TopicView> views) {
    Map<String, List<WatchedTopic>> byRun = new HashMap<>();
    views.forEach(
        (topic, view) -> byRun.computeIfAbsent(view.run(), run -> new ArrayList<>()).add(topic));
    byRun.remove("");
    runs.keySet().retainAll(byRun.keySet());
    boolean unregistered = false;
    for (var entry : byRun.entrySet()) {
      RunMembership run = runs.computeIfAbsent(entry.getKey(), RunMembership::new);
      unregistered |= !run.topics().containsAll(entry.getValue());
      run.update(entry.getValue(), control.state());
    }
    return unregistered;
  }

  /** Returns whether the run's pause, if it has one, has been acknowledged. */
  private boolean drain(RunMembership run) {
    WatchedTopic first = run.topics().get(0);
    TopicView view = first.view();
    for (var pause :
        view == null ? Set.<Map.Entry<Long, PauseRecord>>of() : view.pauses().entrySet()) {
      if (run.isOf(pause.getValue()) && !run.hasDrained(pause.getKey())) {
        if ((first.isInGrace() && hasOpenTransaction(run))
            || !drains.tryDrain(pause.getKey(), run.topics())
            || !isReplicated(run)) {
          return false;
        }
        run.drained(pause.getKey());
        run.register(kafka);
      }
    }
    return true;
  }

  private boolean isReplicated(RunMembership run) {
    return run.topics().stream()
        .flatMap(topic -> topic.senders.stream())
        .allMatch(sender -> sender.unreplicated().haveCaughtUp(kafka.topics()::endOffsets));
  }

  private boolean hasOpenTransaction(RunMembership run) {
    return run.topics().stream()
        .flatMap(topic -> topic.senders.stream())
        .map(TopicSends::settings)
        .distinct()
        .anyMatch(producer -> producer.isTransactional() && hasOpenTransaction(producer));
  }

  private static void warnOfUnusedPartitions(WatchedTopic topic, TopicView view) {
    TopicView before = topic.view();
    boolean known =
        before != null && before.partitions() == view.partitions() && before.run().isEmpty();
    if (view.activeCount() < view.partitions() && view.run().isEmpty() && !known) {
      LOG.warn(
          "The topic {} has {} partitions, of which producers use the {} that are recorded. To put"
              + " the others to use in order, grow it to {} with 'keystay grow'.",
          topic.name,
          view.partitions(),
          view.activeCount(),
          view.partitions());
    }
  }

  @Override
  public void close() {
    try (kafka;
        control) {
      runs.values().stream().filter(RunMembership::isDeserted).forEach(run -> run.register(kafka));
    } catch (KafkaException e) {
      LOG.warn("Could not tell a growth that the producers have closed, so it waits longer", e);
    }
  }
}
