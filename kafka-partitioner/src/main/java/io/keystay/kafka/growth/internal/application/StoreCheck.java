package io.keystay.kafka.growth.internal.application;

import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_DELETE;
import static org.apache.kafka.common.config.TopicConfig.RETENTION_MS_CONFIG;

import io.keystay.kafka.growth.internal.move.Move;
import io.keystay.kafka.growth.internal.move.Row;
import io.keystay.kafka.growth.internal.move.StateMover;
import io.keystay.kafka.growth.internal.move.StateMover.Census;
import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.plan.Reporter;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.Manifest.Store;
import io.keystay.kafka.internal.text.Printable;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Config;

/** Refuses a store unless moving its changelog's rows gives exact results. */
final class StoreCheck {
  /** The odds against a store with keys of its own passing for one that uses the records' keys. */
  private static final double ODDS = 1e6;

  private final Connection kafka;
  private final Store store;
  private final Move move;
  private final boolean resumed;
  private final List<CommitMetadata> tasks;
  private final long newMark;

  StoreCheck(Connection kafka, Application application, Store store, Backlog backlog) {
    this.kafka = kafka;
    this.store = store;
    this.move = application.move(store);
    this.resumed = application.resumed();
    this.tasks =
        IntStream.range(0, move.from().partitions())
            .mapToObj(partition -> backlog.metadata(store.sources(), partition))
            .toList();
    this.newMark = tasks.stream().mapToLong(task -> task.mark(store.name())).max().orElseThrow();
  }

  /**
   * Refuses if retention has deleted rows that an instance still has on disk. A store expires its
   * windows by stream time and the broker by the clock, which is safe while the two are close.
   */
  void requireWholeChangelog() {
    Config settings = kafka.topics().settings(store.changelog());
    if (!settings.get(CLEANUP_POLICY_CONFIG).value().contains(CLEANUP_POLICY_DELETE)) {
      return;
    }
    long retention = Long.parseLong(settings.get(RETENTION_MS_CONFIG).value());
    long oldestInLog = retention < 0 ? Long.MIN_VALUE : System.currentTimeMillis() - retention;
    boolean windowed = store.layout().hasWindow();
    var starts = kafka.topics().startOffsets(Topics.partitions(store.changelog(), tasks.size()));
    starts.forEach(
        (partition, start) -> {
          long oldestInStore = tasks.get(partition.partition()).time() - store.retentionMillis();
          if (start > 0 && (!windowed || oldestInStore < oldestInLog)) {
            throw new Refusal(
                RefusalCode.UNMOVABLE_STATE,
                "Retention has deleted records of %s that store '%s' may still hold."
                    .formatted(partition, store.name()),
                windowed
                    ? "Let the application process a record of the present time in that partition."
                    : "Reset the application, and keep that topic at cleanup.policy=compact.");
          }
        });
  }

  /** Reads the whole changelog, and returns how many rows have yet to move. */
  long countMovingRows(Reporter listener) {
    String remedy =
        ("Store '%s' can grow only if each row is keyed by its record's key, and was written under"
                + " that base. Correct keystay.base.partitions, or reset the application.")
            .formatted(store.name());
    Census census = StateMover.check(kafka, move, remedy, this::requireEmissionKept, listener);
    if (store.custom() && !resumed) {
      requireEvidence(census);
    }
    return census.moving();
  }

  /**
   * A task remembers one time, up to which it has emitted final results. The new task gets the
   * latest of the old ones', so it would pass over a window that its old task had yet to emit.
   */
  private void requireEmissionKept(Row row) {
    long mark = tasks.get(row.partition()).mark(store.name());
    if (mark == newMark || !store.layout().hasWindow()) {
      return;
    }
    long end = store.layout().windowEnd(row.key(), store.windowMillis());
    if (mark <= end && end <= newMark) {
      throw new Refusal(
          RefusalCode.UNMOVABLE_STATE,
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
    if ((census.keys() > 0 || census.moving() > 0) && Math.pow(from, census.keys()) < ODDS) {
      throw new Refusal(
          RefusalCode.UNMOVABLE_STATE,
          ("Store '%s' belongs to a custom processor, and has too few keys or partitions to show"
                  + " that it is keyed by the records' keys.")
              .formatted(store.name()),
          "Reset the application" + (from == 1 ? "." : ", or grow it once it has more keys."));
    }
  }
}
