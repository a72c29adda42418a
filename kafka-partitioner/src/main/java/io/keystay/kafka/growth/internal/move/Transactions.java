package io.keystay.kafka.growth.internal.move;

import static io.keystay.kafka.internal.client.Blocking.await;

import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Connection;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.FenceProducersOptions;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InvalidTxnTimeoutException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TransactionalIdAuthorizationException;
import org.apache.kafka.common.errors.TransactionalIdNotFoundException;

/**
 * Writes to one topic in transactions that stay well inside their time-out. Opening it fences any
 * earlier run, dead or alive, and aborts what that run left open. For one thread.
 *
 * <p>Little is in flight at any time, so under a quota {@link #send} slows down and a commit has no
 * backlog to wait for. Records go uncompressed, because nothing tells which codecs the topic's
 * readers have. One that is too large for that goes in gzip, which every client has.
 */
public final class Transactions implements AutoCloseable {
  private static final Duration DEFAULT_TIMEOUT = Duration.ofMinutes(1);
  private static final Duration LEAST_TIMEOUT = Duration.ofSeconds(1);
  private static final Duration MAX_AGE = Duration.ofSeconds(5);
  private static final long MAX_BYTES = 16 << 20;
  private static final long MAX_IN_FLIGHT_BYTES = 512 << 10;
  private static final int BATCH_BYTES = 64 << 10;

  private record Unacknowledged(Future<RecordMetadata> reply, long bytes) {}

  private final Connection kafka;
  private final String topic;
  private final Runnable beforeCommit;
  private final TopicLimits limits;
  private final Duration timeout;
  private final long maxAgeNanos;
  private final long maxInFlightBytes;
  private final Deque<Unacknowledged> inFlight = new ArrayDeque<>();
  private KafkaProducer<byte[], byte[]> producer;
  private boolean compressing;
  private long inFlightBytes;
  private long began;

  /** What the open transaction holds. Zero if there is none. */
  private long bytes;

  /** The check runs when a transaction's records are all in the log, and aborts it by throwing. */
  public Transactions(Connection kafka, String topic, Runnable beforeCommit) {
    this.kafka = kafka;
    this.topic = topic;
    this.beforeCommit = beforeCommit;
    this.limits = TopicLimits.of(kafka, topic);
    this.timeout = fence(kafka, List.of(topic));
    this.maxAgeNanos = Math.min(MAX_AGE.toNanos(), timeout.toNanos() / 8);
    this.maxInFlightBytes =
        Math.min(
            MAX_IN_FLIGHT_BYTES,
            MAX_IN_FLIGHT_BYTES * timeout.toMillis() / DEFAULT_TIMEOUT.toMillis());
    this.producer = open(0);
  }

  /** Finds out, without writing, whether the cluster allows these transactions. */
  public static void requireAllowed(Connection kafka, String topic) {
    try {
      await(kafka.admin().describeTransactions(List.of(id(topic))).all());
    } catch (TransactionalIdNotFoundException unusedSoFar) {
      // Only a caller who may use the id is told so.
    } catch (TransactionalIdAuthorizationException | TimeoutException e) {
      throw new Refusal(
          RefusalCode.NOT_PERMITTED,
          "The cluster allows no transaction on '%s': %s".formatted(topic, e.getMessage()),
          ("Moving rows needs the permission Write on the transactional id %s, and as many brokers"
                  + " as transaction.state.log.replication.factor.")
              .formatted(id(topic)));
    }
  }

  /**
   * Ends whatever an earlier run left open in the topics, which would hold up their readers.
   *
   * @return a time-out for transactions that the brokers accept
   */
  public static Duration fence(Connection kafka, Collection<String> topics) {
    List<String> ids = topics.stream().map(Transactions::id).toList();
    Duration timeout = kafka.transactionTimeout().orElse(DEFAULT_TIMEOUT);
    while (true) {
      var options = new FenceProducersOptions().timeoutMs((int) timeout.toMillis());
      try {
        Blocking.retrying(() -> await(kafka.admin().fenceProducers(ids, options).all()));
        return timeout;
      } catch (InvalidTxnTimeoutException aboveTheBrokersLimit) {
        timeout = timeout.dividedBy(2);
        if (timeout.compareTo(LEAST_TIMEOUT) < 0) {
          throw aboveTheBrokersLimit;
        }
      }
    }
  }

  /** Writes records that must take effect together. A failure shows at the commit at the latest. */
  public void send(List<ProducerRecord<byte[], byte[]>> records) {
    boolean oversized = !records.stream().allMatch(limits::fitsUncompressed);
    if (oversized || compressing) {
      commit();
      producer.close(Duration.ZERO);
      compressing = oversized;
      producer = open(records.stream().mapToLong(TopicLimits::size).sum());
    }
    if (bytes == 0) {
      producer.beginTransaction();
      began = System.nanoTime();
    }
    records.forEach(this::send);
    awaitRepliesBeyond(maxInFlightBytes);
    if (bytes > MAX_BYTES || System.nanoTime() - began > maxAgeNanos) {
      commit();
    }
  }

  public void commit() {
    awaitRepliesBeyond(0);
    beforeCommit.run();
    if (bytes > 0) {
      producer.commitTransaction();
      bytes = 0;
    }
  }

  @Override
  public void close() {
    try {
      if (bytes > 0) {
        producer.abortTransaction();
      }
    } catch (KafkaException | IllegalStateException fencedOrInDoubt) {
      // The coordinator ends it, at the next run or the time-out.
    } finally {
      producer.close(Duration.ZERO);
    }
  }

  private void send(ProducerRecord<byte[], byte[]> record) {
    long size = TopicLimits.size(record);
    bytes += size;
    try {
      inFlight.add(new Unacknowledged(producer.send(record), size));
      inFlightBytes += size;
    } catch (KafkaException | IllegalStateException transactionHasFailed) {
      awaitRepliesBeyond(0); // An earlier record's reply has the cause.
      throw transactionHasFailed;
    }
  }

  private void awaitRepliesBeyond(long allowedBytes) {
    while (inFlightBytes > allowedBytes) {
      Unacknowledged oldest = inFlight.remove();
      inFlightBytes -= oldest.bytes();
      await(oldest.reply());
    }
  }

  /** The producer's own limit counts a record's bytes before compression. */
  private KafkaProducer<byte[], byte[]> open(long recordBytes) {
    long requestBytes = Math.max(recordBytes, limits.maxBytes()) + MAX_IN_FLIGHT_BYTES;
    var opened =
        kafka.producer(
            Map.of(
                ProducerConfig.TRANSACTIONAL_ID_CONFIG,
                id(topic),
                ProducerConfig.TRANSACTION_TIMEOUT_CONFIG,
                (int) timeout.toMillis(),
                ProducerConfig.COMPRESSION_TYPE_CONFIG,
                compressing ? "gzip" : "none",
                ProducerConfig.MAX_REQUEST_SIZE_CONFIG,
                (int) Math.min(requestBytes, Integer.MAX_VALUE),
                ProducerConfig.BUFFER_MEMORY_CONFIG,
                requestBytes + MAX_BYTES,
                ProducerConfig.LINGER_MS_CONFIG,
                1,
                ProducerConfig.BATCH_SIZE_CONFIG,
                Math.min(BATCH_BYTES, limits.maxBytes() / 2)));
    try {
      opened.initTransactions();
      return opened;
    } catch (RuntimeException e) {
      opened.close(Duration.ZERO);
      throw e;
    }
  }

  private static String id(String topic) {
    return "keystay-grow-" + topic;
  }
}
