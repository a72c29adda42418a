package io.keystay.kafka;

import java.util.Map;
import org.apache.kafka.clients.producer.Partitioner;
import org.apache.kafka.common.Cluster;
import org.jspecify.annotations.Nullable;

/**
 * A partitioner under which a growing topic moves only the keys that its new partitions must take.
 * Thread-safe, and works with 3.9 and 4.x clients.
 *
 * <pre>
 * partitioner.class=io.keystay.kafka.KeystayPartitioner
 * interceptor.classes=io.keystay.kafka.KeystayInterceptor
 * </pre>
 *
 * <p>With the {@link KeystayInterceptor}, it takes each topic's base from the cluster. Without it,
 * it has no thread and no connection, and needs {@link KeystayConfig#BASE_PARTITIONS_CONFIG}.
 *
 * <p>A key's partition depends on its bytes, the topic's partition count and the topic's {@link
 * Base} alone; see {@link Placement}. Records without a key stay with one available partition for
 * about a batch, as under Kafka's default. Topics that {@link KeystayConfig#BOUNDED_TOPICS_CONFIG}
 * names let their hot keys spill.
 */
public final class KeystayPartitioner implements Partitioner {
  private final RepeatedCalls repeats = new RepeatedCalls();

  // Kafka calls configure() before it lets any other thread see the partitioner.
  private @Nullable Routes routes;
  private @Nullable CoordinatedRoutes coordinated;

  /** Creates a partitioner, which Kafka then configures. */
  public KeystayPartitioner() {}

  @Override
  public void configure(Map<String, ?> settings) {
    close();
    var config = new KeystayConfig(settings);
    routes = config.isCoordinated() ? null : new Routes(config, repeats);
    coordinated = config.isCoordinated() ? new CoordinatedRoutes(settings, config, repeats) : null;
  }

  @Override
  public int partition(
      String topic,
      @Nullable Object key,
      byte @Nullable [] keyBytes,
      @Nullable Object value,
      byte @Nullable [] valueBytes,
      Cluster cluster) {
    if (routes != null) {
      return routes.of(topic, cluster).partition(keyBytes, valueBytes);
    }
    if (coordinated == null) {
      throw new IllegalStateException("Call configure() before partition()");
    }
    return coordinated.partition(topic, keyBytes, valueBytes, cluster);
  }

  /**
   * Called by 3.x clients when a record needs a new batch, just before they ask for its partition
   * again. Kafka 4 dropped both the method and the second call.
   *
   * @param topic the record's topic
   * @param cluster the current metadata
   * @param partition the answer to the first call
   */
  public void onNewBatch(String topic, Cluster cluster, int partition) {
    repeats.expect(topic, partition);
  }

  @Override
  public void close() {
    if (routes != null) {
      routes.close();
    }
    if (coordinated != null) {
      coordinated.close();
    }
  }
}
