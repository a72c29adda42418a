package io.keystay.kafka.growth.internal.application;

import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_DELETE;
import static org.apache.kafka.common.config.TopicConfig.RETENTION_MS_CONFIG;

import io.keystay.kafka.growth.internal.move.Migration;
import io.keystay.kafka.growth.internal.move.StateMover;
import io.keystay.kafka.growth.internal.move.StateMover.RowCount;
import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.plan.Reporter;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.Manifest.Store;
import io.keystay.kafka.internal.placement.Evidence;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Config;

/** Refuses a store unless moving its changelog's rows gives exact results. */
final class StoreCheck {
  private final Connection kafka;
  private final Store store;
  private final Migration migration;
  private final List<CommitMetadata> tasks;

  private StoreCheck(Connection kafka, Application application, Store store, Backlog backlog) {
    this.kafka = kafka;
    this.store = store;
    this.migration = application.migration(store);
    this.tasks =
        IntStream.range(0, migration.from().partitions())
            .mapToObj(partition -> backlog.metadata(store.sources(), partition))
            .toList();
  }

  /** Checks each store that loses keys, and returns how many rows of each have yet to move. */
  static Map<String, Long> countMovingRows(
      Connection kafka, Application application, Backlog backlog, Reporter listener) {
    Map<String, Long> counts = new LinkedHashMap<>();
    // Once the growth has begun, the application cannot run to mend anything.
    boolean mendable = !application.resumed();
    for (Store store : application.storesThatLoseKeys()) {
      var check = new StoreCheck(kafka, application, store, backlog);
      if (mendable) {
        check.requireWholeChangelog();
      }
      if (application.storesToMove().contains(store)) {
        counts.put(store.name(), check.countMovingRows(mendable, listener));
      }
    }
    return counts;
  }

  /**
   * Refuses if retention has deleted rows that an instance still has on disk. A store expires its
   * windows by stream time and the broker by the clock, which is safe while the two are close.
   */
  private void requireWholeChangelog() {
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
                    ? "Run the application until that partition has had a record of the present time."
                    : "Reset the application, and keep that topic at cleanup.policy=compact.");
          }
        });
  }

  /** Reads the whole changelog, and returns how many rows have yet to move. */
  private long countMovingRows(boolean mendable, Reporter listener) {
    String remedy =
        ("Store '%s' can grow only if each row is keyed by its record's key, and was written under"
                + " that base. Correct keystay.base.partitions, or reset the application.")
            .formatted(store.name());
    var windows = new WindowCheck(store, migration, tasks, System.currentTimeMillis());
    RowCount rows =
        StateMover.check(
            kafka, migration, remedy, row -> windows.inspect(row.partition(), row.key()), listener);
    if (mendable) {
      windows.requireExact();
      if (store.custom()) {
        requireEvidence(rows);
      }
    }
    return rows.moving();
  }

  /** A few rows, or any number in one partition, are in their place whatever keys them. */
  private void requireEvidence(RowCount rows) {
    int from = migration.from().partitions();
    if ((rows.keys() > 0 || rows.moving() > 0)
        && !Evidence.ofKeysAtHome(rows.keys(), from).isEnough()) {
      throw new Refusal(
          RefusalCode.UNMOVABLE_STATE,
          ("Store '%s' belongs to a custom processor, and has too few keys or partitions to show"
                  + " that it is keyed by the records' keys.")
              .formatted(store.name()),
          "Reset the application" + (from == 1 ? "." : ", or grow it once it has more keys."));
    }
  }
}
