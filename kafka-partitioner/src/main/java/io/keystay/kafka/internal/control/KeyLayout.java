package io.keystay.kafka.internal.control;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Where the key that placed a row sits inside the row's changelog key. Kafka Streams has no API for
 * these formats, but cannot change them: every running application has them stored. The names are
 * stored in the {@link Manifest}.
 */
public enum KeyLayout {
  /** The key alone. */
  PLAIN(0, 0),
  /** Key, start:8. A key-value store or suppression buffer of time-windowed results. */
  WINDOWED_KEY(0, 8),
  /** Key, start:8, sequence:4. Window stores, which stream-stream joins use too. */
  WINDOW(0, 12),
  /** Key, end:8, start:8. Session stores, and other stores of their results. */
  SESSION(0, 16),
  /** Time:8, side:1, key. The records of a left or outer join that have found no partner yet. */
  OUTER_JOIN(9, 0),
  /** Length:4, foreign key, primary key. The foreign key places the row. */
  SUBSCRIPTION(Integer.BYTES, 0);

  private final int head;
  private final int tail;

  KeyLayout(int head, int tail) {
    this.head = head;
    this.tail = tail;
  }

  /** Returns the key that places the row, or null if the row cannot have this layout. */
  public byte @Nullable [] keyOf(byte[] row) {
    if (this == PLAIN) {
      return row;
    }
    int room = row.length - head - tail;
    int length = this == SUBSCRIPTION && room >= 0 ? ByteBuffer.wrap(row).getInt() : room;
    return length < 0 || length > room ? null : Arrays.copyOfRange(row, head, head + length);
  }

  /** Returns whether the rows are those of a window or session store. */
  public boolean hasWindow() {
    return this == WINDOW || this == SESSION;
  }

  /** Returns the time by which a store expires such a row: a window's start, or a session's end. */
  public long windowTime(byte[] row) {
    return ByteBuffer.wrap(row).getLong(row.length - tail);
  }

  /** Returns when the window of such a row ends. */
  public long windowEnd(byte[] row, long windowMillis) {
    long time = windowTime(row);
    return this == SESSION ? time : time + Math.min(windowMillis, Long.MAX_VALUE - time);
  }
}
