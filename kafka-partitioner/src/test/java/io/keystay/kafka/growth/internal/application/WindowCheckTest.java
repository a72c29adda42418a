package io.keystay.kafka.growth.internal.application;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import io.keystay.kafka.growth.internal.move.Migration;
import io.keystay.kafka.internal.control.KeyLayout;
import io.keystay.kafka.internal.control.Manifest.Store;
import io.keystay.testkit.Traffic;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Two partitions of one-minute windows give keys to a third. Times are in seconds. */
class WindowCheckTest {
  private static final Placement FROM = Placement.of(Base.NEW, 2);
  private static final Placement TO = Placement.of(Base.NEW, 3);
  private static final long NOW = 100_000;

  @Test
  void requireExact_oneWindowFarAhead_isRefusedWithTheTimeToReach() {
    WindowCheck check = check(60, task(30), task(1_450));
    check.inspect(0, row(0, 0));
    check.inspect(1, row(1, 1_440));

    assertThatThrownBy(check::requireExact).hasMessageContainingAll("would expire", "00:24:00Z");
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "the partitions are on either side of a boundary, 60, 59, 61",
    "the lead is within the retention, 3600, 30, 1450",
    "its own partition has expired the window too, 60, 600, 1450"
  })
  void requireExact_noOpenWindowWouldExpire_passes(
      String why, long retention, long behind, long ahead) {
    WindowCheck check = check(retention, task(behind), task(ahead));
    check.inspect(0, row(0, 0));
    check.inspect(1, row(1, ahead / 60 * 60));

    assertThatNoException().as(why).isThrownBy(check::requireExact);
  }

  @Test
  void requireExact_windowInTheFutureAndNoOtherOpen_isRefused() {
    WindowCheck check = check(60, task(NOW), task(NOW + 1_440));
    check.inspect(1, row(1, NOW + 1_440));

    assertThatThrownBy(check::requireExact).hasMessageContaining("from the future");
  }

  @Test
  void requireExact_otherPartitionHasEmittedPastAnOpenWindow_isRefused() {
    var emitted = new CommitMetadata(130_000, Map.of("minutes", 130_000L));
    WindowCheck check = check(3_600, task(30), emitted);
    check.inspect(0, row(0, 0));

    assertThatThrownBy(check::requireExact).hasMessageContaining("would never be emitted");
  }

  private static WindowCheck check(long retention, CommitMetadata... tasks) {
    var store =
        new Store(
            "minutes", "log", KeyLayout.WINDOW, List.of("in"), 60_000, retention * 1_000, false);
    var migration = new Migration("log", KeyLayout.WINDOW, FROM, TO, false);
    return new WindowCheck(store, migration, List.of(tasks), NOW * 1_000);
  }

  private static CommitMetadata task(long time) {
    return new CommitMetadata(time * 1_000, Map.of());
  }

  /** Returns the row of a key that moves from a partition. */
  private static byte[] row(int partition, long windowStart) {
    byte[] key =
        Traffic.keys(100).stream()
            .map(text -> text.getBytes(UTF_8))
            .filter(bytes -> FROM.partitionOf(bytes) == partition && TO.partitionOf(bytes) == 2)
            .findFirst()
            .orElseThrow();
    return ByteBuffer.allocate(key.length + 12).put(key).putLong(windowStart * 1_000).array();
  }
}
