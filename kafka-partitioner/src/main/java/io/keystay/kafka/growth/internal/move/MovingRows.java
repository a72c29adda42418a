package io.keystay.kafka.growth.internal.move;

import io.keystay.kafka.growth.internal.plan.Reporter;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.LogReader;
import io.keystay.kafka.internal.client.LogReader.Stretch;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;

/**
 * One pass over a compacted topic, which finds the live rows that are away from their new home. A
 * row that has moved is followed by its tombstone, so the log itself says what is left to do.
 */
final class MovingRows implements AutoCloseable {
  /** A poll's records are decompressed at once, so their number bounds the memory. */
  private static final int RECORDS_PER_POLL = 500;

  private static final int RECORDS_PER_REPORT = 10_000;
  private static final int KEYS_COUNTED = 64;
  private static final byte[] UNREAD = {};

  private final Migration move;
  private final int leastBytesKept;
  private final KafkaConsumer<byte[], byte[]> consumer;
  private final LatestRows rows = new LatestRows();
  private final Set<ByteBuffer> someKeys = new HashSet<>();

  /** Whether copies may exist. Aborted ones count: consumers read those by default. */
  private boolean begun;

  /** Rows of fewer bytes than given lose their values and headers, which saves memory. */
  MovingRows(Connection kafka, Migration move, int leastBytesKept) {
    this.move = move;
    this.leastBytesKept = leastBytesKept;
    this.consumer =
        kafka.consumer(
            Map.of(
                ConsumerConfig.MAX_POLL_RECORDS_CONFIG,
                RECORDS_PER_POLL,
                ConsumerConfig.FETCH_MAX_BYTES_CONFIG,
                8 << 20));
  }

  /** Returns where the partitions end, short of any transaction that is still open. */
  Map<TopicPartition, Long> stableEnds(List<TopicPartition> partitions) {
    return consumer.endOffsets(partitions);
  }

  /** Reads the partitions up to the given offsets. */
  void read(Map<TopicPartition, Long> ends, Reporter listener) {
    Map<TopicPartition, Long> starts = consumer.beginningOffsets(ends.keySet());
    List<Stretch> stretches =
        ends.entrySet().stream()
            .map(e -> new Stretch(e.getKey(), starts.getOrDefault(e.getKey(), 0L), e.getValue()))
            .toList();
    begun =
        move.hasProducers()
            && ends.entrySet().stream()
                .anyMatch(e -> !isOld(e.getKey().partition()) && e.getValue() > 0);
    var progress = new Progress(stretches, listener);
    // The old partitions first, since what a producer wrote to a new one is the later version.
    for (boolean old : List.of(true, false)) {
      LogReader.forEach(
          consumer,
          stretches.stream().filter(s -> isOld(s.partition().partition()) == old).toList(),
          record -> {
            take(record);
            progress.reached(record);
          });
    }
    progress.end();
  }

  /** Returns how many keys the live rows have at least, counting only the first few. */
  int keys() {
    return someKeys.size();
  }

  /** Returns how many rows {@link #drain} hands over at most. */
  long sizeLimit() {
    return rows.sizeLimit();
  }

  void drain(Consumer<RowVersion> action) {
    rows.drain(action);
  }

  @Override
  public void close() {
    rows.close();
    consumer.close();
  }

  private boolean isOld(int partition) {
    return partition < move.from().partitions();
  }

  private void take(ConsumerRecord<byte[], byte[]> record) {
    byte[] key = record.key();
    if (key == null) {
      return;
    }
    countKey(key, record.value() != null);
    int partition = record.partition();
    boolean own = move.hasProducers() && move.wrote(record);

    if (move.newHome(key) != partition) {
      // A producer's delete moves too, if the value that it deletes may have moved already.
      boolean moves = record.value() != null || (begun && move.oldHome(key) == partition);
      put(partition, record, !own && moves);
    } else if (move.hasProducers() && !own && !isOld(partition)) {
      put(move.oldHome(key), record, true);
    }
  }

  private void put(int partition, ConsumerRecord<byte[], byte[]> record, boolean pending) {
    List<Header> headers = List.of(record.headers().toArray());
    long time = record.timestamp();
    var row = new RowVersion(partition, record.key(), record.value(), time, headers, pending);
    rows.put(
        row.bytes() >= leastBytesKept
            ? row
            : new RowVersion(partition, record.key(), UNREAD, time, List.of(), pending));
  }

  /** Only live rows are checked, so a deleted one is no evidence of how rows are keyed. */
  private void countKey(byte[] row, boolean live) {
    byte[] key = !live || someKeys.size() < KEYS_COUNTED ? move.layout().keyOf(row) : null;
    if (key != null && live) {
      someKeys.add(ByteBuffer.wrap(key));
    } else if (key != null) {
      someKeys.remove(ByteBuffer.wrap(key));
    }
  }

  /** Counts offsets, because nobody knows how many records compaction has left. */
  private final class Progress {
    private final Reporter listener;
    private final long[] positions = new long[move.to().partitions()];
    private final long total;
    private long done;
    private long records;

    Progress(List<Stretch> stretches, Reporter listener) {
      this.listener = listener;
      this.total = stretches.stream().mapToLong(Stretch::length).sum();
      stretches.forEach(stretch -> positions[stretch.partition().partition()] = stretch.start());
    }

    void reached(ConsumerRecord<?, ?> record) {
      done += record.offset() + 1 - positions[record.partition()];
      positions[record.partition()] = record.offset() + 1;
      if (++records % RECORDS_PER_REPORT == 0) {
        listener.onProgress(done, total, "offsets");
      }
    }

    void end() {
      listener.onProgress(total, total, "offsets");
    }
  }
}
