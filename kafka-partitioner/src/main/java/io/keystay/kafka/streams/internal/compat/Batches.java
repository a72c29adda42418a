package io.keystay.kafka.streams.internal.compat;

import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/** Builds the batches that a consumer returns, which carry their next offsets since Kafka 4.0. */
public final class Batches {
  private Batches() {}

  /** Returns a batch that takes the place of another, with other records. */
  @SuppressWarnings({"deprecation", "removal"}) // The only constructor in 3.9.
  public static <K, V> ConsumerRecords<K, V> replacing(
      ConsumerRecords<K, V> original, Map<TopicPartition, List<ConsumerRecord<K, V>>> records) {
    return StreamsVersion.runsAtLeast(4, 0)
        ? new ConsumerRecords<>(records, original.nextOffsets())
        : new ConsumerRecords<>(records);
  }

  /** Returns a batch that throws when it is opened. */
  public static <K, V> ConsumerRecords<K, V> failing(String message) {
    return StreamsVersion.runsAtLeast(4, 0)
        ? new Failing<>(message, Map.of())
        : new Failing<>(message);
  }

  /** Every way in throws, or an interceptor that copies the batch would make it empty. */
  private static final class Failing<K, V> extends ConsumerRecords<K, V> {
    private final String message;

    Failing(String message, Map<TopicPartition, OffsetAndMetadata> nextOffsets) {
      super(Map.of(), nextOffsets);
      this.message = message;
    }

    @SuppressWarnings({"deprecation", "removal"}) // The only constructor in 3.9.
    Failing(String message) {
      super(Map.of());
      this.message = message;
    }

    @Override
    public Set<TopicPartition> partitions() {
      throw new KafkaException(message);
    }

    @Override
    public List<ConsumerRecord<K, V>> records(TopicPartition partition) {
      throw new KafkaException(message);
    }

    @Override
    public Iterable<ConsumerRecord<K, V>> records(String topic) {
      throw new KafkaException(message);
    }

    @Override
    public Iterator<ConsumerRecord<K, V>> iterator() {
      throw new KafkaException(message);
    }

    @Override
    public boolean isEmpty() {
      throw new KafkaException(message);
    }

    @Override
    public int count() {
      throw new KafkaException(message);
    }
  }
}
