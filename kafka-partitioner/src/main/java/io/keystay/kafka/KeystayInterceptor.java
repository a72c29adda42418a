package io.keystay.kafka;

import io.keystay.kafka.internal.producer.CoordinatedProducer;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.ClusterResource;
import org.apache.kafka.common.ClusterResourceListener;
import org.jspecify.annotations.Nullable;

/**
 * Makes a producer <i>coordinated</i>: it takes each topic's base from the cluster, and switches to
 * new partitions together with all other producers, in one short pause. Thread-safe, and works with
 * 3.9 and 4.x clients.
 *
 * <pre>
 * partitioner.class=io.keystay.kafka.KeystayPartitioner
 * interceptor.classes=io.keystay.kafka.KeystayInterceptor
 * </pre>
 *
 * <p>It counts the records in flight, holds new ones during a pause, and gives each keyed record
 * the header {@code keystay}, by which a growth knows who is writing. The producer reads the
 * control topic when it first writes to a topic, and again when that topic's partition count
 * changes.
 */
public final class KeystayInterceptor<K, V>
    implements ProducerInterceptor<K, V>, ClusterResourceListener {
  // Kafka calls configure() before it lets any other thread see the interceptor.
  private @Nullable CoordinatedProducer<?> producer;

  /** Creates an interceptor, which Kafka then configures. */
  public KeystayInterceptor() {}

  @Override
  public void configure(Map<String, ?> settings) {
    producer = CoordinatedProducer.claim(settings);
  }

  @Override
  public ProducerRecord<K, V> onSend(ProducerRecord<K, V> record) {
    return producer().onSend(record);
  }

  @Override
  public void onAcknowledgement(@Nullable RecordMetadata metadata, @Nullable Exception failure) {
    if (metadata != null) {
      producer().onAcknowledgement(metadata, failure);
    }
  }

  @Override
  public void onUpdate(ClusterResource cluster) {
    producer().onMetadataUpdate();
  }

  /** Does nothing: the partitioner closes what the two share. */
  @Override
  public void close() {}

  private CoordinatedProducer<?> producer() {
    if (producer == null) {
      throw new IllegalStateException("Call configure() first");
    }
    return producer;
  }
}
