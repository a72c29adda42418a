package io.keystay.kafka.growth.internal.move;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.jspecify.annotations.Nullable;

/**
 * A version of a key in one partition of a compacted topic.
 *
 * @param pending whether it has yet to move; if not, it only cancels the earlier versions
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared; a copy of each array would be waste.
public record RowVersion(
    int partition,
    byte[] key,
    byte @Nullable [] value,
    long timestamp,
    List<Header> headers,
    boolean pending) {
  /** About what the JVM spends on a row or a header besides its bytes. */
  private static final int OVERHEAD = 200;

  /** Returns about how much memory the row takes. */
  long bytes() {
    long bytes = (long) OVERHEAD + key.length + length(value);
    for (Header header : headers) {
      bytes += OVERHEAD + header.key().length() + length(header.value());
    }
    return bytes;
  }

  void writeTo(DataOutput out) throws IOException {
    out.writeInt(partition);
    out.writeInt(key.length);
    out.write(key);
    write(out, value);
    out.writeLong(timestamp);
    out.writeInt(headers.size());
    for (Header header : headers) {
      out.writeUTF(header.key());
      write(out, header.value());
    }
    out.writeBoolean(pending);
  }

  static RowVersion readFrom(DataInput in) throws IOException {
    int partition = in.readInt();
    byte[] key = new byte[in.readInt()];
    in.readFully(key);
    byte[] value = read(in);
    long timestamp = in.readLong();
    List<Header> headers = new ArrayList<>();
    for (int left = in.readInt(); left > 0; left--) {
      headers.add(new RecordHeader(in.readUTF(), read(in)));
    }
    return new RowVersion(partition, key, value, timestamp, headers, in.readBoolean());
  }

  private static int length(byte @Nullable [] bytes) {
    return bytes == null ? -1 : bytes.length;
  }

  private static void write(DataOutput out, byte @Nullable [] bytes) throws IOException {
    out.writeInt(length(bytes));
    if (bytes != null) {
      out.write(bytes);
    }
  }

  private static byte @Nullable [] read(DataInput in) throws IOException {
    int length = in.readInt();
    if (length < 0) {
      return null;
    }
    byte[] bytes = new byte[length];
    in.readFully(bytes);
    return bytes;
  }
}
