package io.keystay.kafka.growth.internal.application;

import static java.util.Comparator.comparingLong;

import io.keystay.kafka.growth.internal.move.Migration;
import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.control.KeyLayout;
import io.keystay.kafka.internal.control.Manifest.Store;
import io.keystay.kafka.internal.text.Printable;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a windowed store whose partitions are too far apart in time to share their windows.
 *
 * <p>A task has one clock for all its keys. A store expires windows by the latest one that it
 * holds, and a task remembers one time up to which it has emitted final results. A new task takes
 * keys from every old one, so the clock of the foremost would apply to the windows of all the
 * others.
 */
final class WindowCheck {
  /**
   * Partitions never have exactly the same time, and neither do the producers within one. A lead of
   * up to a tenth of the store's retention, and at most this, counts as none.
   */
  private static final long MAX_TOLERANCE_MILLIS = Duration.ofMinutes(1).toMillis();

  /** The way of some keys, from an old partition to a new one. */
  private record Route(int from, int to) {}

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Window(long time, int partition, byte[] row) {
    String key(KeyLayout layout) {
      return Printable.key(Objects.requireNonNull(layout.keyOf(row)));
    }
  }

  private final Store store;
  private final Migration migration;
  private final List<CommitMetadata> tasks;
  private final long now;
  private final long tolerance;
  private final long newMark;

  /** The latest window that each new partition receives. */
  private final Map<Integer, Window> latest = new TreeMap<>();

  /** The earliest window on each route that its old partition still keeps. */
  private final Map<Route, Window> earliest = new HashMap<>();

  private @Nullable Window passedOver;

  /** The tasks are listed by old partition, and {@code now} is the time of day. */
  WindowCheck(Store store, Migration migration, List<CommitMetadata> tasks, long now) {
    this.store = store;
    this.migration = migration;
    this.tasks = tasks;
    this.now = now;
    this.tolerance = Math.min(MAX_TOLERANCE_MILLIS, store.retentionMillis() / 10);
    this.newMark = CommitMetadata.inheritedFrom(tasks).mark(store.name());
  }

  /** Takes note of a row that is to move. */
  void inspect(int partition, byte[] row) {
    if (!store.layout().hasWindow()) {
      return;
    }
    CommitMetadata task = tasks.get(partition);
    var window = new Window(store.layout().windowTime(row), partition, row);
    int home = migration.newHome(row);
    latest.merge(home, window, BinaryOperator.maxBy(comparingLong(Window::time)));
    if (!isExpired(window, task.time())) {
      earliest.merge(
          new Route(partition, home), window, BinaryOperator.minBy(comparingLong(Window::time)));
    }
    long mark = task.mark(store.name());
    long end = store.layout().windowEnd(row, store.windowMillis());
    if (mark < newMark && mark <= end && end <= newMark) {
      passedOver = window;
    }
  }

  /** Refuses unless the rows would fare in their new partitions as in their old ones. */
  void requireExact() {
    if (passedOver != null) {
      throw refusal(
          "emits windows when they close, and partition %s lags behind another: the window of key %s would never be emitted."
              .formatted(passedOver.partition(), passedOver.key(store.layout())),
          tasks.stream().mapToLong(CommitMetadata::time).max().orElseThrow());
    }
    earliest.forEach(
        (route, window) -> {
          Window ahead = latest.getOrDefault(route.to(), window);
          if (isExpired(window, ahead.time())
              && ahead.time() - tolerance > tasks.get(route.from()).time()) {
            throw refusal(
                "has a window of key %s that lies ahead of partition %s. In their new partition, it would expire the window of key %s."
                    .formatted(ahead.key(store.layout()), route.from(), window.key(store.layout())),
                ahead.time());
          }
        });
    // No window need be open for a time in the future to make the coming records late.
    long foremost = latest.values().stream().mapToLong(Window::time).reduce(newMark, Math::max);
    long present = Math.max(now, CommitMetadata.inheritedFrom(tasks).time());
    if (foremost - MAX_TOLERANCE_MILLIS > present) {
      throw refusal(
          "has seen a record from the future, which would expire the windows of a new partition.",
          foremost);
    }
  }

  private boolean isExpired(Window window, long streamTime) {
    return streamTime - window.time() >= store.retentionMillis();
  }

  private Refusal refusal(String fact, long time) {
    return new Refusal(
        RefusalCode.UNEVEN_STREAM_TIME,
        "Store '" + store.name() + "' " + fact,
        ("Run the application until its usual records have reached the time %s in every partition,"
                + " and grow it then.")
            .formatted(Instant.ofEpochMilli(time)));
  }
}
