package io.keystay.kafka.growth.status;

import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * A growth that has begun, and whose producers have yet to switch.
 *
 * @param cutover whether they are to switch together in one pause, and not each in its own time
 * @param heartbeat the last that its command wrote, unless the command has removed it
 * @param paused whether producers are holding their sends
 * @param producers those that have seen the new partitions, and registered for the pause
 */
public record GrowthUnderWay(
    int from,
    int to,
    boolean cutover,
    Command command,
    Optional<Heartbeat> heartbeat,
    boolean paused,
    List<Producers> producers) {
  /** Whether the command that runs the growth lives. */
  public enum Command {
    /** Its heartbeat was seen to change. */
    RUNNING,
    /** It has missed some heartbeats, but not yet enough to count as dead. */
    SILENT,
    /** It has ended or died. The growth goes on when it is run again. */
    STOPPED,
    /** The growth is no cutover, and so has no heartbeat. */
    UNKNOWN
  }

  /** What a command was doing, in a sentence, and when by its own clock. */
  public record Heartbeat(String step, Instant time) {}

  /**
   * The coordinated producers of one process.
   *
   * @param client the client id of one of them
   * @param drained whether a pause is in force and they have nothing in flight
   * @param problem why they cannot drain
   */
  public record Producers(String client, int count, boolean drained, Optional<String> problem) {}
}
