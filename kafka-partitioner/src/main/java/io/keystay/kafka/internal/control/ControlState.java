package io.keystay.kafka.internal.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The latest record of each key in the control topic. Not thread-safe.
 *
 * <p>It is fed the whole log, open transactions included. A record that was written in a
 * transaction says so in a field, and stays <i>pending</i> until its reader has learned whether
 * that transaction committed. Values are decoded only when asked for, so a record that a reader
 * does not understand fails only those whom it concerns.
 */
public final class ControlState {
  /** Marks a record that counts only once its transaction has committed. */
  static final String TRANSACTIONAL = "transactional";

  private static final List<String> TRANSACTIONAL_KINDS =
      List.of(PauseRecord.KEY_PREFIX, GrowthRecord.SWITCH_PREFIX);

  private final NavigableMap<String, byte[]> values = new TreeMap<>();
  private final NavigableMap<Long, ControlRecord> pending = new TreeMap<>();
  private long revision;

  /** Takes the log's next record. A null value deletes the key. */
  public void append(long offset, byte @Nullable [] keyBytes, byte @Nullable [] value) {
    if (keyBytes == null) {
      return;
    }
    String key = new String(keyBytes, UTF_8);
    revision++;
    if (value != null && TRANSACTIONAL_KINDS.stream().anyMatch(key::startsWith)) {
      ControlRecord record = ControlRecord.decode(key, value);
      if (record.isSet(TRANSACTIONAL)) {
        pending.put(offset, record);
        return;
      }
    }
    // A plain record is written only when the key's earlier transactions have ended.
    pending.values().removeIf(record -> record.key().equals(key));
    values.compute(key, (same, old) -> value);
  }

  /**
   * Ends the pending records below an offset: those at the given offsets count, the rest do not.
   */
  public void settle(long below, Set<Long> committed) {
    Map<Long, ControlRecord> ended = pending.headMap(below);
    ended.forEach(
        (offset, record) -> {
          revision++;
          if (committed.contains(offset)) {
            values.put(record.key(), record.encode());
          }
        });
    ended.clear();
  }

  /** Forgets everything, as when the control topic has been made anew. */
  public void clear() {
    values.clear();
    pending.clear();
    revision++;
  }

  /** Returns the records whose transactions are open as far as is known, by offset. */
  public NavigableMap<Long, ControlRecord> pending() {
    return Collections.unmodifiableNavigableMap(pending);
  }

  /** Returns a number that rises whenever the state changes. */
  public long revision() {
    return revision;
  }

  public Optional<ControlRecord> get(String key) {
    return Optional.ofNullable(values.get(key)).map(value -> ControlRecord.decode(key, value));
  }

  /** Returns the records whose keys have the prefix, in the order of their keys. */
  public List<ControlRecord> records(String keyPrefix) {
    return values.subMap(keyPrefix, keyPrefix + Character.MAX_VALUE).entrySet().stream()
        .map(entry -> ControlRecord.decode(entry.getKey(), entry.getValue()))
        .toList();
  }
}
