package io.keystay.flink.internal.assignment;

import io.keystay.flink.internal.compat.TaskInternals;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.util.FlinkRuntimeException;
import org.apache.flink.util.InstantiationUtil;
import org.jspecify.annotations.Nullable;

/**
 * Runs a request on the JobManager's {@link Registry}.
 *
 * <p>It travels as one of Flink's global aggregates, the one call to the JobManager that needs no
 * operator and works during a restore. Flink reads only the function with the job's class loader,
 * so request and answer go as bytes.
 */
final class RegistryCall implements AggregateFunction<byte[], RegistryCall.Graphs, byte[]> {
  private static final long serialVersionUID = 1L;

  /** Returns null if it has no answer, or none yet. */
  interface Request<T> extends Serializable {
    @Nullable T applyTo(Registry registry);
  }

  private record Message(String graph, Request<?> request) implements Serializable {}

  /** The registries of the last few execution graphs, whose dying tasks may still call. */
  static final class Graphs {
    private static final int KEPT = 8;

    private final Map<String, Registry> registries = new LinkedHashMap<>(16, 0.75f, true);
    private byte[] answer = {};

    private Registry registryOf(String graph) {
      Registry registry = registries.computeIfAbsent(graph, unused -> new Registry());
      if (registries.size() > KEPT) {
        registries.remove(registries.keySet().iterator().next());
      }
      return registry;
    }
  }

  private RegistryCall() {}

  static <T> @Nullable T send(Environment task, Request<T> request) throws IOException {
    byte[] message = toBytes(new Message(TaskInternals.executionGraphId(task), request));
    return RegistryCall.<T>fromBytes(
        task.getGlobalAggregateManager()
            .updateGlobalAggregate("keystay", message, new RegistryCall()));
  }

  static byte[] toBytes(@Nullable Object value) {
    try {
      return InstantiationUtil.serializeObject(value);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @SuppressWarnings("TypeParameterUnusedInFormals") // The caller knows what was sent.
  static <T> T fromBytes(byte[] bytes) {
    try {
      return InstantiationUtil.deserializeObject(bytes, RegistryCall.class.getClassLoader());
    } catch (IOException | ClassNotFoundException e) {
      throw new FlinkRuntimeException("Tasks and JobManager run different releases of Keystay", e);
    }
  }

  @Override
  public Graphs createAccumulator() {
    return new Graphs();
  }

  @Override
  public Graphs add(byte[] bytes, Graphs graphs) {
    Message message = fromBytes(bytes);
    graphs.answer = toBytes(message.request().applyTo(graphs.registryOf(message.graph())));
    return graphs;
  }

  @Override
  public byte[] getResult(Graphs graphs) {
    return graphs.answer;
  }

  @Override
  public Graphs merge(Graphs first, Graphs second) {
    throw new UnsupportedOperationException("A job has one set of registries");
  }
}
