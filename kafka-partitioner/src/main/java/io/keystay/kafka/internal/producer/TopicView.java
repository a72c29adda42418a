package io.keystay.kafka.internal.producer;

import io.keystay.kafka.internal.control.ControlState;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.PauseRecord;
import io.keystay.kafka.internal.control.RunRecord;
import io.keystay.kafka.internal.control.TopicHistory;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.Uuid;

/**
 * What a process has read about one topic. Times are those of {@link System#nanoTime}.
 *
 * @param askedAt a moment before it was read
 * @param recorded the topic's recorded placement
 * @param namesake failing that, the one of another topic with its name
 * @param run the run whose cutover of the topic has not ended, or empty
 * @param pauses the pauses in force, by offset
 * @param held whether a pause or an undecided switch holds sends
 */
public record TopicView(
    long askedAt,
    Uuid topicId,
    int partitions,
    boolean hasControlTopic,
    Optional<Recorded> recorded,
    Optional<Recorded> namesake,
    String run,
    Map<Long, PauseRecord> pauses,
    boolean held) {
  /** A base, and how many partitions are in use. */
  public record Recorded(String base, int activeCount) {}

  static TopicView of(
      long askedAt, TopicDescription topic, int partitions, Optional<ControlState> control) {
    ControlState state = control.orElseGet(ControlState::new);
    TopicHistory history = TopicHistory.of(state, topic);
    Optional<Recorded> recorded = recorded(history, partitions);
    Map<Long, PauseRecord> pauses = PauseRecord.inForce(state, topic.name());
    return new TopicView(
        askedAt,
        topic.topicId(),
        Math.max(partitions, history.activeCount(partitions)),
        control.isPresent(),
        recorded,
        recorded.isPresent()
            ? Optional.empty()
            : recorded(TopicHistory.ofNamesakes(state, topic), Integer.MAX_VALUE),
        history
            .latest()
            .filter(growth -> !growth.hasCut())
            .map(GrowthRecord::run)
            .filter(id -> state.get(RunRecord.key(id)).isPresent())
            .orElse(""),
        pauses,
        !pauses.isEmpty() || PauseRecord.isSwitchPending(state, topic.name()));
  }

  private static Optional<Recorded> recorded(TopicHistory history, int partitions) {
    return history
        .base(partitions)
        .map(base -> new Recorded(base, history.activeCount(partitions)));
  }

  public int activeCount() {
    return recorded.map(Recorded::activeCount).orElse(partitions);
  }

  /**
   * Returns whether nothing can change without the partition count changing first. Such a view
   * needs no lease, since the producer's own metadata shows that.
   */
  boolean isSettled() {
    return activeCount() == partitions && run.isEmpty() && !held;
  }

  TopicView confirmedAt(long time) {
    return new TopicView(
        time, topicId, partitions, hasControlTopic, recorded, namesake, run, pauses, held);
  }
}
