package io.keystay.kafka.streams;

import io.keystay.kafka.Base;
import io.keystay.kafka.streams.internal.compat.TopologyInternals;
import io.keystay.kafka.streams.internal.compat.WindowedKeys;
import java.util.Optional;
import java.util.function.Function;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.streams.TopologyDescription.Sink;

/** Makes every sink of a topology follow the bases, where Streams would bypass the producer. */
final class SinkPlacement {
  private final TopologyGraph graph;
  private final TopologyInternals internals;
  private final Function<String, Base> bases;

  SinkPlacement(TopologyGraph graph, TopologyInternals internals, Function<String, Base> bases) {
    this.graph = graph;
    this.internals = internals;
    this.bases = bases;
  }

  /** Changes the topology, or refuses a partitioner that the application set against the bases. */
  void apply() {
    for (Sink sink : graph.sinks()) {
      String topic = graph.topicOf(sink);
      Optional<WindowedKeys> windowed = internals.windowedKeys(sink.name());
      if (windowed.isPresent()) {
        internals.setPartitioner(
            sink.name(), new KeyPartitioner<>(windowed.get()::innerKey, bases));
      } else if (internals.answersToSubscribingPartition(sink.name())) {
        // That partition is wrong once the row has moved.
        internals.setPartitioner(sink.name(), null);
      } else if (graph.isRepartition(topic)
          && internals.customPartitioner(sink.name()).orElse(null)
              instanceof KeyPartitioner<?, ?> own
          && !own.baseOf(topic).equals(bases.apply(topic))) {
        throw new ConfigException(
            "The topic %s has base %s, but its StreamPartitioner has base %s. Remove that partitioner."
                .formatted(topic, bases.apply(topic), own.baseOf(topic)));
      }
    }
  }
}
