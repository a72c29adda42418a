package io.keystay.kafka.gate;

import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/**
 * A producer wrote a key outside its home after the topic had grown, so that key's records may be
 * out of order. The producer learned of the growth too late, or does not use Keystay.
 *
 * <p>The consumer is still usable, and has dropped nothing: the next poll goes on from where the
 * last successful one ended.
 */
public final class MisplacedRecordException extends KafkaException {
  private static final long serialVersionUID = 1;

  private final TopicPartition topicPartition;
  private final long offset;

  MisplacedRecordException(TopicPartition topicPartition, long offset) {
    super(
        ("The record at offset %d of %s is not in its key's home, so that key may be out of order."
                + " Its producer learned of the topic's growth late, or does not use"
                + " KeystayPartitioner with the topic's base. Mend the producer. Poll again to go"
                + " on, or set %s=warn.")
            .formatted(offset, topicPartition, GateConfig.ON_MISPLACED_CONFIG));
    this.topicPartition = topicPartition;
    this.offset = offset;
  }

  public TopicPartition topicPartition() {
    return topicPartition;
  }

  /** Returns the offset of the record. Others may follow it closely without a report each. */
  public long offset() {
    return offset;
  }
}
