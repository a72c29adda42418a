package io.keystay.kafka.gate;

import io.keystay.kafka.gate.Watch.Report;
import io.keystay.kafka.gate.Watch.Topic;
import io.keystay.kafka.gate.internal.GateMXBean;
import io.keystay.kafka.internal.client.JmxBeans;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.GrowthRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a consumer from reading a partition that a growth added, until the consumer's group has
 * committed all that the older partitions held at the cut. For the polling thread.
 *
 * <p>A growth is recorded before its partitions exist. So a partition that the consumer is given
 * stays paused until the control topic has been read, and the gate cannot miss the growth that
 * added it. It remembers no verdict between assignments, so a group that is reset to the start
 * replays in order too.
 *
 * <p>Growths in a row need nothing more: each cut covers the partitions that the growth before
 * added, and those are committed only after their own gate has opened.
 */
final class Gate implements AutoCloseable {
  static final Logger LOG = LoggerFactory.getLogger(GatedConsumer.class);

  /** A long poll is cut into slices, so that the gate can act on news in the middle of it. */
  private static final Duration SLICE = Duration.ofMillis(100);

  private static final Duration SLICE_WHILE_GROWING = Duration.ofMillis(25);

  private final Consumer<?, ?> consumer;
  private final Watch watch;
  private final GateConfig config;
  private final Progress progress;
  private final MisplacementCheck misplacements;
  private final JmxBeans beans;

  /** Assigned, and paused until they are known to exist and the control topic has been read. */
  private final Set<TopicPartition> arrivals = new HashSet<>();

  private final Map<TopicPartition, Hold> holds = new ConcurrentHashMap<>();
  private final Set<TopicPartition> pausedByCaller = new HashSet<>();

  /** Spaces out the work that need not be done at every poll. */
  private final Interval chores = new Interval(SLICE);

  private final Interval admissionRetry = new Interval(Duration.ofSeconds(1));
  private final Interval metadataQuestions = new Interval(Duration.ofSeconds(1));
  private final Interval replayWarnings = new Interval(Duration.ofMinutes(1));
  private Map<String, Topic> topics = Map.of();
  private Map<TopicPartition, Long> startsBeforeRebalance = Map.of();
  private boolean growing;
  private boolean admissionFailed;

  /** Whether the consumer has subscribed, and its last rebalance is over. */
  private boolean joined;

  private boolean assignedByHand;

  Gate(Consumer<?, ?> consumer, Watch watch, KeyBytes keys, GateConfig config) {
    this.consumer = consumer;
    this.watch = watch;
    this.config = config;
    this.progress = new Progress(consumer, config.autoCommits());
    this.misplacements = new MisplacementCheck(consumer, watch, keys, config);
    this.beans = new JmxBeans(clientId(consumer));
    beans.register("gate", new Metrics());
  }

  private static String clientId(Consumer<?, ?> consumer) {
    return consumer.metrics().keySet().stream()
        .map(metric -> metric.tags().get("client-id"))
        .filter(Objects::nonNull)
        .findAny()
        .orElseGet(() -> consumer.groupMetadata().groupId());
  }

  ConsumerRecords<?, ?> poll(Duration timeout) {
    long start = System.nanoTime();
    Duration left = timeout;
    while (true) {
      beforePoll();
      Duration slice = growing || !holds.isEmpty() ? SLICE_WHILE_GROWING : SLICE;
      ConsumerRecords<?, ?> records = consumer.poll(left.compareTo(slice) < 0 ? left : slice);
      // Any other instance without records tells the caller that a position has advanced.
      if (records != ConsumerRecords.empty()) {
        progress.handedOut(records);
        misplacements.afterPoll(records);
        return records;
      }
      left = timeout.minusNanos(System.nanoTime() - start);
      if (left.isNegative() || left.isZero()) {
        return records;
      }
    }
  }

  void assign(Collection<TopicPartition> partitions) {
    Set<TopicPartition> before = Set.copyOf(consumer.assignment());
    consumer.assign(partitions);
    assignedByHand = true;
    Set<TopicPartition> after = consumer.assignment();
    forget(select(before, partition -> !after.contains(partition)));
    arrive(select(after, partition -> !before.contains(partition)));
  }

  void unsubscribe() {
    Set<TopicPartition> before = Set.copyOf(consumer.assignment());
    try {
      consumer.unsubscribe();
    } finally {
      revoked(before);
      startsBeforeRebalance = Map.of();
    }
  }

  /** Ends a rebalance. If this throws, the partitions stay paused and the next poll tries again. */
  void joined(Collection<TopicPartition> added) {
    joined = true;
    assignedByHand = false;
    arrive(added);
  }

  void revoked(Collection<TopicPartition> partitions) {
    joined = false;
    startsBeforeRebalance = progress.uncommittedStarts(partitions);
    forget(partitions);
    watch.report(Report.NOTHING);
  }

  private void forget(Collection<TopicPartition> partitions) {
    for (TopicPartition partition : partitions) {
      arrivals.remove(partition);
      pausedByCaller.remove(partition);
      Optional.ofNullable(holds.remove(partition)).ifPresent(hold -> hold.end(0));
    }
    progress.forget(partitions);
    misplacements.forget(partitions);
  }

  void pause(Collection<TopicPartition> partitions) {
    consumer.pause(partitions);
    pausedByCaller.addAll(partitions);
  }

  void resume(Collection<TopicPartition> partitions) {
    consumer.resume(select(partitions, p -> !arrivals.contains(p) && !holds.containsKey(p)));
    partitions.forEach(pausedByCaller::remove);
  }

  /** Returns what the caller has paused, and not what the gate holds. */
  Set<TopicPartition> paused() {
    return Set.copyOf(select(consumer.paused(), pausedByCaller::contains));
  }

  /** A seek to before a cut holds again those of this consumer's partitions that follow it. */
  void sought(Collection<TopicPartition> partitions, long offset) {
    Set<GrowthRecord> replayed = new HashSet<>();
    for (TopicPartition partition : partitions) {
      progress.sought(partition);
      for (GrowthRecord growth : Watch.history(topics, partition.topic()).growths()) {
        if (growth.precedesCut(partition.partition(), offset)) {
          replayed.add(growth);
          warnIfReplayIsShared(partition, growth);
        }
      }
    }
    for (GrowthRecord growth : replayed) {
      progress.commitOnPassing(growth);
      hold(select(progress.partitions(), p -> origin(p).equals(Optional.of(growth))));
    }
  }

  private void warnIfReplayIsShared(TopicPartition partition, GrowthRecord growth) {
    if (!growth.precedesCut(partition.partition(), progress.lastCommit(partition))
        && replayWarnings.elapse()
        && !consumer.assignment().containsAll(Topics.partitions(growth.topic(), growth.to()))) {
      LOG.warn(
          "The application replays {} from before the topic grew. Other consumers have some of the"
              + " topic's partitions, and their gates go by the group's commits, so moved keys may"
              + " be replayed out of order. To replay in order, reset the group's offsets instead.",
          partition);
    }
  }

  private void beforePoll() {
    misplacements.requireAccepted();
    if (admissionFailed || (!arrivals.isEmpty() && admissionRetry.elapse())) {
      admitArrivals();
    }
    learn(watch.topics());
    if (!holds.isEmpty()) {
      openEndedHolds();
    }
    progress.commitIfPassed();
    if (chores.elapse()) {
      progress.keepCommits(watch.commits(), topics);
      report();
      if (config.isClassic()) {
        hastenRebalance();
      }
    }
    misplacements.beforePoll();
  }

  private void arrive(Collection<TopicPartition> partitions) {
    arrivals.addAll(partitions);
    consumer.pause(partitions);
    admitArrivals();
  }

  private void admitArrivals() {
    admissionFailed = true;
    Set<String> names = new HashSet<>(consumer.subscription());
    consumer.assignment().forEach(partition -> names.add(partition.topic()));
    Map<String, Topic> existing = watch.follow(names);
    learn(watch.topics());
    if (!arrivals.isEmpty()) {
      admit(existing);
    }
    report();
    startsBeforeRebalance = Map.of();
    admissionFailed = false;
  }

  private void admit(Map<String, Topic> existing) {
    Map<TopicPartition, OffsetAndMetadata> commits = consumer.committed(Set.copyOf(arrivals));
    var policy = new StartPolicy(consumer, startsBeforeRebalance);
    List<TopicPartition> admitted = new ArrayList<>();
    for (TopicPartition partition : arrivals) {
      Topic topic = existing.get(partition.topic());
      if (topic == null) {
        continue;
      }
      OffsetAndMetadata commit = commits.get(partition);
      boolean isNew =
          commit == null && !progress.wasSought(partition) && policy.start(partition, topic);
      if (partition.partition() < topic.partitions()) {
        progress.add(partition, commit, isNew);
        topic.history().growths().stream()
            .filter(g -> g.precedesCut(partition.partition(), progress.lastCommit(partition)))
            .forEach(progress::commitOnPassing);
        admitted.add(partition);
      }
    }
    hold(select(admitted, partition -> origin(partition).isPresent()));
    open(select(admitted, partition -> !holds.containsKey(partition)));
    admitted.forEach(arrivals::remove);
  }

  /** A growth may also take over partitions that were added by hand, which are open by then. */
  @SuppressWarnings("ReferenceEquality") // It runs at every poll.
  private void learn(Map<String, Topic> latest) {
    if (latest == topics) {
      return;
    }
    Map<String, Topic> before = topics;
    topics = latest;
    growing = latest.values().stream().anyMatch(topic -> topic.history().isGrowing());
    for (TopicPartition partition : progress.partitions()) {
      List<GrowthRecord> known = Watch.history(before, partition.topic()).growths();
      Watch.history(latest, partition.topic()).growths().stream()
          .filter(growth -> !known.contains(growth))
          .forEach(progress::commitOnPassing);
      Optional<GrowthRecord> origin = origin(partition);
      if (origin.isPresent() && !origin.equals(Watch.origin(before, partition))) {
        hold(List.of(partition));
      }
    }
    misplacements.learn(latest);
    chores.expire();
    metadataQuestions.expire();
  }

  private Optional<GrowthRecord> origin(TopicPartition partition) {
    return Watch.origin(topics, partition);
  }

  private void hold(Collection<TopicPartition> partitions) {
    consumer.pause(partitions);
    for (TopicPartition partition : partitions) {
      Hold present = holds.get(partition);
      if (present == null || present.isOver()) {
        var hold = new Hold(partition);
        holds.put(partition, hold);
        watch.judge(hold);
      }
    }
  }

  private void open(Collection<TopicPartition> partitions) {
    consumer.resume(select(partitions, partition -> !pausedByCaller.contains(partition)));
  }

  private void openEndedHolds() {
    for (Hold hold : List.copyOf(holds.values())) {
      TopicPartition partition = hold.partition();
      if (!hold.isOver() || !origin(partition).map(progress::hasReplayed).orElse(true)) {
        continue;
      }
      long position = hold.logStart() == 0 ? 0 : progress.position(partition);
      if (position == Progress.UNKNOWN) {
        continue;
      }
      // Kafka would reset the position by its policy, and "latest" would skip all that is left.
      if (position < hold.logStart() && !config.refusesResets()) {
        LOG.warn(
            "Offsets {} to {} of {} expired before they were read. It opens at its beginning.",
            position,
            hold.logStart() - 1,
            partition);
        consumer.seekToBeginning(List.of(partition));
      }
      open(List.of(partition));
      holds.remove(partition);
    }
  }

  private void report() {
    if (joined) {
      ConsumerGroupMetadata group = consumer.groupMetadata();
      watch.report(report(group.memberId(), group.generationId()));
    } else if (assignedByHand) {
      watch.report(report("", Report.NO_GENERATION));
    }
  }

  private Report report(String member, int generation) {
    return new Report(
        member,
        generation,
        Set.copyOf(progress.partitions()),
        Set.copyOf(holds.keySet()),
        progress.starts());
  }

  /**
   * A classic group notices new partitions only when its leader refreshes its metadata, by default
   * every five minutes. Asking about a partition that the consumer does not know brings that
   * forward. The leader then stops reading until all members have rejoined, and they would hear of
   * that only at their next heartbeat.
   */
  private void hastenRebalance() {
    if (joined && watch.awaitsRejoin(consumer.groupMetadata().generationId())) {
      consumer.enforceRebalance("a topic has grown");
    }
    if (!metadataQuestions.elapse()) {
      return;
    }
    Duration moment = Duration.ofMillis(1);
    topics.forEach(
        (name, topic) -> {
          try {
            if (!topic.history().growths().isEmpty()
                && consumer.partitionsFor(name, moment).size() < topic.partitions()) {
              consumer.endOffsets(
                  List.of(new TopicPartition(name, topic.partitions() - 1)), moment);
            }
          } catch (TimeoutException expected) {
            // Only the question matters.
          }
        });
  }

  private static List<TopicPartition> select(
      Collection<TopicPartition> partitions, Predicate<TopicPartition> wanted) {
    return partitions.stream().filter(wanted).toList();
  }

  @Override
  public void close() {
    beans.close();
    watch.close();
  }

  private final class Metrics implements GateMXBean {
    @Override
    public int getHeldPartitions() {
      return holds.size();
    }

    @Override
    public long getHeldLag() {
      return holds.values().stream().mapToLong(Hold::lag).sum();
    }

    @Override
    public long getHeldMillis() {
      return holds.values().stream().mapToLong(hold -> hold.age().toMillis()).max().orElse(0);
    }

    @Override
    public long getMisplacedRecords() {
      return misplacements.count();
    }
  }
}
