package io.keystay.kafka.streams;

import io.keystay.kafka.Base;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.SessionWindowedDeserializer;
import org.apache.kafka.streams.kstream.TimeWindowedDeserializer;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.kstream.internals.WindowedSerializer;
import org.apache.kafka.streams.kstream.internals.WindowedStreamPartitioner;
import org.apache.kafka.streams.processor.internals.InternalTopologyBuilder;
import org.apache.kafka.streams.processor.internals.ProcessorTopology;
import org.jspecify.annotations.Nullable;

/**
 * What a topology's description leaves out: which topics are internal, what kind each store is and
 * what backs it, and the partitioners that Streams gave its sinks. Only the topology's internal
 * builder knows these.
 */
final class TopologyInternals {
  private final InternalTopologyBuilder builder;
  private final ProcessorTopology built;
  private final Map<?, ?> nodes;
  private final StreamsConfig config;

  /** Builds the topology once, as {@code KafkaStreams} will again. That opens nothing. */
  TopologyInternals(Topology topology, StreamsConfig config) {
    this.builder = (InternalTopologyBuilder) Fields.require(topology, "internalTopologyBuilder");
    this.built = builder.rewriteTopology(config).buildTopology();
    this.nodes = (Map<?, ?>) Fields.require(builder, "nodeFactories");
    this.config = config;
  }

  /** Returns the full name of a topic in the description. */
  String fullName(String topic) {
    return builder.maybeDecorateInternalTopic(topic);
  }

  /** Returns each repartition topic with the count that the topology demands, or zero. */
  Map<String, Integer> repartitionTopics() {
    Map<String, Integer> topics = new HashMap<>();
    for (var info : builder.subtopologyToTopicsInfo().values()) {
      info.repartitionSourceTopics.forEach(
          (name, topic) -> topics.put(name, topic.numberOfPartitions().orElse(0)));
    }
    return topics;
  }

  /** Returns the stores that are split into partitions, which leaves out the global ones. */
  List<StoreInternals> stores() {
    return built.stateStores().stream()
        .flatMap(
            store ->
                Optional.ofNullable(builder.stateStores().get(store.name()))
                    .map(
                        factory ->
                            new StoreInternals(
                                store,
                                factory,
                                built.storeToChangelogTopic().get(store.name()),
                                config))
                    .stream())
        .toList();
  }

  boolean readsWindowedKeys(String sourceNode) {
    var keys = (Deserializer<?>) Fields.get(node(sourceNode), "keyDeserializer");
    if (keys == null && config.getClass(StreamsConfig.DEFAULT_KEY_SERDE_CLASS_CONFIG) != null) {
      keys = config.defaultKeySerde().deserializer();
    }
    return keys instanceof TimeWindowedDeserializer || keys instanceof SessionWindowedDeserializer;
  }

  /**
   * Replaces the two partitioners that Streams adds unasked. A windowed sink would use murmur2
   * whatever the producer's settings. A foreign-key join would answer to the partition that a row
   * had when it subscribed, which is wrong once the row has moved.
   */
  void replaceBuiltInPartitioner(String sinkNode, Function<String, Base> bases) {
    Object sink = node(sinkNode);
    Object partitioner = Fields.get(sink, "partitioner");
    if (partitioner instanceof WindowedStreamPartitioner) {
      var keys = (WindowedSerializer<?>) Fields.require(partitioner, "serializer");
      Fields.set(sink, "partitioner", windowed(keys, bases));
    } else if (isNamed(partitioner, "DefaultForeignResponseSinkPartitioner")) {
      Fields.set(sink, "partitioner", null);
    }
  }

  /** Returns the partitioner that the application gave a sink of a repartition topic. */
  Optional<Object> customPartitioner(String sinkNode) {
    Object partitioner = Fields.get(node(sinkNode), "partitioner");
    if (partitioner == null || isNamed(partitioner, "DefaultForeignResponseSinkPartitioner")) {
      return Optional.empty();
    }
    if (isNamed(partitioner, "SubscriptionSinkPartitioner")) {
      return Optional.of(Fields.require(partitioner, "otherPartitioner"));
    }
    if (isNamed(partitioner, "ForeignResponseSinkPartitioner")) {
      return Optional.of(Fields.require(partitioner, "partitioner"));
    }
    return Optional.of(partitioner);
  }

  private Object node(String name) {
    return Optional.<Object>ofNullable(nodes.get(name)).orElseThrow();
  }

  private static <K> KeyPartitioner<Windowed<K>, Object> windowed(
      WindowedSerializer<K> keys, Function<String, Base> bases) {
    return new KeyPartitioner<>(keys::serializeBaseKey, bases);
  }

  private static boolean isNamed(@Nullable Object partitioner, String nestedClass) {
    return partitioner != null
        && partitioner
            .getClass()
            .getName()
            .equals("org.apache.kafka.streams.kstream.internals.KTableImpl$" + nestedClass);
  }
}
