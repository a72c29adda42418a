package io.keystay.kafka.internal.control;

import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/**
 * The heartbeat of one run of a cutover's command, which rewrites it every few seconds and deletes
 * it when it ends. One that stops changing belongs to a command that has died.
 *
 * @param step what the command is doing, in a sentence
 * @param time when it wrote this, by its own clock
 */
public record RunRecord(String id, String step, Instant time) {
  /** How often a command that lives rewrites the record. */
  public static final Duration PERIOD = Duration.ofSeconds(2);

  /** How long the record may stay the same before its command counts as dead. */
  public static final Duration LAPSE = Duration.ofSeconds(30);

  private static final int VERSION = 1;

  public static Optional<RunRecord> of(ControlState control, String id) {
    return control.get(key(id)).map(RunRecord::of);
  }

  public static String key(String id) {
    return "run/" + id;
  }

  public ControlRecord toControlRecord() {
    return ControlRecord.of(
        key(id),
        VERSION,
        Map.of("run", id, "step", step, "time.ms", Long.toString(time.toEpochMilli())));
  }

  public static RunRecord of(ControlRecord record) {
    record.requireVersionAtMost(VERSION);
    return new RunRecord(
        record.get("run"), record.get("step"), Instant.ofEpochMilli(record.getLong("time.ms")));
  }
}
