package io.keystay.kafka.internal.producer;

import io.keystay.kafka.internal.control.Stamp;
import io.keystay.kafka.internal.producer.Send.StampHeader;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * What one producer's partitioner and interceptor share. Thread-safe.
 *
 * <p>A cutover must hold that no producer places a key by the old count after any has placed one by
 * the new. Three things see to that. Every record counts as in flight from {@code onSend} to its
 * acknowledgement, and looks at its topic's state only after it has been counted; so when a pause
 * finds the count at zero, every later record sees the pause. A record is placed only under a
 * <i>permit</i> that expires by this process's own clock; so a producer that loses touch stops by
 * itself, and the command can wait it out. And a permit during a growth comes only after the
 * process has registered; so the command knows whom to wait for.
 *
 * @param <R> what places a topic's records under one permit
 */
public final class CoordinatedProducer<R> implements AutoCloseable {
  /** Builds what places a topic's records while a view and the metadata stand. */
  public interface Router<R> {
    R route(String topic, TopicView view, Cluster cluster);
  }

  /** Kafka builds the partitioner and then the interceptors on one thread, and links none. */
  private static final ThreadLocal<CoordinatedProducer<?>> UNCLAIMED = new ThreadLocal<>();

  /** Above so many topics, idle ones are forgotten, so memory follows the topics in use. */
  private static final int SPARE_TOPICS = 1_024;

  final ProducerSettings settings;
  final MetadataAge metadata;
  final Router<R> router;
  final ClusterWatch watch;

  private final ConcurrentMap<String, TopicSends<R>> topics = new ConcurrentHashMap<>();
  private final boolean unacknowledged;
  private final boolean acknowledgedEarly;
  private final AtomicBoolean checkScheduled = new AtomicBoolean();
  private final AtomicBoolean closed = new AtomicBoolean();

  @SuppressWarnings("ThreadLocalUsage") // A thread may use several producers.
  private ThreadLocal<Send> sends = new ThreadLocal<>();

  private CoordinatedProducer(Map<String, ?> config, Router<R> router) {
    this.settings = ProducerSettings.of(config);
    this.metadata = new MetadataAge(settings.metadataAge(), System.nanoTime());
    this.unacknowledged = settings.isUnacknowledged();
    this.acknowledgedEarly = settings.isAcknowledgedEarly();
    this.router = router;
    this.watch = ClusterWatch.acquire(config);
  }

  /** Called by the partitioner, which closes the result. */
  public static <R> CoordinatedProducer<R> offer(Map<String, ?> config, Router<R> router) {
    var producer = new CoordinatedProducer<>(config, router);
    UNCLAIMED.set(producer);
    return producer;
  }

  /** Called by the interceptor, to get what its producer's partitioner has made. */
  public static CoordinatedProducer<?> claim(Map<String, ?> config) {
    CoordinatedProducer<?> producer = UNCLAIMED.get();
    UNCLAIMED.remove();
    if (producer == null || !producer.settings.equals(ProducerSettings.of(config))) {
      throw new ConfigException(
          "KeystayInterceptor needs partitioner.class=io.keystay.kafka.KeystayPartitioner, and must"
              + " be named once in interceptor.classes.");
    }
    return producer;
  }

  /** Counts the record, holds it during a pause, and returns it with a stamp to be filled in. */
  public <K, V> ProducerRecord<K, V> onSend(ProducerRecord<K, V> record) {
    Send send = begin(record.topic());
    // The partitioner would hold it too, but by then its delivery.timeout.ms has begun to run.
    send.topic.holdQuietly(send);
    boolean stamped = record.key() != null && record.partition() == null && !unacknowledged;
    Header forwarded = record.headers().lastHeader(Stamp.HEADER);
    if (!stamped && forwarded == null) {
      return record;
    }
    // The caller's record stays as it is, since it may be sent again.
    var copy =
        new ProducerRecord<>(
            record.topic(),
            record.partition(),
            record.timestamp(),
            record.key(),
            record.value(),
            record.headers());
    if (forwarded != null) {
      copy.headers().remove(Stamp.HEADER);
    }
    if (stamped) {
      send.header = new StampHeader();
      copy.headers().add(send.header);
    }
    return copy;
  }

  /** Returns this thread's call, and counts it in the topic that the interceptors have left it. */
  public Send currentSend(String topic) {
    Send send = sends.get();
    if (send == null) {
      throw new ConfigException(
          "interceptor.classes names KeystayInterceptor, but this producer does not call it.");
    }
    if (!send.topic.name().equals(topic)) {
      TopicSends<R> actual = enter(topic);
      send.topic.leave();
      send.topic = actual;
    }
    return send;
  }

  /**
   * Waits until the record may be placed, and returns what places it.
   *
   * @throws TimeoutException after {@code max.block.ms}
   */
  @SuppressWarnings("unchecked") // This producer made the send's topic.
  public R admit(Send send, Cluster cluster) {
    return ((TopicSends<R>) send.topic).admit(send, cluster);
  }

  public void onAcknowledgement(RecordMetadata record, @Nullable Exception failure) {
    TopicSends<R> topic = topics.get(record.topic());
    if (topic != null && (failure == null || !willBeReportedAgain(record, failure))) {
      if (acknowledgedEarly && record.hasOffset()) {
        topic.unreplicated().add(record.partition(), record.offset());
      }
      topic.leave();
    }
  }

  /** Called on the producer's network thread, which must not wait. */
  public void onMetadataUpdate() {
    long now = System.nanoTime();
    metadata.updated(now);
    if (checkScheduled.compareAndSet(false, true)) {
      CompletableFuture.delayedExecutor(metadata.margin() / 2, TimeUnit.NANOSECONDS, Runnable::run)
          .execute(() -> checkTopics(now));
    }
  }

  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      UNCLAIMED.remove();
      // Each thread's value leads back to this field, and would keep its own key alive.
      sends = new ThreadLocal<>();
      topics.values().forEach(TopicSends::close);
      topics.clear();
      watch.release();
    }
  }

  boolean isClosed() {
    return closed.get();
  }

  /** Returns whether this is a producer's network thread, which delivers acknowledgements. */
  static boolean isNetworkThread() {
    return Thread.currentThread().getName().startsWith(KafkaProducer.NETWORK_THREAD_PREFIX);
  }

  private Send begin(String name) {
    Send send = sends.get();
    if (send == null) {
      send = new Send(enter(name));
      sends.set(send);
    } else if (!send.topic.name().equals(name) || !send.topic.enter()) {
      send.topic = enter(name);
    }
    send.hasWaited = false;
    send.header = null;
    return send;
  }

  private TopicSends<R> enter(String name) {
    while (true) {
      TopicSends<R> topic = topics.get(name);
      if (topic == null) {
        topic = topics.computeIfAbsent(name, same -> new TopicSends<>(name, this));
      }
      if (topic.enter()) {
        return topic;
      }
      topics.remove(name, topic);
    }
  }

  /**
   * A send outside a sound transaction throws after its record is already in a batch, and the batch
   * reports that record a second time.
   */
  private boolean willBeReportedAgain(RecordMetadata record, Exception failure) {
    return settings.isTransactional()
        && record.partition() != RecordMetadata.UNKNOWN_PARTITION
        && (failure.getClass() == KafkaException.class
            || failure instanceof IllegalStateException
            || failure instanceof InvalidProducerEpochException
            || failure instanceof ProducerFencedException)
        && !isNetworkThread();
  }

  private void checkTopics(long updatedAt) {
    checkScheduled.set(false);
    topics.values().forEach(topic -> topic.lookIfStuckSince(updatedAt));
    if (topics.size() > SPARE_TOPICS) {
      topics.values().removeIf(TopicSends::retireIfIdle);
    }
  }
}
