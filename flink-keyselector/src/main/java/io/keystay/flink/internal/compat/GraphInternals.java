package io.keystay.flink.internal.compat;

import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.runtime.partitioner.StreamPartitioner;

/** The parts of a job's graph that Flink gives a library no way to set. */
public final class GraphInternals {
  private GraphInternals() {}

  /** Replaces the stock partitioner, which every constructor within a subclass's reach installs. */
  public static <T> void setPartitioner(
      KeyedStream<T, ?> stream, StreamPartitioner<T> partitioner) {
    Reflection.set(stream.getTransformation(), "partitioner", partitioner);
  }
}
