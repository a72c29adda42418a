package io.keystay.kafka.internal.producer;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.kafka.common.TopicPartition;

/**
 * The last record in each partition that was acknowledged under {@code acks=1}. A cut is taken at
 * the high watermarks, which such a record may not have reached yet. Thread-safe.
 */
final class UnreplicatedRecords {
  /** By then a slow replica has been dropped, or the record was lost with its leader. */
  private static final long PATIENCE = Duration.ofMinutes(1).toNanos();

  private record Acknowledgement(long offset, long time) {}

  private final String topic;
  private final Map<Integer, Acknowledgement> last = new ConcurrentHashMap<>();

  UnreplicatedRecords(String topic) {
    this.topic = topic;
  }

  void add(int partition, long offset) {
    last.put(partition, new Acknowledgement(offset, System.nanoTime()));
  }

  /**
   * Returns whether the high watermarks have passed them all. Call it while no record is in flight.
   */
  boolean haveCaughtUp(Function<List<TopicPartition>, Map<TopicPartition, Long>> watermarks) {
    last.values().removeIf(record -> System.nanoTime() - record.time() > PATIENCE);
    if (!last.isEmpty()) {
      watermarks
          .apply(
              last.keySet().stream()
                  .map(partition -> new TopicPartition(topic, partition))
                  .toList())
          .forEach(
              (partition, end) ->
                  last.computeIfPresent(
                      partition.partition(),
                      (same, record) -> record.offset() < end ? null : record));
    }
    return last.isEmpty();
  }
}
