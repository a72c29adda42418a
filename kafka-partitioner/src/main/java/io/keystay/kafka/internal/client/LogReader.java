package io.keystay.kafka.internal.client;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;

/** Reads stretches of partitions. */
public final class LogReader {
  private static final Duration POLL = Duration.ofMillis(50);

  /** The offsets from {@code start} up to, but not including, {@code end}. */
  public record Stretch(TopicPartition partition, long start, long end) {
    public long length() {
      return end - start;
    }
  }

  private LogReader() {}

  /** Shows every record, those of each partition in order. The consumer is as for {@link #find}. */
  public static void forEach(
      Consumer<byte[], byte[]> consumer,
      List<Stretch> stretches,
      java.util.function.Consumer<ConsumerRecord<byte[], byte[]>> action) {
    read(consumer, stretches, action, record -> false);
  }

  /**
   * Returns any record that matches. The consumer must reset to the earliest offset, so that it
   * skips what has expired, and must be able to read to the end of each stretch.
   */
  public static Optional<ConsumerRecord<byte[], byte[]>> find(
      Consumer<byte[], byte[]> consumer,
      List<Stretch> stretches,
      Predicate<ConsumerRecord<byte[], byte[]>> matches) {
    return read(consumer, stretches, record -> {}, matches);
  }

  private static Optional<ConsumerRecord<byte[], byte[]>> read(
      Consumer<byte[], byte[]> consumer,
      List<Stretch> stretches,
      java.util.function.Consumer<ConsumerRecord<byte[], byte[]>> action,
      Predicate<ConsumerRecord<byte[], byte[]>> endsReading) {
    Map<TopicPartition, Stretch> open = new HashMap<>();
    stretches.stream().filter(s -> s.length() > 0).forEach(s -> open.put(s.partition(), s));
    consumer.unsubscribe(); // Forgets the pauses of an earlier search.
    consumer.assign(open.keySet());
    open.forEach((partition, stretch) -> consumer.seek(partition, stretch.start()));
    long lastAdvance = System.nanoTime();
    long reached = 0;
    while (!open.isEmpty()) {
      var records = consumer.poll(POLL);
      long positions = 0;
      for (Stretch stretch : List.copyOf(open.values())) {
        for (var record : records.records(stretch.partition())) {
          if (record.offset() >= stretch.end()) {
            break;
          }
          action.accept(record);
          if (endsReading.test(record)) {
            return Optional.of(record);
          }
        }
        long position = consumer.position(stretch.partition());
        positions += position;
        if (position >= stretch.end()) {
          consumer.pause(List.of(stretch.partition()));
          open.remove(stretch.partition());
        }
      }
      // Aborted records advance a position and return nothing.
      if (positions != reached) {
        reached = positions;
        lastAdvance = System.nanoTime();
      } else if (System.nanoTime() - lastAdvance > Blocking.PATIENCE.toNanos()) {
        throw new TimeoutException("Could not read " + open.keySet() + ". Are the leaders up?");
      }
    }
    return Optional.empty();
  }
}
