package io.keystay.kafka.growth.internal.move;

import static io.keystay.kafka.internal.client.Blocking.await;

import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Connection;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.TopicConfig;

/**
 * Writes to one topic in transactions that stay well inside Kafka's time-out. Opening it fences any
 * earlier run, dead or alive, and aborts what that run left open. For one thread.
 */
public final class Transactions implements AutoCloseable {
  private static final long MAX_BYTES = 16 << 20;
  private static final Duration MAX_AGE = Duration.ofSeconds(5);
  private static final int BATCH_BYTES = 256 << 10;

  /** The limit on one record before compression, above what a topic normally takes after it. */
  private static final int RECORD_BYTES = 32 << 20;

  private final KafkaProducer<byte[], byte[]> producer;
  private final Runnable beforeCommit;
  private boolean open;
  private long began;
  private long bytes;

  /** The check runs when a transaction's records are all in the log, and aborts it by throwing. */
  public Transactions(Connection kafka, String topic, Runnable beforeCommit) {
    int topicLimit =
        Integer.parseInt(
            kafka.topics().settings(topic).get(TopicConfig.MAX_MESSAGE_BYTES_CONFIG).value());
    int recordLimit = Math.max(RECORD_BYTES, topicLimit);
    this.beforeCommit = beforeCommit;
    this.producer =
        kafka.producer(
            Map.of(
                ProducerConfig.TRANSACTIONAL_ID_CONFIG,
                id(topic),
                // A row that the topic took compressed may be too large for it as it is.
                ProducerConfig.COMPRESSION_TYPE_CONFIG,
                "zstd",
                ProducerConfig.MAX_REQUEST_SIZE_CONFIG,
                recordLimit,
                ProducerConfig.BUFFER_MEMORY_CONFIG,
                recordLimit,
                ProducerConfig.BATCH_SIZE_CONFIG,
                Math.min(BATCH_BYTES, topicLimit / 2)));
    try {
      producer.initTransactions();
    } catch (RuntimeException e) {
      producer.close(Duration.ZERO);
      throw e;
    }
  }

  /** Ends whatever an earlier run left open in the topics, which would hold up their readers. */
  public static void fence(Connection kafka, Collection<String> topics) {
    List<String> ids = topics.stream().map(Transactions::id).toList();
    Blocking.retrying(() -> await(kafka.admin().fenceProducers(ids).all()));
  }

  /** Writes records that must take effect together. A failure shows at the commit at the latest. */
  @SuppressWarnings("FutureReturnValueIgnored")
  public void send(List<ProducerRecord<byte[], byte[]>> records, long size) {
    if (!open) {
      producer.beginTransaction();
      open = true;
      began = System.nanoTime();
      bytes = 0;
    }
    records.forEach(record -> producer.send(record));
    bytes += size;
    if (bytes > MAX_BYTES || System.nanoTime() - began > MAX_AGE.toNanos()) {
      commit();
    }
  }

  public void commit() {
    producer.flush();
    beforeCommit.run();
    if (open) {
      producer.commitTransaction();
      open = false;
    }
  }

  @Override
  public void close() {
    try {
      if (open) {
        producer.abortTransaction();
      }
    } catch (KafkaException | IllegalStateException fencedOrInDoubt) {
      // The coordinator ends it, at the next run or the time-out.
    } finally {
      producer.close(Duration.ZERO);
    }
  }

  private static String id(String topic) {
    return "keystay-grow-" + topic;
  }
}
