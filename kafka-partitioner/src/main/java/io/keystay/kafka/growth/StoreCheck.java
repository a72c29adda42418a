package io.keystay.kafka.growth;

import io.keystay.kafka.growth.StateMover.Census;
import io.keystay.kafka.internal.Connection;
import io.keystay.kafka.internal.Manifest.Store;
import io.keystay.kafka.internal.Printable;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Reads a store's whole changelog, and refuses unless moving its rows gives exact results. */
final class StoreCheck {
  /** The odds against a store with keys of its own passing for one that uses the records' keys. */
  private static final double ODDS = 1e6;

  private final Store store;
  private final Move move;
  private final long[] marks;
  private final long newMark;

  private StoreCheck(Store store, Move move, Backlog backlog) {
    this.store = store;
    this.move = move;
    this.marks =
        IntStream.range(0, move.from().partitions())
            .mapToLong(partition -> backlog.metadata(store.sources(), partition).mark(store.name()))
            .toArray();
    this.newMark = Arrays.stream(marks).max().orElseThrow();
  }

  /** Returns how many rows have yet to move. */
  static long run(Connection kafka, Application application, Store store, Backlog backlog) {
    var check = new StoreCheck(store, application.move(store), backlog);
    String remedy =
        ("Store '%s' can grow only if each row is keyed by its record's key, and was written under"
                + " that base. Correct keystay.base.partitions, or reset the application.")
            .formatted(store.name());
    Census census = StateMover.check(kafka, check.move, remedy, check::requireEmissionKept);
    if (store.custom() && !application.resumed()) {
      check.requireEvidence(census);
    }
    return census.moving();
  }

  /**
   * A task remembers one time, up to which it has emitted final results. The new task gets the
   * latest of the old ones', so it would pass over a window that its old task had yet to emit.
   */
  private void requireEmissionKept(Row row) {
    long mark = marks[row.partition()];
    if (mark == newMark || !store.layout().hasWindow()) {
      return;
    }
    long end = store.layout().windowEnd(row.key(), store.windowMillis());
    if (mark <= end && end <= newMark) {
      throw new GrowthRefusedException(
          ("Store '%s' emits windows when they close, and partition %s lags behind another: the"
                  + " window of %s would never be emitted.")
              .formatted(store.name(), row.partition(), Printable.key(row.key())),
          "Let the application process a record of one and the same time in every partition, so"
              + " that they all close the same windows.");
    }
  }

  /** A few rows, or any number in one partition, are in their place whatever keys them. */
  private void requireEvidence(Census census) {
    int from = move.from().partitions();
    if (census.keys() > 0 && Math.pow(from, census.keys()) < ODDS) {
      throw new GrowthRefusedException(
          ("Store '%s' belongs to a custom processor, and has too few keys or partitions to show"
                  + " that it is keyed by the records' keys.")
              .formatted(store.name()),
          "Reset the application" + (from == 1 ? "." : ", or grow it once it has more keys."));
    }
  }
}
