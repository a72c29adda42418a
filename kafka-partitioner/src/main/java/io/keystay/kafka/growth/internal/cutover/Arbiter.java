package io.keystay.kafka.growth.internal.cutover;

import static io.keystay.kafka.internal.client.Blocking.await;

import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlWriter;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.PauseRecord;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/**
 * The transactions of a run. One of them holds both the pause and the switch, so the broker alone
 * decides between the two ends of a pause: the command commits in time, or all is aborted. Opening
 * it ends whatever an earlier run on the same topics left open. For one thread.
 */
final class Arbiter implements AutoCloseable {
  private final Producer<byte[], byte[]> producer;
  private boolean open;

  Arbiter(Connection kafka, String transactionalId, Duration maxPause) {
    producer =
        kafka.producer(
            Map.of(
                ProducerConfig.TRANSACTIONAL_ID_CONFIG,
                transactionalId,
                ProducerConfig.TRANSACTION_TIMEOUT_CONFIG,
                (int) maxPause.toMillis(),
                ProducerConfig.LINGER_MS_CONFIG,
                0));
    try {
      producer.initTransactions();
    } catch (RuntimeException e) {
      producer.close(Duration.ZERO);
      throw e;
    }
  }

  /**
   * Commits offsets for a group, even while it has members. Kafka lets only a transaction do that.
   */
  @SuppressWarnings("removal") // There is no other way to name a group without being a member.
  void commitFor(String group, Map<TopicPartition, OffsetAndMetadata> offsets) {
    begin();
    producer.sendOffsetsToTransaction(offsets, new ConsumerGroupMetadata(group));
    commit();
  }

  /** Begins a pause, and returns the offset by which producers know it. */
  long pause(PauseRecord pause) {
    begin();
    return await(producer.send(ControlWriter.message(pause.toControlRecord()))).offset();
  }

  /** Ends the pause with the switch. If this throws, either may have happened. */
  @SuppressWarnings("FutureReturnValueIgnored") // A failure shows at the commit.
  void switchTo(List<GrowthRecord> cuts) {
    cuts.forEach(cut -> producer.send(ControlWriter.message(cut.toSwitch(true))));
    commit();
  }

  /** Ends the open transaction, and returns whether it is certainly aborted. */
  boolean abort() {
    try {
      if (open) {
        producer.abortTransaction();
        open = false;
      }
      return true;
    } catch (KafkaException | IllegalStateException fencedOrInDoubt) {
      return false;
    }
  }

  private void begin() {
    producer.beginTransaction();
    open = true;
  }

  private void commit() {
    producer.commitTransaction();
    open = false;
  }

  @Override
  public void close() {
    abort();
    producer.close(Duration.ZERO);
  }
}
