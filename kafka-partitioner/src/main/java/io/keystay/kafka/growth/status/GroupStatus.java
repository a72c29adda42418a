package io.keystay.kafka.growth.status;

import java.util.List;

/**
 * A consumer group that reads a topic, and what its gate waits for.
 *
 * @param heldPartitions the new partitions that its gate does not yet let it read
 * @param awaitsSwitch whether one is held because the producers have yet to switch
 * @param behind the old partitions in which the group must first commit more
 */
public record GroupStatus(
    String group, Kind kind, List<Integer> heldPartitions, boolean awaitsSwitch, List<Gap> behind) {
  /** What a group shows of a gate. */
  public enum Kind {
    /** Each of its consumers has a gate. */
    GATED,
    /** One of its consumers has none. */
    UNGATED,
    /** None of its consumers is running. */
    STOPPED,
    /** It is a Kafka Streams application. */
    STREAMS,
    /** You may not describe it, so it may not read the topic at all. */
    HIDDEN
  }

  /**
   * The offsets of an old partition that lie between a group and the cut.
   *
   * @param position the group's commit, or the partition's start if that is later
   * @param cut the partition's end when the producers switched
   */
  public record Gap(int partition, long position, long cut) {}
}
