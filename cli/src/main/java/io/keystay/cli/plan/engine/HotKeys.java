package io.keystay.cli.plan.engine;

import static java.util.Comparator.comparingLong;

import io.keystay.cli.report.Figure;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.apache.datasketches.frequencies.LongsSketch;

/**
 * Finds the keys with the most records. A frequent-items sketch counts their hashes, and only the
 * leaders' bytes are kept, so cold keys take no memory, however long.
 */
final class HotKeys {
  private static final int SHOWN = 10;

  /** Exact up to three quarters as many keys; past that, off by at most 3.5 records in so many. */
  private static final int TABLE_SIZE = 1 << 16;

  private static final Comparator<Leader> HOTTEST_FIRST =
      comparingLong((Leader leader) -> -leader.records)
          .thenComparing(leader -> leader.bytes, Arrays::compareUnsigned);

  private final LongsSketch sketch = new LongsSketch(TABLE_SIZE);

  /** In order, hottest first. */
  private final List<Leader> leaders = new ArrayList<>();

  void add(long hash, byte[] key, long records, int before, int after) {
    sketch.update(hash, records);
    var leader = new Leader(hash, key, sketch.getUpperBound(hash), before, after);
    if (leaders.size() == SHOWN && HOTTEST_FIRST.compare(leader, leaders.get(SHOWN - 1)) > 0) {
      return;
    }
    leaders.removeIf(earlier -> earlier.hash == hash);
    leaders.add(~Collections.binarySearch(leaders, leader, HOTTEST_FIRST), leader);
    if (leaders.size() > SHOWN) {
      leaders.remove(SHOWN);
    }
  }

  /** Returns the hottest keys, without any whose count the sketch cannot tell from its error. */
  List<Plan.HotKey> hottest(boolean sampled) {
    long error = sketch.getMaximumError();
    double total = (double) sketch.getStreamLength();
    return leaders.stream()
        .filter(leader -> leader.records > 2 * error)
        .map(leader -> leader.key(new Figure(leader.records / total, sampled || error > 0)))
        .toList();
  }

  @SuppressWarnings("ArrayRecordComponent") // Never compared with equals.
  private record Leader(long hash, byte[] bytes, long records, int before, int after) {
    Plan.HotKey key(Figure share) {
      return new Plan.HotKey(bytes, share, before, after);
    }
  }
}
