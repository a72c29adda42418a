package io.keystay.kafka.internal.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.Map;

/**
 * What the coordinated producers of one process tell a run of a cutover. Producers may not write to
 * the control topic, so they commit this, as the metadata of an offset of that topic, in a group of
 * their own.
 *
 * @param client the client id of one of the producers
 * @param producers how many they are; zero once all have closed
 * @param beat rises with every commit
 * @param silence how long after this commit a record that they place may still reach the topic
 * @param drained the offset of the pause under which they have nothing in flight, or {@link #NONE}
 * @param problem why they cannot drain, or empty
 */
public record Registration(
    String client, int producers, long beat, Duration silence, long drained, String problem) {
  public static final long NONE = -1;

  /** Begins the names of the groups of all runs. */
  public static final String GROUP_PREFIX = "keystay-producer-";

  /**
   * A producer may use its metadata for its maximum age and that divided by this number, so a
   * command lengthens its wait by the same share.
   */
  public static final int MARGIN_DIVISOR = 10;

  private static final int VERSION = 1;

  /** Returns how the names of a run's groups begin. */
  public static String groupPrefix(String run) {
    return GROUP_PREFIX + run + "-";
  }

  public String encode() {
    Map<String, String> fields =
        Map.of(
            "client", client,
            "producers", Integer.toString(producers),
            "beat", Long.toString(beat),
            "silence.ms", Long.toString(silence.toMillis()),
            "drained", Long.toString(drained),
            "problem", problem);
    return new String(ControlRecord.of("", VERSION, fields).encode(), UTF_8);
  }

  public static Registration decode(String group, String metadata) {
    var record =
        ControlRecord.decode(group, metadata.getBytes(UTF_8)).requireVersionAtMost(VERSION);
    return new Registration(
        record.get("client"),
        record.getInt("producers"),
        record.getLong("beat"),
        Duration.ofMillis(record.getLong("silence.ms")),
        record.getLong("drained"),
        record.get("problem"));
  }
}
