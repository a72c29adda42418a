package io.keystay.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * The ground truth for one consumer group: what producers were promised, and what the group got in
 * which order. Thread-safe.
 *
 * <p>Kafka delivers at least once, so only a record's first delivery counts for order.
 */
public final class Ledger {
  /** The identity of a record. Each producer numbers its records in the order of sending. */
  public record Entry(String key, String producer, long sequence) {
    /** Reads what {@link #toString()} wrote, which is also the value of the record. */
    public static Entry parse(String text) {
      String[] parts = text.split(" ", 3);
      return new Entry(parts[2], parts[0], Long.parseLong(parts[1]));
    }

    public static Entry parse(byte[] value) {
      return parse(new String(value, UTF_8));
    }

    @Override
    public String toString() {
      return producer + " " + sequence + " " + key;
    }
  }

  private record Series(String key, String producer) {}

  private final Set<Entry> delivered = new HashSet<>();
  private final Set<Entry> owed = new HashSet<>();
  private final Map<Series, Long> newest = new HashMap<>();
  private final Set<String> reordered = new TreeSet<>();
  private long acknowledged;

  public synchronized void acknowledged(Entry entry) {
    acknowledged++;
    if (!delivered.contains(entry)) {
      owed.add(entry);
    }
  }

  public synchronized void delivered(Entry entry) {
    owed.remove(entry);
    var series = new Series(entry.key(), entry.producer());
    if (delivered.add(entry)
        && newest.merge(series, entry.sequence(), Math::max) > entry.sequence()) {
      reordered.add(entry.key());
    }
  }

  public synchronized long acknowledgedCount() {
    return acknowledged;
  }

  /** Returns the acknowledged records that have not been delivered. */
  public synchronized List<Entry> missing() {
    return new ArrayList<>(owed);
  }

  /** Returns the keys of which a record came after one that the same producer sent later. */
  public synchronized List<String> reorderedKeys() {
    return new ArrayList<>(reordered);
  }
}
