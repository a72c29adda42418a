package io.keystay.kafka.gate;

import io.keystay.kafka.gate.Watch.Topic;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.CutProbe;
import io.keystay.kafka.internal.client.GatePresence;
import io.keystay.kafka.internal.control.GrowthRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** Ends holds whose group has passed their cut. For one thread, but for {@link #add}. */
final class HoldJudge implements AutoCloseable {
  private static final Duration REMINDER_PERIOD = Duration.ofMinutes(1);

  private final Connection kafka;
  private final String group;
  private final CutProbe probe;
  private final Set<Hold> holds = ConcurrentHashMap.newKeySet();
  private final Interval reminders = new Interval(REMINDER_PERIOD);

  /** With the same progress, only the end of a transaction or expiry can change a verdict. */
  private final Interval reprobes = new Interval(Duration.ofSeconds(1));

  private final Map<GrowthRecord, TopicPartition> unread = new HashMap<>();
  private Map<TopicPartition, OffsetAndMetadata> progressProbed = Map.of();

  HoldJudge(Connection kafka, String group, GateConfig config) {
    this.kafka = kafka;
    this.group = group;
    this.probe = new CutProbe(kafka, config.isolation(), config.skipsMoveTombstones());
  }

  void add(Hold hold) {
    holds.add(hold);
  }

  /** Returns whether any hold can end without more news from the control topic. */
  boolean awaitsCommits(Map<String, Topic> topics) {
    holds.removeIf(Hold::isOver);
    return holds.stream()
        .anyMatch(h -> Watch.origin(topics, h.partition()).map(GrowthRecord::hasCut).orElse(true));
  }

  /**
   * Judges the holds that were added before the arguments were read.
   *
   * @param starts where this consumer began to read its partitions
   * @param thorough whether also to ask where other members began
   */
  void judge(
      List<Hold> judged,
      Map<String, Topic> topics,
      Map<TopicPartition, OffsetAndMetadata> commits,
      Map<TopicPartition, Long> starts,
      boolean thorough) {
    Map<TopicPartition, OffsetAndMetadata> progress = new HashMap<>(commits);
    starts.forEach((partition, start) -> advance(progress, partition, start));
    if (thorough && !unread.isEmpty()) {
      // Only a member speaks for its group: any tool may assign itself a partition, and seek.
      kafka
          .groups()
          .describe(group)
          .filter(it -> !it.members().isEmpty())
          .map(it -> GatePresence.current(kafka, group, it.members()))
          .orElse(Map.of())
          .forEach((partition, entry) -> advance(progress, partition, entry.start()));
    }
    boolean due = reprobes.elapse();
    if (due || !progress.equals(progressProbed)) {
      unread.clear();
      progressProbed = progress;
    }

    Map<GrowthRecord, Boolean> passed = new HashMap<>();
    List<Hold> ended = new ArrayList<>();
    List<Hold> kept = new ArrayList<>();
    for (Hold hold : judged) {
      boolean over =
          Watch.origin(topics, hold.partition())
              .map(growth -> passed.computeIfAbsent(growth, g -> hasPassed(g, progress)))
              .orElse(true);
      (over ? ended : kept).add(hold);
    }
    if (!ended.isEmpty()) {
      var logStarts = kafka.topics().startOffsets(partitions(ended));
      ended.forEach(hold -> hold.end(logStarts.getOrDefault(hold.partition(), 0L)));
    }
    if (due && !kept.isEmpty()) {
      measure(kept, progress);
      remind(kept, topics);
    }
  }

  List<Hold> holds() {
    return holds.stream().filter(hold -> !hold.isOver()).toList();
  }

  private static void advance(
      Map<TopicPartition, OffsetAndMetadata> progress, TopicPartition partition, long offset) {
    OffsetAndMetadata commit = progress.get(partition);
    if (offset > (commit == null ? 0 : commit.offset())) {
      progress.put(partition, new OffsetAndMetadata(offset));
    }
  }

  private boolean hasPassed(GrowthRecord growth, Map<TopicPartition, OffsetAndMetadata> progress) {
    if (growth.hasCut() && !unread.containsKey(growth)) {
      probe.unread(progress, CutProbe.cutOf(growth)).ifPresent(old -> unread.put(growth, old));
    }
    return growth.hasCut() && !unread.containsKey(growth);
  }

  private void measure(List<Hold> kept, Map<TopicPartition, OffsetAndMetadata> progress) {
    var ends = kafka.topics().endOffsets(partitions(kept));
    for (Hold hold : kept) {
      OffsetAndMetadata read = progress.get(hold.partition());
      long end = ends.getOrDefault(hold.partition(), 0L);
      hold.setLag(Math.max(0, end - (read == null ? 0 : read.offset())));
    }
  }

  /** An empty partition delays nobody, as while a cutover waits for its producers. */
  private void remind(List<Hold> kept, Map<String, Topic> topics) {
    List<Hold> late =
        kept.stream().filter(h -> h.lag() > 0 && h.age().compareTo(REMINDER_PERIOD) > 0).toList();
    if (!late.isEmpty() && reminders.elapse()) {
      Optional<GrowthRecord> growth = Watch.origin(topics, late.get(0).partition());
      Gate.LOG.warn(
          "The gate holds {} records in {}. It waits for {}.",
          late.stream().mapToLong(Hold::lag).sum(),
          partitions(late),
          growth
              .map(unread::get)
              .map(
                  old ->
                      "group %s to commit %s up to offset %d"
                          .formatted(group, old, growth.get().cut().get(old.partition())))
              .orElse("the growth to end; if its command was stopped, run that again"));
    }
  }

  private static List<TopicPartition> partitions(List<Hold> holds) {
    return holds.stream().map(Hold::partition).distinct().toList();
  }

  @Override
  public void close() {
    probe.close();
  }
}
