package io.keystay.kafka.gate;

import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/**
 * Lets a thread sleep until the control topic changes. For one thread, but for {@link #wake}.
 *
 * <p>It keeps a fetch waiting at the broker, on a consumer of its own: the one that reads the
 * topic's records must stay free for the polling thread, which needs it when it is given
 * partitions.
 */
final class ControlAlarm implements AutoCloseable {
  private static final int FETCH_WAIT_MS = 5_000;

  /** How often the thread looks for a control topic that does not exist yet. */
  private static final Duration SEARCH_PERIOD = Duration.ofSeconds(1);

  private final Connection kafka;
  private final Semaphore wakes = new Semaphore(0);
  private final Interval searches = new Interval(SEARCH_PERIOD);
  private volatile @Nullable Consumer<byte[], byte[]> tail;

  ControlAlarm(Connection kafka) {
    this.kafka = kafka;
  }

  /** Sleeps for so long at most, and returns whether the control topic may have changed. */
  boolean sleep(Duration timeout, boolean topicExists) {
    try {
      if (!topicExists) {
        long nanos = Math.min(timeout.toNanos(), searches.remaining().toNanos());
        if (wakes.tryAcquire(nanos, TimeUnit.NANOSECONDS)) {
          wakes.drainPermits();
        }
        return searches.elapse();
      }
      Consumer<byte[], byte[]> consumer = tail();
      // A marker that ends a transaction is no record, but makes poll return another instance.
      return wakes.drainPermits() == 0
          && consumer.poll(timeout) != ConsumerRecords.<byte[], byte[]>empty();
    } catch (WakeupException woken) {
      wakes.drainPermits();
      return false;
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }

  /** Ends the present or next sleep. */
  void wake() {
    wakes.release();
    Consumer<byte[], byte[]> consumer = tail;
    if (consumer != null) {
      consumer.wakeup();
    }
  }

  private Consumer<byte[], byte[]> tail() {
    Consumer<byte[], byte[]> consumer = tail;
    if (consumer == null) {
      consumer =
          kafka.consumer(
              Map.of(
                  ConsumerConfig.ISOLATION_LEVEL_CONFIG,
                  "read_uncommitted",
                  ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG,
                  FETCH_WAIT_MS,
                  ConsumerConfig.REQUEST_TIMEOUT_MS_CONFIG,
                  6 * FETCH_WAIT_MS,
                  ConsumerConfig.MAX_POLL_RECORDS_CONFIG,
                  Integer.MAX_VALUE));
      consumer.assign(List.of(ControlTopic.PARTITION));
      tail = consumer;
    }
    return consumer;
  }

  /** An orderly close would wait for the fetch. */
  @Override
  @SuppressWarnings("deprecation") // A 3.9 client has no other way to give a timeout.
  public void close() {
    Consumer<byte[], byte[]> consumer = tail;
    if (consumer != null) {
      consumer.close(Duration.ZERO);
    }
  }
}
