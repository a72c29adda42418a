package io.keystay.kafka.gate;

import io.keystay.kafka.gate.GrowthWatch.Hold;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.TopicHistory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;

/**
 * Keeps a consumer from reading a partition that a growth added, until the consumer's group has
 * committed all that the older partitions held at the cut. For the polling thread.
 *
 * <p>A growth is recorded before its partitions exist. So the gate reads the control topic to its
 * end whenever it is given partitions, and cannot miss the growth that added one. It remembers no
 * verdict between assignments, so a group that is reset to the start replays in order too.
 *
 * <p>Growths in a row need nothing more: each cut covers the partitions that the growth before
 * added, and those are committed only after their own gate has opened.
 */
final class Gate implements AutoCloseable {
  private static final Duration METADATA_PERIOD = Duration.ofSeconds(1);

  /** Pauses and resumes partitions without the application seeing it. */
  interface Valve {
    void shut(Collection<TopicPartition> partitions);

    void open(Collection<TopicPartition> partitions);
  }

  private final Consumer<?, ?> consumer;
  private final Valve valve;
  private final GateConfig config;
  private final Connection kafka;
  private final GrowthWatch watch;
  private final IdleCommits idleCommits;
  private final Replays replays;
  private final MisplacementCheck misplacements;

  /** Assigned, and shut until they are known to exist and the control topic has been read. */
  private final Set<TopicPartition> arrivals = new HashSet<>();

  /** Given a position, by the gate or the caller. The gate never overrides such a seek. */
  private final Set<TopicPartition> started = new HashSet<>();

  private final Map<TopicPartition, Hold> holds = new HashMap<>();
  private Map<String, TopicHistory> histories = Map.of();
  private boolean admissionFailed;
  private long metadataDue = System.nanoTime();

  Gate(Consumer<?, ?> consumer, Valve valve, KeyTap<?> keys, GateConfig config) {
    this.consumer = consumer;
    this.valve = valve;
    this.config = config;
    this.kafka = Connection.open(config.consumerConfig());
    try {
      this.watch = new GrowthWatch(kafka, config);
    } catch (RuntimeException e) {
      kafka.close();
      throw e;
    }
    this.idleCommits = new IdleCommits(consumer);
    this.replays = new Replays(consumer);
    this.misplacements = new MisplacementCheck(consumer, keys, kafka, config);
  }

  boolean isShut(TopicPartition partition) {
    return arrivals.contains(partition) || holds.containsKey(partition);
  }

  /** If this throws, the partitions stay shut and the next poll tries again. */
  void assigned(Collection<TopicPartition> partitions) {
    arrivals.addAll(partitions);
    valve.shut(partitions);
    admitArrivals();
  }

  void removed(Collection<TopicPartition> partitions) {
    for (TopicPartition partition : partitions) {
      arrivals.remove(partition);
      started.remove(partition);
      Optional.ofNullable(holds.remove(partition)).ifPresent(Hold::end);
    }
    idleCommits.removeAll(partitions);
    replays.removeAll(partitions);
    misplacements.forget(partitions);
  }

  /** A seek to before a cut shuts again those of this consumer's partitions that follow it. */
  void sought(TopicPartition partition, long offset) {
    started.add(partition);
    replays.add(partition);
    TopicHistory history = histories.getOrDefault(partition.topic(), TopicHistory.EMPTY);
    for (GrowthRecord growth : history.growths()) {
      if (growth.precedesCut(partition.partition(), offset)) {
        List<TopicPartition> later =
            consumer.assignment().stream()
                .filter(p -> !holds.containsKey(p) && origin(p).equals(Optional.of(growth)))
                .toList();
        valve.shut(later);
        later.forEach(added -> holds.computeIfAbsent(added, watch::hold));
      }
    }
  }

  void beforePoll() {
    boolean due = System.nanoTime() - metadataDue >= 0;
    if (admissionFailed || (due && !arrivals.isEmpty())) {
      admitArrivals();
    }
    histories = watch.histories();
    openEndedHolds();
    idleCommits.commitIfDue(histories.keySet());
    if (due) {
      if (config.isClassic()) {
        histories.values().forEach(history -> history.latest().ifPresent(this::askForMetadata));
      }
      metadataDue = System.nanoTime() + METADATA_PERIOD.toNanos();
    }
    misplacements.learn(histories);
    misplacements.beforePoll();
  }

  void afterPoll(ConsumerRecords<?, ?> records) {
    misplacements.afterPoll(records);
    idleCommits.removeAll(records.partitions());
  }

  private void admitArrivals() {
    admissionFailed = true;
    Set<String> topics = new HashSet<>(consumer.subscription());
    consumer.assignment().forEach(partition -> topics.add(partition.topic()));
    watch.follow(topics);
    if (!arrivals.isEmpty()) {
      admit(watch.refresh());
    }
    admissionFailed = false;
  }

  private void admit(Map<String, TopicDescription> existing) {
    histories = watch.histories();
    misplacements.learn(histories);
    Map<TopicPartition, OffsetAndMetadata> commits = consumer.committed(Set.copyOf(arrivals));
    Map<GrowthRecord, Boolean> predated = new HashMap<>();
    List<TopicPartition> admitted = new ArrayList<>();
    for (TopicPartition partition : arrivals) {
      TopicDescription topic = existing.get(partition.topic());
      if (topic == null) {
        continue;
      }
      boolean exists = partition.partition() < topic.partitions().size();
      Optional<GrowthRecord> origin = origin(partition);
      if (commits.get(partition) == null
          && !started.contains(partition)
          && (!exists
              || origin.map(g -> predated.computeIfAbsent(g, this::groupPredates)).orElse(false))) {
        consumer.seekToBeginning(List.of(partition)); // Comes back through sought().
      }
      if (exists) {
        idleCommits.add(partition, commits.get(partition));
        origin.ifPresent(growth -> holds.computeIfAbsent(partition, watch::hold));
        admitted.add(partition);
      }
    }
    valve.open(admitted.stream().filter(partition -> !holds.containsKey(partition)).toList());
    admitted.forEach(arrivals::remove);
  }

  private Optional<GrowthRecord> origin(TopicPartition partition) {
    return histories
        .getOrDefault(partition.topic(), TopicHistory.EMPTY)
        .origin(partition.partition());
  }

  /**
   * Such a group must miss nothing; a younger one starts where its own reset policy says. The
   * growth lists only the groups that it could see, so a commit before the cut counts too.
   */
  private boolean groupPredates(GrowthRecord growth) {
    if (!growth.hasCut() || growth.groups().contains(config.group())) {
      return true;
    }
    Set<TopicPartition> old = Set.copyOf(Topics.partitions(growth.topic(), growth.from()));
    return consumer.committed(old).entrySet().stream()
        .filter(commit -> commit.getValue() != null)
        .anyMatch(c -> growth.precedesCut(c.getKey().partition(), c.getValue().offset()));
  }

  private void openEndedHolds() {
    if (!holds.isEmpty()) {
      List<TopicPartition> ended =
          holds.entrySet().stream()
              .filter(entry -> entry.getValue().isOver())
              .map(Map.Entry::getKey)
              .filter(partition -> origin(partition).map(replays::havePassed).orElse(true))
              .toList();
      valve.open(ended);
      ended.forEach(holds::remove);
    }
  }

  /**
   * A classic group notices new partitions only when its leader refreshes its metadata, by default
   * every five minutes. Asking about a partition that the consumer does not know brings that
   * forward.
   */
  private void askForMetadata(GrowthRecord growth) {
    Duration moment = Duration.ofMillis(1);
    try {
      if (consumer.partitionsFor(growth.topic(), moment).size() < growth.to()) {
        consumer.endOffsets(List.of(new TopicPartition(growth.topic(), growth.to() - 1)), moment);
      }
    } catch (TimeoutException expected) {
      // Only the question matters.
    }
  }

  /** Returns a consumer's position without waiting, or -1 if that is not known yet. */
  static long position(Consumer<?, ?> consumer, TopicPartition partition) {
    try {
      return consumer.position(partition, Duration.ZERO);
    } catch (TimeoutException notYetKnown) {
      return -1;
    }
  }

  @Override
  public void close() {
    watch.close();
    kafka.close();
  }
}
