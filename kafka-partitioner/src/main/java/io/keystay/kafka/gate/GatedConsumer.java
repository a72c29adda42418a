package io.keystay.kafka.gate;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.SubscriptionPattern;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;

/**
 * A {@link KafkaConsumer} that keeps each producer's order for every key while topics grow. Like
 * Kafka's, it is for one thread.
 *
 * <pre>{@code
 * Consumer<String, String> consumer = new GatedConsumer<>(properties);
 * }</pre>
 *
 * <p>A key that moves has older records in its old partition and newer ones in a new partition. The
 * gate holds the new partition back until the group has committed the older records; all other keys
 * flow meanwhile. So every member of the group must be gated, and the group must commit its offsets
 * to Kafka, in any way.
 *
 * <p>It differs from Kafka's consumer in these ways:
 *
 * <ul>
 *   <li>A partition that was added while the group existed is read from its beginning, whatever
 *       {@code auto.offset.reset} says.
 *   <li>The default assignor is cooperative and sticky, so old partitions stay where they are.
 *   <li>In a topic that has grown, it commits the position of a partition from which it has
 *       returned no record yet.
 *   <li>{@link #poll} throws a {@link MisplacedRecordException} if a producer broke the order.
 *   <li>{@link #assign} waits for the cluster.
 *   <li>Its client id ends in {@value GateConfig#CLIENT_ID_SUFFIX}.
 * </ul>
 */
public final class GatedConsumer<K, V> extends KafkaConsumer<K, V> {
  /** A long poll is cut into slices, so that a partition can open in the middle of it. */
  private static final Duration SLICE = Duration.ofMillis(100);

  private final Gate gate;
  private final Set<TopicPartition> pausedByCaller = new HashSet<>();

  /** As {@link KafkaConsumer#KafkaConsumer(Map)}; {@code group.id} is required. */
  public GatedConsumer(Map<String, Object> configs) {
    this(configs, null, null);
  }

  /** As {@link KafkaConsumer#KafkaConsumer(Properties)}; {@code group.id} is required. */
  public GatedConsumer(Properties properties) {
    this(properties, null, null);
  }

  /** Takes deserializers that the caller has configured, or null for those in the settings. */
  public GatedConsumer(
      Properties properties,
      @Nullable Deserializer<K> keyDeserializer,
      @Nullable Deserializer<V> valueDeserializer) {
    this(GateConfig.of(properties), keyDeserializer, valueDeserializer);
  }

  /** Takes deserializers that the caller has configured, or null for those in the settings. */
  public GatedConsumer(
      Map<String, Object> configs,
      @Nullable Deserializer<K> keyDeserializer,
      @Nullable Deserializer<V> valueDeserializer) {
    this(new GateConfig(configs), keyDeserializer, valueDeserializer);
  }

  private GatedConsumer(
      GateConfig config, @Nullable Deserializer<K> keys, @Nullable Deserializer<V> values) {
    this(new KeyTap<>(keys == null ? config.newKeyDeserializer() : keys), values, config);
  }

  private GatedConsumer(KeyTap<K> keys, @Nullable Deserializer<V> values, GateConfig config) {
    super(config.consumerConfig(), keys, values);
    try {
      gate = new Gate(this, new HiddenValve(), keys, config);
    } catch (RuntimeException e) {
      super.close();
      throw e;
    }
  }

  /**
   * {@inheritDoc}
   *
   * @throws MisplacedRecordException if a record that was written after a growth is not in its
   *     key's home
   */
  @Override
  public ConsumerRecords<K, V> poll(Duration timeout) {
    long start = System.nanoTime();
    Duration left = timeout;
    while (true) {
      gate.beforePoll();
      ConsumerRecords<K, V> records = super.poll(left.compareTo(SLICE) < 0 ? left : SLICE);
      gate.afterPoll(records);
      left = timeout.minusNanos(System.nanoTime() - start);
      // Any other instance without records tells the caller that a position has advanced.
      if (records != ConsumerRecords.<K, V>empty() || left.isNegative() || left.isZero()) {
        return records;
      }
    }
  }

  @Override
  public void subscribe(Collection<String> topics) {
    super.subscribe(topics, new GateListener(null));
  }

  @Override
  public void subscribe(Collection<String> topics, ConsumerRebalanceListener listener) {
    super.subscribe(topics, new GateListener(requireNonNull(listener)));
  }

  @Override
  public void subscribe(Pattern pattern) {
    super.subscribe(pattern, new GateListener(null));
  }

  @Override
  public void subscribe(Pattern pattern, ConsumerRebalanceListener listener) {
    super.subscribe(pattern, new GateListener(requireNonNull(listener)));
  }

  @Override
  public void subscribe(SubscriptionPattern pattern) {
    super.subscribe(pattern, new GateListener(null));
  }

  @Override
  public void subscribe(SubscriptionPattern pattern, ConsumerRebalanceListener listener) {
    super.subscribe(pattern, new GateListener(requireNonNull(listener)));
  }

  @Override
  public void assign(Collection<TopicPartition> partitions) {
    Set<TopicPartition> before = assignment();
    super.assign(partitions);
    Set<TopicPartition> after = assignment();
    forget(before.stream().filter(partition -> !after.contains(partition)).toList());
    gate.assigned(after.stream().filter(partition -> !before.contains(partition)).toList());
  }

  @Override
  public void unsubscribe() {
    Set<TopicPartition> before = assignment();
    try {
      super.unsubscribe();
    } finally {
      forget(before);
    }
  }

  @Override
  public void seek(TopicPartition partition, long offset) {
    super.seek(partition, offset);
    gate.sought(partition, offset);
  }

  @Override
  public void seek(TopicPartition partition, OffsetAndMetadata offset) {
    super.seek(partition, offset);
    gate.sought(partition, offset.offset());
  }

  @Override
  public void seekToBeginning(Collection<TopicPartition> partitions) {
    super.seekToBeginning(partitions);
    (partitions.isEmpty() ? assignment() : partitions).forEach(p -> gate.sought(p, 0));
  }

  @Override
  public void pause(Collection<TopicPartition> partitions) {
    super.pause(partitions);
    pausedByCaller.addAll(partitions);
  }

  /** Undoes {@link #pause}. A partition that the gate holds stays held. */
  @Override
  public void resume(Collection<TopicPartition> partitions) {
    super.resume(partitions.stream().filter(partition -> !gate.isShut(partition)).toList());
    partitions.forEach(pausedByCaller::remove);
  }

  /** Returns what was given to {@link #pause}, and not what the gate holds. */
  @Override
  public Set<TopicPartition> paused() {
    return Set.copyOf(super.paused().stream().filter(pausedByCaller::contains).toList());
  }

  @Override
  public void close() {
    try (gate) {
      super.close();
    }
  }

  @Override
  @SuppressWarnings("deprecation") // Callers of the old form must close the gate too.
  public void close(Duration timeout) {
    try (gate) {
      super.close(timeout);
    }
  }

  @Override
  public void close(CloseOptions options) {
    try (gate) {
      super.close(options);
    }
  }

  private void forget(Collection<TopicPartition> partitions) {
    gate.removed(partitions);
    partitions.forEach(pausedByCaller::remove);
  }

  private final class HiddenValve implements Gate.Valve {
    @Override
    public void shut(Collection<TopicPartition> partitions) {
      GatedConsumer.super.pause(partitions);
    }

    @Override
    public void open(Collection<TopicPartition> partitions) {
      List<TopicPartition> wanted =
          partitions.stream().filter(partition -> !pausedByCaller.contains(partition)).toList();
      GatedConsumer.super.resume(wanted);
    }
  }

  /** The gate hears of new partitions first, so that a seek by the caller has the last word. */
  private final class GateListener implements ConsumerRebalanceListener {
    private final @Nullable ConsumerRebalanceListener caller;

    GateListener(@Nullable ConsumerRebalanceListener caller) {
      this.caller = caller;
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
      try {
        gate.assigned(partitions);
      } finally {
        if (caller != null) {
          caller.onPartitionsAssigned(partitions);
        }
      }
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
      try {
        if (caller != null) {
          caller.onPartitionsRevoked(partitions);
        }
      } finally {
        forget(partitions);
      }
    }

    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
      try {
        if (caller != null) {
          caller.onPartitionsLost(partitions);
        }
      } finally {
        forget(partitions);
      }
    }
  }
}
