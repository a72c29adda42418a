package io.keystay.kafka.internal.client;

import static java.util.Comparator.comparingDouble;

import io.keystay.kafka.internal.control.Stamp;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/**
 * The keys of a topic's newest committed records, read with no group and no write. For one thread.
 *
 * <p>Each partition gives a window at its end, in proportion to its size, so the sample is as
 * skewed as the topic. A consumer hands over long runs of one partition, which a producer never
 * sent; the windows are therefore interleaved evenly, in memory that does not grow with them.
 */
public final class RecentRecords implements AutoCloseable {
  private static final int BUFFERED_RECORDS = 200_000;
  private static final int BUFFERED_BYTES = 32 << 20;
  private static final int RECORDS_PER_UPDATE = 1_000;
  private static final Duration POLL = Duration.ofMillis(100);

  /**
   * A poll holds its records' values uncompressed, and the limits on a fetch do not bound those.
   */
  private static final int RECORDS_PER_POLL = 100;

  /** A record without its value. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared; a copy of each key would be waste.
  public record Entry(
      int partition, long offset, long timestamp, byte @Nullable [] key, Optional<Stamp> stamp) {}

  private final KafkaConsumer<byte[], byte[]> consumer;
  private final List<Window> windows;
  private final int bufferLimit;

  /**
   * Chooses about {@code records} records, and at least {@code floor} of each partition that has so
   * many.
   *
   * @throws UnknownTopicOrPartitionException if there is no such topic
   */
  public RecentRecords(Map<String, ?> clientConfig, String topic, long records, int floor) {
    List<TopicPartition> partitions;
    Map<TopicPartition, Long> starts;
    try (var kafka = Connection.open(clientConfig)) {
      partitions = Topics.partitions(topic, kafka.topics().partitionCount(topic));
      starts = kafka.topics().startOffsets(partitions);
      consumer = kafka.consumer(fetchSettings(partitions.size()));
    }
    Map<TopicPartition, Long> ends = committedEnds(partitions);
    Map<TopicPartition, Long> sizes = new HashMap<>(ends);
    starts.forEach((partition, start) -> sizes.merge(partition, -start, Long::sum));
    double share = (double) records / Math.max(1, sizes.values().stream().reduce(0L, Long::sum));
    windows =
        partitions.stream()
            .map(p -> new Window(p, ends.getOrDefault(p, 0L), sizes.getOrDefault(p, 0L)))
            .toList();
    windows.forEach(window -> window.take(share, floor));
    bufferLimit = Math.max(10, Math.min(5_000, BUFFERED_RECORDS / partitions.size()));
  }

  public int partitions() {
    return windows.size();
  }

  /** Returns how many of a partition's records each one of its window stands for. */
  public double weight(int partition) {
    Window window = windows.get(partition);
    return window.length == 0 ? 1 : (double) window.retained / window.length;
  }

  /** Returns whether the windows hold the whole topic. */
  public boolean isWholeTopic() {
    return windows.stream().allMatch(window -> window.length == window.retained);
  }

  /** Reads the windows, each in offset order. Call it once. */
  public void forEach(Consumer<Entry> action) {
    forEach(action, (done, total) -> {});
  }

  /** Also tells of the records read and the offsets to read, not all of which hold one. */
  public void forEach(Consumer<Entry> action, BiConsumer<Long, Long> progress) {
    long offsets = windows.stream().mapToLong(window -> window.length).sum();
    List<Window> open = windows.stream().filter(window -> window.length > 0).toList();
    consumer.assign(open.stream().map(window -> window.partition).toList());
    open.forEach(window -> consumer.seek(window.partition, window.end - window.length));
    Queue<Window> turns = new PriorityQueue<>(comparingDouble(Window::progress));
    open.stream().filter(this::fill).forEach(turns::add);
    for (long done = 0; !turns.isEmpty(); done++) {
      if (done % RECORDS_PER_UPDATE == 0) {
        progress.accept(done, offsets);
      }
      Window window = turns.remove();
      action.accept(window.buffer.remove());
      if (window.buffer.size() == bufferLimit - 1 && !window.fetched) {
        consumer.resume(Set.of(window.partition));
      }
      if (fill(window)) {
        turns.add(window);
      }
    }
  }

  @Override
  public void close() {
    consumer.close();
  }

  /** Polls until the window has a record to give, and returns false if it has none left. */
  private boolean fill(Window window) {
    if (!window.buffer.isEmpty()) {
      return true;
    }
    long lastAdvance = System.nanoTime();
    while (window.buffer.isEmpty() && !window.fetched) {
      long position = consumer.position(window.partition);
      ConsumerRecords<byte[], byte[]> records = consumer.poll(POLL);
      for (TopicPartition partition : records.partitions()) {
        Window receiver = windows.get(partition.partition());
        records.records(partition).stream()
            .filter(record -> record.offset() < receiver.end)
            .map(r -> new Entry(r.partition(), r.offset(), r.timestamp(), r.key(), Stamp.of(r)))
            .forEach(receiver.buffer::add);
        pauseIfServed(receiver);
      }
      pauseIfServed(window);
      if (consumer.position(window.partition) > position) {
        lastAdvance = System.nanoTime();
      } else if (System.nanoTime() - lastAdvance > Blocking.PATIENCE.toNanos()) {
        throw new TimeoutException(
            "Partition " + window.partition + " gave nothing for a minute. Is its leader up?");
      }
    }
    return !window.buffer.isEmpty();
  }

  private void pauseIfServed(Window window) {
    window.fetched = consumer.position(window.partition) >= window.end;
    if (window.fetched || window.buffer.size() >= bufferLimit) {
      consumer.pause(Set.of(window.partition));
    }
  }

  /** Returns the offsets at which open transactions begin, or else the partitions end. */
  private Map<TopicPartition, Long> committedEnds(List<TopicPartition> partitions) {
    try {
      return consumer.endOffsets(partitions);
    } catch (RuntimeException e) {
      consumer.close();
      throw e;
    }
  }

  private static Map<String, ?> fetchSettings(int partitions) {
    return Map.of(
        ConsumerConfig.MAX_POLL_RECORDS_CONFIG,
        RECORDS_PER_POLL,
        ConsumerConfig.FETCH_MAX_BYTES_CONFIG,
        BUFFERED_BYTES / 2,
        ConsumerConfig.MAX_PARTITION_FETCH_BYTES_CONFIG,
        Math.max(16 << 10, Math.min(1 << 20, BUFFERED_BYTES / partitions)));
  }

  private static final class Window {
    final TopicPartition partition;
    final long end;
    final long retained;
    final Queue<Entry> buffer = new ArrayDeque<>();
    long length;
    boolean fetched;

    Window(TopicPartition partition, long end, long retained) {
      this.partition = partition;
      this.end = end;
      this.retained = Math.max(0, retained);
    }

    void take(double share, int floor) {
      length = Math.min(retained, Math.max(floor, Math.round(retained * share)));
    }

    /** Returns how far through the window its next record lies, from -1 to 0. */
    double progress() {
      return (buffer.element().offset() + 0.5 - end) / length;
    }
  }
}
