package io.keystay.kafka.streams.internal.compat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.SessionWindowedDeserializer;
import org.apache.kafka.streams.kstream.TableJoined;
import org.apache.kafka.streams.kstream.TimeWindowedDeserializer;
import org.apache.kafka.streams.kstream.internals.KTableImpl;
import org.apache.kafka.streams.kstream.internals.WindowedSerializer;
import org.apache.kafka.streams.kstream.internals.WindowedStreamPartitioner;
import org.apache.kafka.streams.kstream.internals.foreignkeyjoin.SubscriptionResponseWrapperSerde;
import org.apache.kafka.streams.processor.StreamPartitioner;
import org.apache.kafka.streams.processor.internals.InternalTopologyBuilder;
import org.apache.kafka.streams.processor.internals.ProcessorTopology;
import org.jspecify.annotations.Nullable;

/**
 * What a topology's description leaves out: which topics are internal, what kind each store is and
 * what backs it, and the partitioners that Streams gave its sinks. Only the topology's internal
 * builder knows these.
 */
public final class TopologyInternals {
  private final InternalTopologyBuilder builder;
  private final ProcessorTopology built;
  private final Map<?, ?> nodes;
  private final StreamsConfig config;
  private final String application;

  /** Builds the topology once, as {@code KafkaStreams} will again. That opens nothing. */
  public TopologyInternals(Topology topology, StreamsConfig config) {
    this.builder = (InternalTopologyBuilder) Fields.require(topology, "internalTopologyBuilder");
    this.built = builder.rewriteTopology(config).buildTopology();
    this.nodes = (Map<?, ?>) Fields.require(builder, "nodeFactories");
    this.config = config;
    this.application = config.getString(StreamsConfig.APPLICATION_ID_CONFIG);
  }

  /** Returns the full name of a topic in the description. */
  public String fullName(String topic) {
    var internal = (Map<?, ?>) Fields.require(builder, "internalTopicNamesWithProperties");
    return internal.containsKey(topic) ? application + "-" + topic : topic;
  }

  /** Returns each repartition topic with the count that the topology demands, or zero. */
  public Map<String, Integer> repartitionTopics() {
    Map<String, Integer> topics = new HashMap<>();
    for (var info : builder.subtopologyToTopicsInfo().values()) {
      info.repartitionSourceTopics.forEach(
          (name, topic) -> topics.put(name, topic.numberOfPartitions().orElse(0)));
    }
    return topics;
  }

  /** Returns the stores that are split into partitions, and hold something at a commit. */
  public List<StoreInternals> stores() {
    return built.stateStores().stream()
        .filter(store -> !(store instanceof CommitHook))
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

  public boolean readsWindowedKeys(String sourceNode) {
    var keys = (Deserializer<?>) Fields.get(node(sourceNode), "keyDeserializer");
    if (keys == null && config.getClass(StreamsConfig.DEFAULT_KEY_SERDE_CLASS_CONFIG) != null) {
      keys = config.defaultKeySerde().deserializer();
    }
    return keys instanceof TimeWindowedDeserializer || keys instanceof SessionWindowedDeserializer;
  }

  /** Returns a sink's keys if Streams, unasked, places them by murmur2 of the key in the window. */
  @SuppressWarnings("unchecked") // The sink's own keys are all that it is ever given.
  public Optional<WindowedKeys> windowedKeys(String sinkNode) {
    return partitioner(sinkNode)
        .filter(WindowedStreamPartitioner.class::isInstance)
        .map(
            own ->
                new WindowedKeys((WindowedSerializer<Object>) Fields.require(own, "serializer")));
  }

  /**
   * Returns whether a sink sends a foreign-key join's answer to the partition that the row had when
   * it subscribed.
   */
  public boolean answersToSubscribingPartition(String sinkNode) {
    return partitioner(sinkNode).isPresent() && customPartitioner(sinkNode).isEmpty();
  }

  /** Returns the partitioner that the application gave a sink of a repartition topic. */
  public Optional<Object> customPartitioner(String sinkNode) {
    return partitioner(sinkNode)
        .flatMap(
            partitioner ->
                partitioner.getClass().getNestHost() == KTableImpl.class
                    ? ofForeignKeyJoin(sinkNode, partitioner)
                    : Optional.of(partitioner));
  }

  /** Gives a sink a partitioner, or with null leaves the choice to the producer. */
  @SuppressWarnings("unchecked") // The sink's own records are all that it is ever given.
  public void setPartitioner(String sinkNode, @Nullable StreamPartitioner<?, ?> partitioner) {
    var replacement = (StreamPartitioner<Object, Object>) partitioner;
    Fields.set(
        node(sinkNode),
        "partitioner",
        new ReplacedPartitioner(partitioner(sinkNode).orElseThrow(), replacement));
  }

  /** Returns what {@link #setPartitioner} gave a sink, for an earlier instance of the topology. */
  public Optional<Object> replacement(String sinkNode) {
    return Fields.get(node(sinkNode), "partitioner") instanceof ReplacedPartitioner replaced
        ? Optional.ofNullable(replaced.replacement())
        : Optional.empty();
  }

  /** A join wraps the application's partitioner since 4.4, and before that all its settings. */
  private Optional<Object> ofForeignKeyJoin(String sinkNode, Object wrapper) {
    boolean answers =
        Fields.require(node(sinkNode), "valSerializer").getClass().getNestHost()
            == SubscriptionResponseWrapperSerde.class;
    for (Object captured : Fields.captured(wrapper)) {
      if (captured instanceof TableJoined) {
        return Optional.of(Fields.require(captured, answers ? "partitioner" : "otherPartitioner"));
      }
      if (captured instanceof StreamPartitioner) {
        return Optional.of(captured);
      }
    }
    return Optional.empty();
  }

  private Optional<Object> partitioner(String sinkNode) {
    Object present = Fields.get(node(sinkNode), "partitioner");
    return Optional.ofNullable(
        present instanceof ReplacedPartitioner replaced ? replaced.original() : present);
  }

  private Object node(String name) {
    return Optional.<Object>ofNullable(nodes.get(name)).orElseThrow();
  }
}
