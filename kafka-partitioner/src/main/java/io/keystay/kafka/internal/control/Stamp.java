package io.keystay.kafka.internal.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;
import java.util.zip.CRC32;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * The header by which a coordinated producer shows how it placed a keyed record. It ends in a
 * checksum of the topic's name, so a header that was forwarded to another topic proves nothing.
 *
 * @param base the partition count at adoption, or zero for a new topic
 * @param partitions the partitions in use
 * @param bounded whether the record may have spilled from its key's home
 * @param windowBytes how many bytes at the key's end name a window, and took no part in placing it:
 *     0, 8 or 16
 */
public record Stamp(int base, int partitions, boolean bounded, int windowBytes) {
  public static final String HEADER = "keystay";

  private static final int VERSION = 1;
  private static final int BYTES = 8;
  private static final int BOUNDED = 1;
  private static final int MAX_COUNT = 0xffff;
  private static final int CHECKSUM_BITS = 0xffffff;

  /** Returns a record's stamp, if it has one that was made for its topic. */
  public static Optional<Stamp> of(ConsumerRecord<?, ?> record) {
    Header header = record.headers().lastHeader(HEADER);
    return decode(record.topic(), header == null ? null : header.value());
  }

  public static Optional<Stamp> decode(String topic, byte @Nullable [] value) {
    if (value == null || value.length != BYTES) {
      return Optional.empty();
    }
    long bits = ByteBuffer.wrap(value).getLong();
    if (bits >>> 60 != VERSION || (bits & CHECKSUM_BITS) != checksum(topic)) {
      return Optional.empty();
    }
    int flags = (int) (bits >>> 56) & 0xf;
    return Optional.of(
        new Stamp(
            (int) (bits >>> 40) & MAX_COUNT,
            (int) (bits >>> 24) & MAX_COUNT,
            (flags & BOUNDED) != 0,
            (flags >>> 1 & 3) * Long.BYTES));
  }

  public byte[] encode(String topic) {
    int flags = (windowBytes / Long.BYTES) << 1 | (bounded ? BOUNDED : 0);
    long bits =
        (long) VERSION << 60
            | (long) flags << 56
            | (long) Math.min(base, MAX_COUNT) << 40
            | (long) Math.min(partitions, MAX_COUNT) << 24
            | checksum(topic);
    return ByteBuffer.allocate(BYTES).putLong(bits).array();
  }

  /** Returns the base as control records hold it. */
  public String baseText() {
    return base == 0 ? "new" : Integer.toString(base);
  }

  /** Returns the part of a key that placed its record. */
  public byte[] placingPart(byte[] key) {
    return windowBytes == 0 ? key : Arrays.copyOf(key, Math.max(0, key.length - windowBytes));
  }

  private static long checksum(String topic) {
    var crc = new CRC32();
    crc.update(topic.getBytes(UTF_8));
    return crc.getValue() & CHECKSUM_BITS;
  }
}
