package io.keystay.kafka.internal.client;

import static io.keystay.kafka.internal.client.Blocking.PATIENCE;

import io.keystay.kafka.internal.control.ControlRecord;
import io.keystay.kafka.internal.control.ControlState;
import io.keystay.kafka.internal.control.TopicHistory;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Reads the compacted topic, one for the cluster, in which Keystay keeps what growth must remember.
 * Only its first partition is used, so all records have one order. For one thread.
 */
public final class ControlTopic implements AutoCloseable {
  public static final String NAME = ControlRecord.TOPIC;
  public static final TopicPartition PARTITION = new TopicPartition(NAME, 0);

  private static final List<TopicPartition> ONLY = List.of(PARTITION);
  private static final Duration POLL = Duration.ofMillis(20);

  /** A new record ends the wait at once. The ends are asked for on another connection. */
  private static final Duration LONG_POLL = Duration.ofMillis(500);

  private final Connection kafka;
  private final Duration patience;
  private final Consumer<byte[], byte[]> log;
  private final ControlState state = new ControlState();

  /** Tells how transactions ended. Most readers never meet one, so it is opened late. */
  private @Nullable Consumer<byte[], byte[]> committed;

  private @Nullable Uuid topicId;

  /** Returns a reader whose state is empty until {@link #catchUp}. */
  public ControlTopic(Connection kafka) {
    this(kafka, PATIENCE);
  }

  /** Returns a reader whose calls fail with a {@link TimeoutException} after so long. */
  public ControlTopic(Connection kafka, Duration patience) {
    this.kafka = kafka;
    this.patience = patience;
    this.log =
        kafka.consumer(
            Map.of(
                ConsumerConfig.ISOLATION_LEVEL_CONFIG,
                "read_uncommitted",
                ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG,
                (int) LONG_POLL.toMillis()));
  }

  /** Returns all that is stored now. It creates nothing. */
  public static ControlState read(Connection kafka) {
    Optional<TopicDescription> topic = kafka.topics().describe(NAME);
    if (topic.isEmpty()) {
      return new ControlState();
    }
    try (var reader = new ControlTopic(kafka)) {
      reader.catchUp(topic.get());
      return reader.state();
    }
  }

  /** Returns the history of a topic that may not exist. */
  public static TopicHistory history(Connection kafka, String topic) {
    ControlState control = read(kafka);
    return kafka
        .topics()
        .describe(topic)
        .map(found -> TopicHistory.of(control, found))
        .orElse(TopicHistory.EMPTY);
  }

  /** Returns what has been read so far. Later reads change it. */
  public ControlState state() {
    return state;
  }

  /** Reads all that was stored before this call, given a fresh description of the topic. */
  public void catchUp(TopicDescription topic) {
    if (!topic.topicId().equals(topicId)) {
      topicId = topic.topicId();
      state.clear();
      log.assign(ONLY);
      log.seekToBeginning(ONLY);
    }
    catchUp();
  }

  /** As {@link #catchUp(TopicDescription)}, for a topic that this reader has read before. */
  public void catchUp() {
    readToEnd();
    if (!state.pending().isEmpty()) {
      settle();
    }
  }

  /**
   * Waits up to so long for a new record, and returns whether one came. The state may then be
   * partial, so {@link #catchUp} before relying on it.
   */
  public boolean await(Duration timeout) {
    if (topicId == null) {
      Blocking.sleep(timeout);
      return false;
    }
    long before = log.position(PARTITION, patience);
    poll(timeout);
    return log.position(PARTITION, patience) != before;
  }

  private void readToEnd() {
    long start = System.nanoTime();
    long end = end(IsolationLevel.READ_UNCOMMITTED);
    while (log.position(PARTITION, patience) < end) {
      if (System.nanoTime() - start > patience.toNanos()) {
        throw new TimeoutException("Could not read " + NAME + " to its end");
      }
      poll(POLL);
    }
  }

  private void poll(Duration timeout) {
    for (ConsumerRecord<byte[], byte[]> record : log.poll(timeout)) {
      state.append(record.offset(), record.key(), record.value());
    }
  }

  /**
   * Reads again in between, so that no transaction is seen to end before all its records are in.
   */
  private void settle() {
    long stable = end(IsolationLevel.READ_COMMITTED);
    if (stable > state.pending().firstKey()) {
      readToEnd();
    }
    if (!state.pending().headMap(stable).isEmpty()) {
      if (committed == null) {
        committed = kafka.consumer(Map.of());
      }
      Set<Long> kept = new HashSet<>();
      var ended = new LogReader.Stretch(PARTITION, state.pending().firstKey(), stable);
      LogReader.forEach(committed, List.of(ended), record -> kept.add(record.offset()));
      state.settle(stable, kept);
    }
  }

  private long end(IsolationLevel isolation) {
    var options = new ListOffsetsOptions(isolation).timeoutMs((int) patience.toMillis());
    var request = Map.of(PARTITION, OffsetSpec.latest());
    return Blocking.retrying(
            patience,
            () ->
                Blocking.await(
                    kafka.admin().listOffsets(request, options).partitionResult(PARTITION)))
        .offset();
  }

  @Override
  @SuppressWarnings("deprecation") // Its replacement came with 4.1.
  public void close() {
    log.close(Duration.ZERO);
    if (committed != null) {
      committed.close(Duration.ZERO);
    }
  }
}
