package io.keystay.flink.internal.restore;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** The bytes of a file from {@code start} up to, but without, {@code end}. */
public record ByteRange(long start, long end) {
  long length() {
    return end - start;
  }

  /** Returns the ranges in order and without empty ones, joined wherever the gap is no wider. */
  static List<ByteRange> coalesce(List<ByteRange> ranges, long widestGap) {
    List<ByteRange> joined = new ArrayList<>();
    for (ByteRange next :
        ranges.stream()
            .filter(range -> range.length() > 0)
            .sorted(Comparator.comparingLong(ByteRange::start))
            .toList()) {
      int last = joined.size() - 1;
      if (last >= 0 && next.start - joined.get(last).end <= widestGap) {
        joined.set(
            last, new ByteRange(joined.get(last).start, Math.max(joined.get(last).end, next.end)));
      } else {
        joined.add(next);
      }
    }
    return joined;
  }

  /** Deals the bytes of the ranges out into shares of this size, but for the last. */
  static List<List<ByteRange>> deal(List<ByteRange> ranges, long shareBytes) {
    List<List<ByteRange>> shares = new ArrayList<>();
    long room = 0;
    for (ByteRange range : ranges) {
      for (long start = range.start; start < range.end; ) {
        if (room == 0) {
          shares.add(new ArrayList<>());
          room = shareBytes;
        }
        var piece = new ByteRange(start, Math.min(range.end, start + room));
        shares.get(shares.size() - 1).add(piece);
        room -= piece.length();
        start = piece.end;
      }
    }
    return shares;
  }
}
