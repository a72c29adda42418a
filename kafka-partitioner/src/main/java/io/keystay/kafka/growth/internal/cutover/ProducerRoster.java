package io.keystay.kafka.growth.internal.cutover;

import io.keystay.kafka.internal.control.Registration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The processes that have registered with a run, and when each was last heard from. Times are in
 * milliseconds on the command's own clock. Not thread-safe.
 *
 * <p>A process that is frozen looks the same as one that is dead, and may still deliver a record.
 * So one that falls silent is waited out for as long as it said that can take.
 */
final class ProducerRoster {
  /** A live process registers again at least every three seconds. */
  private static final long QUIET = 5_000;

  private record Entry(Registration registration, long heardAt) {}

  private final Map<String, Entry> entries = new TreeMap<>();
  private long askedAt;

  /** Returns the groups of all processes that have ever registered. */
  Set<String> groups() {
    return Set.copyOf(entries.keySet());
  }

  /** Takes the registrations that were read between two moments. */
  void update(long asked, long answered, Map<String, Registration> registrations) {
    askedAt = asked;
    registrations.forEach(
        (group, registration) ->
            entries.merge(
                group,
                new Entry(registration, answered),
                (known, read) ->
                    known.registration().beat() >= registration.beat() ? known : read));
  }

  /** Returns how many producers may still send. */
  int producers() {
    return active().mapToInt(entry -> entry.registration().producers()).sum();
  }

  /** Returns a process that has yet to drain under the pause at an offset. */
  Optional<Registration> undrained(long pause) {
    return active()
        .map(Entry::registration)
        .filter(registration -> registration.drained() != pause)
        .findFirst();
  }

  /** Returns a process that says why it cannot drain. */
  Optional<Registration> faulty() {
    return active()
        .map(Entry::registration)
        .filter(registration -> !registration.problem().isEmpty())
        .findFirst();
  }

  /** Returns a process that has fallen silent, and is not yet waited out. */
  Optional<Registration> silent() {
    return active()
        .filter(entry -> askedAt - entry.heardAt() > QUIET)
        .map(Entry::registration)
        .findFirst();
  }

  private Stream<Entry> active() {
    return entries.values().stream()
        .filter(entry -> entry.registration().producers() > 0)
        .filter(entry -> askedAt - entry.heardAt() <= entry.registration().silence().toMillis());
  }
}
