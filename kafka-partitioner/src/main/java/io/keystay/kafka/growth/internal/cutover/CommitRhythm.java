package io.keystay.kafka.growth.internal.cutover;

import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * Learns when a group commits one partition, and how far behind it is then, from samples of its
 * commit and the partition's end. Times are in milliseconds on any one clock. Not thread-safe.
 */
final class CommitRhythm {
  /** How long a partition must have had nothing to commit for its rhythm not to matter. */
  private static final long IDLE = 1_000;

  /** How much later than twice its period a commit may come before the group counts as stalled. */
  private static final long OVERDUE = 5_000;

  private static final long SLOW = 6_000;
  private static final int ENOUGH_INTERVALS = 5;
  private static final int COMMITS_KEPT = 7;

  /** The partition had reached this end at this time. */
  private record Mark(long time, long end) {}

  /**
   * When the group will have committed what was written before a given time.
   *
   * @param last a moment just before its last commit
   * @param lag how old the oldest record was that its last commit left out
   * @param longest the longest that a record has lately waited for its commit
   */
  record Forecast(long last, long period, long lag, long longest) {
    static final Forecast AT_ONCE = new Forecast(0, 1, 0, 0);

    /** Returns how long after a time the records written until then will have been committed. */
    long waitFrom(long time) {
      return Math.min(longest, lag + Math.floorMod(last - time - lag, period));
    }
  }

  private final Deque<Mark> uncommitted = new ArrayDeque<>();
  private final Deque<Long> intervals = new ArrayDeque<>();
  private final Deque<Long> waits = new ArrayDeque<>();
  private boolean sampled;
  private long sampledAt;
  private long busyAt;
  private long committed;
  private long passed;
  private OptionalLong lastCommit = OptionalLong.empty();
  private long lag;

  /** Takes a sample, and returns whether the group has committed since the last. */
  boolean sample(long now, long commit, long end) {
    boolean advanced = sampled && commit > committed;
    committed = commit;
    if (advanced) {
      keep(waits, now - (uncommitted.isEmpty() ? sampledAt : uncommitted.getFirst().time()));
      lastCommit.ifPresent(last -> keep(intervals, sampledAt - last));
      lastCommit = OptionalLong.of(sampledAt);
    }
    pass(commit);
    if (end > (uncommitted.isEmpty() ? passed : uncommitted.getLast().end())) {
      uncommitted.add(new Mark(now, end));
    }
    if (advanced) {
      lag = backlogAge(now);
    }
    if (!sampled || advanced || !uncommitted.isEmpty()) {
      busyAt = now;
    }
    sampled = true;
    sampledAt = now;
    return advanced;
  }

  /** Notes that nothing below an offset is left to read, though no commit may say so. */
  void pass(long offset) {
    passed = Math.max(passed, offset);
    while (!uncommitted.isEmpty() && uncommitted.getFirst().end() <= passed) {
      uncommitted.removeFirst();
    }
  }

  /** Returns the oldest end that was seen and that the group has yet to pass. */
  OptionalLong oldestUncommitted() {
    return uncommitted.isEmpty()
        ? OptionalLong.empty()
        : OptionalLong.of(uncommitted.getFirst().end());
  }

  /** Returns for how long a record has been waiting for its commit, at least. */
  long backlogAge(long now) {
    return uncommitted.isEmpty() ? 0 : now - uncommitted.getFirst().time();
  }

  /** Returns nothing while the group has shown no rhythm, or has fallen out of it. */
  Optional<Forecast> forecast(long now) {
    if (!hasRhythm()) {
      return uncommitted.isEmpty() && now - busyAt >= IDLE
          ? Optional.of(Forecast.AT_ONCE)
          : Optional.empty();
    }
    long period =
        Math.max(
            1,
            isSteady()
                ? intervals.getLast()
                : intervals.stream().sorted().toList().get(intervals.size() / 2));
    if (backlogAge(now) > lag + 2 * period + OVERDUE) {
      return Optional.empty();
    }
    return Optional.of(
        new Forecast(lastCommit.orElseThrow(), period, lag, Math.max(lag, Collections.max(waits))));
  }

  /** A rebalance adds a commit off the beat, and a slow committer's beat is costly to miss. */
  private boolean hasRhythm() {
    return !intervals.isEmpty()
        && (Collections.max(intervals) < SLOW
            || isSteady()
            || intervals.size() >= ENOUGH_INTERVALS);
  }

  /** Returns whether a slow committer's last two intervals agree. */
  private boolean isSteady() {
    List<Long> recent = List.copyOf(intervals);
    int last = recent.size() - 1;
    return last > 0
        && recent.get(last) >= SLOW
        && Math.abs(recent.get(last) - recent.get(last - 1)) < recent.get(last) / 20;
  }

  private static void keep(Deque<Long> recent, long value) {
    recent.add(value);
    if (recent.size() > COMMITS_KEPT) {
      recent.removeFirst();
    }
  }
}
