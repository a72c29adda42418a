package io.keystay.kafka.internal.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.KafkaException;

/**
 * What a gate tells of one of its partitions. Consumers may not write to the control topic, so a
 * gate commits this, as the metadata of an offset of that partition, in a side group.
 *
 * @param member the consumer's member id, or empty if it was assigned its partitions by hand
 * @param held whether the partition waits for a cut
 * @param start the offset to which the application has skipped without a commit, or zero
 * @param firstCount the topic's partitions from this number on are younger than the group
 * @param time when it was written, in milliseconds since the epoch; zero once the gate has closed
 */
public record GateEntry(String member, boolean held, long start, int firstCount, long time) {
  private static final int VERSION = 1;

  public GateEntry at(long millis) {
    return new GateEntry(member, held, start, firstCount, millis);
  }

  public String encode() {
    Map<String, String> fields =
        Map.of(
            "member", member,
            "held", Boolean.toString(held),
            "start", Long.toString(start),
            "first.count", Integer.toString(firstCount),
            "time", Long.toString(time));
    return new String(ControlRecord.of("", VERSION, fields).encode(), UTF_8);
  }

  /** Returns nothing for metadata that is no entry, or one of a later version: it shows no gate. */
  public static Optional<GateEntry> decode(String metadata) {
    try {
      var record = ControlRecord.decode("", metadata.getBytes(UTF_8)).requireVersionAtMost(VERSION);
      return Optional.of(
          new GateEntry(
              record.get("member"),
              record.isSet("held"),
              record.getLong("start"),
              record.getInt("first.count"),
              record.getLong("time")));
    } catch (KafkaException | IllegalArgumentException unreadable) {
      return Optional.empty();
    }
  }
}
