package io.keystay.spring;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.streams.Topology;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;

/**
 * The partitioners of a topology's sinks, as the application built them.
 *
 * <p>{@code KeystayStreams.create} replaces some with ones that serve a single instance, and Spring
 * hands it the same topology at every start. A second instance on the first one's sinks would place
 * a windowed key by its window too, and so scatter that key's results.
 */
final class OriginalSinks {
  private static final String PARTITIONER = "partitioner";

  private record Sink(DirectFieldAccessor node, @Nullable Object partitioner) {}

  private final List<Sink> sinks = new ArrayList<>();

  OriginalSinks(Topology topology) {
    Object nodes =
        new DirectFieldAccessor(topology).getPropertyValue("internalTopologyBuilder.nodeFactories");
    for (Object node : ((Map<?, ?>) requireNonNull(nodes)).values()) {
      var fields = new DirectFieldAccessor(node);
      if (fields.isReadableProperty(PARTITIONER)) {
        sinks.add(new Sink(fields, fields.getPropertyValue(PARTITIONER)));
      }
    }
  }

  void restore() {
    sinks.forEach(sink -> sink.node().setPropertyValue(PARTITIONER, sink.partitioner()));
  }
}
