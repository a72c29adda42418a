package io.keystay.kafka;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.PartitionInfo;
import org.jspecify.annotations.Nullable;

/**
 * Sends a topic's keyless records to one random partition until they would fill a batch, then to
 * another. Kafka does this itself only for producers with no partitioner. Thread-safe.
 */
final class StickyPartition {
  /** The size of a batch's header in Kafka's record format. */
  private static final int BATCH_OVERHEAD = 61;

  /** A record's lengths and deltas, rounded up so that a full turn does not overflow its batch. */
  private static final int RECORD_OVERHEAD = 11;

  private final int[] candidates;
  private final int batchRoom;

  /** The partition in the high half, and in the low half the bytes that it may still take. */
  private final AtomicLong turn = new AtomicLong();

  StickyPartition(String topic, int partitions, Cluster cluster, int batchSize) {
    int[] available =
        cluster.availablePartitionsForTopic(topic).stream()
            .mapToInt(PartitionInfo::partition)
            .filter(partition -> partition < partitions)
            .toArray();
    this.candidates = available.length == 0 ? IntStream.range(0, partitions).toArray() : available;
    this.batchRoom = batchSize - BATCH_OVERHEAD;
  }

  int partition(byte @Nullable [] key, byte @Nullable [] value) {
    long size = RECORD_OVERHEAD + length(key) + length(value);
    while (true) {
      long current = turn.get();
      long next = (int) current >= size ? current - size : newTurn(size);
      if (turn.compareAndSet(current, next)) {
        return (int) (next >>> Integer.SIZE);
      }
    }
  }

  private long newTurn(long firstRecordSize) {
    long partition = candidates[ThreadLocalRandom.current().nextInt(candidates.length)];
    return partition << Integer.SIZE | Math.max(0, batchRoom - firstRecordSize);
  }

  private static long length(byte @Nullable [] bytes) {
    return bytes == null ? 0 : bytes.length;
  }
}
