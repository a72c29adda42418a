package io.keystay.kafka.gate;

import java.lang.reflect.Field;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InvalidGroupIdException;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;

/**
 * A {@link KafkaConsumer} that gets each key's records in order while topics grow. Like Kafka's, it
 * is for one thread.
 *
 * <pre>{@code
 * Consumer<String, String> consumer = new GatedConsumer<>(properties);
 * }</pre>
 *
 * <p>A key that moves has older records in its old partition and newer ones in a new partition. The
 * gate holds the new partition back until the group has committed the older records; all other keys
 * flow meanwhile. So every member of the group must be gated, and the group must commit its offsets
 * to Kafka, in any way. {@link #wrap} puts the same gate on a consumer that a framework made.
 *
 * <p>It differs from Kafka's consumer in these ways:
 *
 * <ul>
 *   <li>A partition that was added while the group existed is read from its beginning, whatever
 *       {@code auto.offset.reset} says.
 *   <li>The default assignor is {@link KeystayAssignor}, so old partitions stay where they are.
 *   <li>Where the group has no commit in a topic that has grown, it commits the offset at which it
 *       started. If it auto-commits, it also does so as soon as it has read the older records.
 *   <li>{@code poll} throws a {@link MisplacedRecordException} if a producer broke the order.
 *   <li>{@code assign} waits for the cluster.
 * </ul>
 */
public final class GatedConsumer<K, V> extends KafkaConsumer<K, V> {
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
    this(GateConfig.of(configs), keyDeserializer, valueDeserializer);
  }

  private GatedConsumer(
      GateConfig config, @Nullable Deserializer<K> keys, @Nullable Deserializer<V> values) {
    this(new KeyTap<>(keys == null ? config.newKeyDeserializer() : keys), values, config);
  }

  /**
   * {@code KafkaConsumer} forwards every call to a delegate, and the gate goes round that. To
   * override the calls instead, this class would have to name types that a 3.9 client lacks, and
   * any framework that lists its methods would fail there.
   */
  private GatedConsumer(KeyTap<K> keys, @Nullable Deserializer<V> values, GateConfig config) {
    super(config.forNewConsumer(), keys, values);
    try {
      Field delegate = KafkaConsumer.class.getDeclaredField("delegate");
      delegate.setAccessible(true);
      var inner = (Consumer<?, ?>) delegate.get(this);
      delegate.set(this, decorate(delegate.getType(), inner, keys, config));
    } catch (ReflectiveOperationException e) {
      close();
      throw new KafkaException(
          "GatedConsumer does not fit this Kafka client. Use GatedConsumer.wrap instead.", e);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /**
   * Puts a gate on any consumer, and returns the one to use from now on. Closing that closes both.
   *
   * <p>The consumer keeps its assignor. Its keys are checked for {@linkplain
   * MisplacedRecordException misplacement} only if they are of a type for which Kafka has a
   * serializer.
   *
   * @param consumer a consumer in a group, which has not yet subscribed or been assigned anything
   * @param configs the settings that it was made with, and those of {@link GateConfig}
   */
  @SuppressWarnings("unchecked") // The proxy returns the records of the consumer.
  public static <K, V> Consumer<K, V> wrap(Consumer<K, V> consumer, Map<String, ?> configs) {
    if (consumer instanceof GatedConsumer || GateDecorator.isGated(consumer)) {
      return consumer;
    }
    if (!consumer.subscription().isEmpty() || !consumer.assignment().isEmpty()) {
      throw new IllegalStateException(
          "The consumer may have read a new partition already. Wrap it before it subscribes or is"
              + " assigned partitions.");
    }
    return (Consumer<K, V>)
        decorate(Consumer.class, consumer, new KeyBytes.Reserialized(), new GateConfig(configs));
  }

  private static Object decorate(
      Class<?> type, Consumer<?, ?> consumer, KeyBytes keys, GateConfig config) {
    String group;
    try {
      group = consumer.groupMetadata().groupId();
    } catch (InvalidGroupIdException e) {
      throw GateConfig.noGroup();
    }
    var gate = new Gate(consumer, new BackgroundWatch(group, config), keys, config);
    return GateDecorator.decorate(type, consumer, gate);
  }
}
