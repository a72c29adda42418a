package io.keystay.kafka.gate;

import io.keystay.kafka.internal.text.Printable;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/**
 * A producer wrote a key outside its home after the topic had grown, so that key's records may be
 * out of order. The producer learned of the growth too late, or does not use Keystay.
 *
 * <p>The consumer has dropped nothing. To go on from where the last successful poll ended, call
 * {@link #accept} and poll again. A poll without that throws an {@link Error}, which stops even a
 * listener container that logs every exception and polls on.
 */
public final class MisplacedRecordException extends KafkaException {
  private static final long serialVersionUID = 2;

  private final TopicPartition topicPartition;
  private final long offset;
  private final byte[] key;
  private volatile boolean accepted;

  MisplacedRecordException(TopicPartition topicPartition, long offset, byte[] key) {
    super(
        describe(topicPartition, offset, key)
            + " Then, to read on past the record, call accept() on this exception or set "
            + GateConfig.ON_MISPLACED_CONFIG
            + "=warn.");
    this.topicPartition = topicPartition;
    this.offset = offset;
    this.key = key.clone();
  }

  static String describe(TopicPartition partition, long offset, byte[] key) {
    return ("The record with key %s at offset %d of %s is not in its key's home, so that key may be"
            + " out of order. Its producer learned of the topic's growth late, or does not use"
            + " Keystay with the topic's base. Mend the producer.")
        .formatted(Printable.key(key), offset, partition);
  }

  public TopicPartition topicPartition() {
    return topicPartition;
  }

  /** Returns the offset of the record. Others may follow it closely without a report each. */
  public long offset() {
    return offset;
  }

  /** Returns the record's key as it is stored. */
  public byte[] key() {
    return key.clone();
  }

  /** Lets the consumer go on, and deliver the record although it may be out of order. */
  public void accept() {
    accepted = true;
  }

  boolean isAccepted() {
    return accepted;
  }
}
