package io.keystay.kafka.internal.control;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Asks producers to hold their sends to some topics. It is the first record of the transaction that
 * may go on to switch them, and is in force exactly while that transaction is open. So the broker,
 * which aborts a transaction that has run too long, ends the pause of a command that has died.
 *
 * @param grace how long a transactional producer may go on with a transaction that it has begun
 */
public record PauseRecord(String run, List<String> topics, Duration grace) {
  static final String KEY_PREFIX = "pause/";

  private static final int VERSION = 1;

  public PauseRecord {
    topics = List.copyOf(topics);
  }

  /** Returns the pauses that are in force for a topic, by offset. */
  public static NavigableMap<Long, PauseRecord> inForce(ControlState control, String topic) {
    NavigableMap<Long, PauseRecord> pauses = new TreeMap<>();
    control
        .pending()
        .forEach(
            (offset, record) -> {
              if (record.key().startsWith(KEY_PREFIX) && record.list("topic.").contains(topic)) {
                pauses.put(offset, of(record));
              }
            });
    return pauses;
  }

  /**
   * Returns whether a switch of the topic is still undecided. Another transaction can hide its
   * outcome for a moment after that of its pause is known.
   */
  public static boolean isSwitchPending(ControlState control, String topic) {
    String prefix = GrowthRecord.SWITCH_PREFIX + topic + "/";
    return control.pending().values().stream().anyMatch(record -> record.key().startsWith(prefix));
  }

  public static String key(String run) {
    return KEY_PREFIX + run;
  }

  public ControlRecord toControlRecord() {
    Map<String, String> fields = new HashMap<>();
    fields.put(ControlState.TRANSACTIONAL, "true");
    fields.put("run", run);
    fields.put("grace.ms", Long.toString(grace.toMillis()));
    ControlRecord.putList(fields, "topic.", topics);
    return ControlRecord.of(key(run), VERSION, fields);
  }

  public static PauseRecord of(ControlRecord record) {
    record.requireVersionAtMost(VERSION);
    return new PauseRecord(
        record.get("run"), record.list("topic."), Duration.ofMillis(record.getLong("grace.ms")));
  }
}
