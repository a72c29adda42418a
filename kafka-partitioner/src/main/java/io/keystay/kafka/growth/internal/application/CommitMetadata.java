package io.keystay.kafka.growth.internal.application;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What Kafka Streams commits beside an offset, and a new task needs as much as its rows. The format
 * is Streams' {@code TopicPartitionMetadata}, which is read here because growth runs without that
 * library.
 *
 * @param time the partition's stream time
 * @param marks for each store that emits final results, the time up to which it has emitted
 */
public record CommitMetadata(long time, Map<String, Long> marks) {
  static final long NEVER = -1;
  static final CommitMetadata NONE = new CommitMetadata(NEVER, Map.of());

  private static final byte VERSION = 2;

  /** Like Streams, takes text that is not its own, such as a tool's, for no metadata. */
  public static CommitMetadata decode(String text) {
    try {
      ByteBuffer bytes = ByteBuffer.wrap(Base64.getDecoder().decode(text));
      byte version = bytes.get();
      if (version != 1 && version != VERSION) {
        return NONE;
      }
      long time = bytes.getLong();
      Map<String, Long> marks = new TreeMap<>();
      for (int left = bytes.hasRemaining() ? bytes.getInt() : 0; left > 0; left--) {
        int length = bytes.getInt();
        String store = UTF_8.decode(bytes.slice(bytes.position(), length)).toString();
        marks.put(store, bytes.position(bytes.position() + length).getLong());
      }
      return new CommitMetadata(time, marks);
    } catch (IllegalArgumentException | IndexOutOfBoundsException | BufferUnderflowException e) {
      return NONE;
    }
  }

  String encode() {
    int names = marks.keySet().stream().mapToInt(store -> store.getBytes(UTF_8).length).sum();
    int entries = marks.size() * (Integer.BYTES + Long.BYTES);
    ByteBuffer bytes = ByteBuffer.allocate(1 + Long.BYTES + Integer.BYTES + entries + names);
    bytes.put(VERSION).putLong(time).putInt(marks.size());
    marks.forEach(
        (store, mark) -> {
          byte[] name = store.getBytes(UTF_8);
          bytes.putInt(name.length).put(name).putLong(mark);
        });
    return Base64.getEncoder().encodeToString(bytes.array());
  }

  long mark(String store) {
    return marks.getOrDefault(store, NEVER);
  }

  /** Returns the later of each time: what a task knows that has read both partitions. */
  CommitMetadata merge(CommitMetadata other) {
    Map<String, Long> later = new TreeMap<>(marks);
    other.marks.forEach((store, mark) -> later.merge(store, mark, Math::max));
    return new CommitMetadata(Math.max(time, other.time), later);
  }

  /**
   * Returns what a new partition starts with, whose keys come from all of these. It has the latest
   * marks, so that no window is emitted twice, and the earliest time, so that nothing expires
   * early.
   */
  static CommitMetadata inheritedFrom(List<CommitMetadata> partitions) {
    long earliest =
        partitions.stream().mapToLong(p -> p.time).filter(t -> t != NEVER).min().orElse(NEVER);
    return new CommitMetadata(
        earliest, partitions.stream().reduce(NONE, CommitMetadata::merge).marks);
  }
}
