package io.keystay.kafka.growth.internal.move;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LatestRowsTest {
  /** The budgets hold less than a row, a few rows, a share of them, and all. */
  @ParameterizedTest
  @ValueSource(longs = {1, 5_000, 50_000, Long.MAX_VALUE})
  void drain_anyBudget_givesEachKeysLastPendingVersion(long budget) {
    var random = new Random(budget);
    Map<String, String> expected = new HashMap<>();
    List<String> drained = new ArrayList<>();
    try (var rows = new LatestRows(budget)) {
      for (int version = 0; version < 2_000; version++) {
        byte[] value = random.nextInt(5) == 0 ? null : new byte[] {(byte) version};
        byte[] key = "k".repeat(random.nextInt(budget == 1 ? 10 : 300)).getBytes(UTF_8);
        var header = new RecordHeader("h" + version, value);
        var row =
            new RowVersion(
                random.nextInt(3), key, value, version, List.of(header), version % 4 > 0);
        rows.put(row);
        expected.compute(row.partition() + "/" + key.length, (id, old) -> describe(row));
      }
      assertThat(rows.sizeLimit()).isGreaterThanOrEqualTo(expected.size());
      rows.drain(row -> drained.add(describe(row)));
    }

    assertThat(drained).containsExactlyInAnyOrderElementsOf(expected.values());
  }

  @Test
  void drain_duplicatesOfAWindowOnDisk_keepTheirOrder() {
    List<Long> sequence = new ArrayList<>();
    try (var rows = new LatestRows(20_000)) {
      for (int i = 0; i < 1_000; i++) {
        byte[] key = ByteBuffer.allocate(12).putLong(i % 100).putInt(i).array();
        rows.put(new RowVersion(0, key, new byte[0], i, List.of(), true));
      }
      rows.drain(row -> sequence.add(row.timestamp()));
    }

    assertThat(sequence).hasSize(1_000);
    assertThat(sequence.stream().filter(i -> i % 100 == 7)).hasSize(10).isSorted();
  }

  private static String describe(RowVersion row) {
    return !row.pending()
        ? null
        : List.of(row.partition(), row.key().length, row.timestamp(), row.headers())
            + Arrays.toString(row.value());
  }
}
