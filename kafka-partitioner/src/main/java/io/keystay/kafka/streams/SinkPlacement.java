package io.keystay.kafka.streams;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;

import io.keystay.kafka.Base;
import io.keystay.kafka.internal.producer.WindowedTopics;
import io.keystay.kafka.streams.internal.compat.TopologyInternals;
import io.keystay.kafka.streams.internal.compat.WindowedKeys;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.streams.TopologyDescription.Sink;
import org.apache.kafka.streams.processor.StreamPartitioner;

/**
 * Removes the partitioners that Kafka Streams gives some sinks unasked, so that the producer places
 * their records too. Only then does a record follow its topic's base, and take part in a cutover.
 */
final class SinkPlacement {
  private final TopologyGraph graph;
  private final TopologyInternals internals;
  private final Function<String, Base> bases;
  private final WindowedTopics windowedTopics;

  private SinkPlacement(
      TopologyGraph graph, TopologyInternals internals, Function<String, Base> bases) {
    this.graph = graph;
    this.internals = internals;
    this.bases = bases;
    // Instances that share a topology share its sinks, so those must inform all their producers.
    this.windowedTopics =
        graph.sinks().stream()
            .flatMap(sink -> internals.replacement(sink.name()).stream())
            .flatMap(
                earlier ->
                    earlier instanceof LeftToProducer left
                        ? Stream.of(left.topics())
                        : Stream.empty())
            .findAny()
            .orElseGet(WindowedTopics::new);
  }

  /**
   * Changes the topology, or refuses a partitioner that the application set against the bases.
   *
   * @return what the sinks will tell the producers of windowed keys
   */
  static WindowedTopics apply(
      TopologyGraph graph, TopologyInternals internals, Function<String, Base> bases) {
    var placement = new SinkPlacement(graph, internals, bases);
    Set<String> shared = sharedTopics(graph, internals);
    graph.sinks().forEach(sink -> placement.place(sink, shared.contains(graph.topicOf(sink))));
    return placement.windowedTopics;
  }

  /** Returns the topics to which sinks write keys with different kinds of window, or none. */
  static Set<String> sharedTopics(TopologyGraph graph, TopologyInternals internals) {
    Function<Sink, Integer> windowBytes =
        sink -> internals.windowedKeys(sink.name()).map(WindowedKeys::windowBytes).orElse(0);
    Map<String, Set<Integer>> kinds =
        graph.sinks().stream().collect(groupingBy(graph::topicOf, mapping(windowBytes, toSet())));
    kinds.values().removeIf(ofTopic -> ofTopic.size() == 1);
    kinds.remove(TopologyGraph.CHOSEN_BY_RECORD);
    return kinds.keySet();
  }

  private void place(Sink sink, boolean topicHasOtherKeys) {
    String topic = graph.topicOf(sink);
    Optional<WindowedKeys> windowed = internals.windowedKeys(sink.name());
    if (windowed.isPresent()) {
      int bytes = windowed.get().windowBytes();
      // The producer can be told of only one form of key for each topic.
      internals.setPartitioner(
          sink.name(),
          bytes == 0 || topicHasOtherKeys
              ? new KeyPartitioner<>(windowed.get()::innerKey, bases)
              : new LeftToProducer(windowedTopics, bytes));
    } else if (internals.answersToSubscribingPartition(sink.name()) && graph.needsGuard(topic)) {
      // That partition is wrong once the row has moved.
      internals.setPartitioner(sink.name(), null);
    } else if (graph.isRepartition(topic)
        && internals.customPartitioner(sink.name()).orElse(null) instanceof KeyPartitioner<?, ?> own
        && !own.baseOf(topic).equals(bases.apply(topic))) {
      throw new ConfigException(
          "The topic %s has base %s, but its StreamPartitioner has base %s. Remove that partitioner."
              .formatted(topic, bases.apply(topic), own.baseOf(topic)));
    }
  }

  /** Names no partition, and tells the producer how much of the topic's keys to leave out. */
  private record LeftToProducer(WindowedTopics topics, int windowBytes)
      implements StreamPartitioner<Object, Object> {
    @Override
    @SuppressWarnings("removal") // Still abstract, and the only form before Kafka 4.4.
    public Optional<Set<Integer>> partitions(
        String topic, Object key, Object value, int partitions) {
      topics.put(topic, windowBytes);
      return Optional.empty();
    }
  }
}
