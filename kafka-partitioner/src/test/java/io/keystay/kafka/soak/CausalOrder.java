package io.keystay.kafka.soak;

import io.keystay.testkit.Ledger.Entry;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * Checks one group against a cutover's promise: if one send of a key was acknowledged before
 * another began, in any producers, the group gets them in that order. It is fed events in the order
 * in which they happened, and only a record's first delivery counts.
 */
final class CausalOrder {
  private final Map<Entry, Long> began = new HashMap<>();
  private final Map<Entry, Long> acknowledged = new HashMap<>();
  private final Set<Entry> delivered = new HashSet<>();
  private final Map<String, Long> latestBeginningDelivered = new HashMap<>();
  private final Set<String> reordered = new TreeSet<>();
  private long clock;

  void began(Entry entry) {
    began.put(entry, ++clock);
  }

  void acknowledged(Entry entry) {
    acknowledged.put(entry, ++clock);
  }

  void delivered(Entry entry) {
    if (delivered.add(entry)) {
      long latest = latestBeginningDelivered.merge(entry.key(), began.get(entry), Math::max);
      if (acknowledged.getOrDefault(entry, Long.MAX_VALUE) < latest) {
        reordered.add(entry.key());
      }
    }
  }

  long acknowledgedCount() {
    return acknowledged.size();
  }

  long missing() {
    return acknowledged.keySet().stream().filter(entry -> !delivered.contains(entry)).count();
  }

  Set<String> reorderedKeys() {
    return reordered;
  }
}
