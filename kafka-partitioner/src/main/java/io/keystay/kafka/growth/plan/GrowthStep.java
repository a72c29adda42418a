package io.keystay.kafka.growth.plan;

/**
 * One step of a growth.
 *
 * @param kind what the step does
 * @param description the same for people, in a sentence or two that may change in any release
 */
public record GrowthStep(Kind kind, String description) {
  /** What a step does. A later release may add kinds. */
  public enum Kind {
    /** Looks at the cluster, and stops the growth if it is not safe to go on. */
    CHECK,
    /** Writes to the control topic. */
    RECORD,
    /** Adds partitions, which cannot be undone. */
    ADD_PARTITIONS,
    /** Commits where groups start in the new partitions. */
    COMMIT_OFFSETS,
    /** Waits for producers or groups, and delays none of them. */
    WAIT,
    /** Pauses the producers, and switches them to the new partitions together. */
    SWITCH,
    /** Copies rows or values to their keys' new partitions, and deletes the originals. */
    MOVE_ROWS,
    /** Appends misplaced records to their keys' homes. */
    RESEND
  }
}
