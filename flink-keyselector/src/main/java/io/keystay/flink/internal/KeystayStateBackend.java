package io.keystay.flink.internal;

import static org.apache.flink.configuration.StateBackendOptions.STATE_BACKEND;

import io.keystay.flink.internal.assignment.Agreement;
import io.keystay.flink.internal.compat.TaskInternals;
import io.keystay.flink.internal.edge.KeystayKeyedStream;
import io.keystay.flink.internal.edge.OwnerPartitioner;
import io.keystay.flink.internal.edge.TaskLayout;
import io.keystay.flink.internal.restore.Restore;
import io.keystay.flink.internal.rocksdb.RocksDbLoader;
import io.keystay.flink.internal.snapshot.Envelope;
import java.io.IOException;
import java.util.BitSet;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.jobgraph.JobType;
import org.apache.flink.runtime.state.AsyncKeyedStateBackend;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.runtime.state.OperatorStateBackend;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateBackend.KeyedStateBackendParameters;
import org.apache.flink.runtime.state.StateBackendLoader;
import org.apache.flink.runtime.state.v2.adaptor.AsyncKeyedStateBackendAdaptor;
import org.apache.flink.util.DynamicCodeLoadingException;

/** Takes over the keyed state of operators behind a Keystay edge, and passes all else through. */
public final class KeystayStateBackend implements StateBackend {
  private static final long serialVersionUID = 1L;

  private final boolean rocksDb;
  private final boolean chosen;
  private final StateBackend stock;
  private final StateBackend inner;

  /**
   * Wraps a stock backend.
   *
   * @param type {@code hashmap} or {@code rocksdb}
   * @param chosen whether the user named the type, or it is only the default
   */
  public KeystayStateBackend(
      String type, boolean chosen, ReadableConfig config, ClassLoader classLoader)
      throws IOException {
    this.rocksDb = type.equals(StateBackendLoader.ROCKSDB_STATE_BACKEND_NAME);
    this.chosen = chosen;
    Configuration settings = Configuration.fromMap(config.toMap()).set(STATE_BACKEND, type);
    this.stock = load(settings, classLoader);
    // That mode needs databases of disjoint ranges, and Keystay hands over equal ones.
    settings.setString("state.backend.rocksdb.use-ingest-db-restore-mode", "false");
    this.inner = load(settings, classLoader);
  }

  private static StateBackend load(Configuration settings, ClassLoader classLoader)
      throws IOException {
    try {
      return StateBackendLoader.loadStateBackendFromConfig(settings, classLoader, null);
    } catch (DynamicCodeLoadingException e) {
      throw new IOException("Could not load the state backend " + settings.get(STATE_BACKEND), e);
    }
  }

  @Override
  public <K> CheckpointableKeyedStateBackend<K> createKeyedStateBackend(
      KeyedStateBackendParameters<K> parameters) throws Exception {
    requireClustersBackendKept(parameters.getEnv());
    var layout = new TaskLayout(parameters.getEnv());
    if (!layout.hasKeystayInput()) {
      if (parameters.getStateHandles().stream().anyMatch(Envelope::isEnvelope)) {
        throw new IllegalStateException(
            "This operator has a plain keyBy, but Keystay wrote its snapshot. Take a canonical"
                + " savepoint of the Keystay job and restore that at another parallelism.");
      }
      return stock.createKeyedStateBackend(parameters);
    }
    requireSupportedOperator(layout, parameters);
    return new Restore<>(inner, rocksDb ? RocksDbLoader::load : null, parameters, layout).run();
  }

  /** Flink calls this for every operator, which makes it the hook for tasks without keyed state. */
  @Override
  public OperatorStateBackend createOperatorStateBackend(OperatorStateBackendParameters parameters)
      throws Exception {
    Environment task = parameters.getEnv();
    if (task.getJobType() == JobType.STREAMING) {
      OwnerPartitioner.connect(task);
      var layout = new TaskLayout(task);
      if (layout.isHead(parameters.getOperatorIdentifier())
          && layout.hasKeystayInput()
          && !layout.headIsKeyed()) {
        // A sink, say. It holds no key group, but its senders still need a table.
        new Agreement(task).claim(layout.inputs(), new BitSet(), new BitSet());
      }
    }
    return stock.createOperatorStateBackend(parameters);
  }

  /** Were this false, Flink would adapt the synchronous backend and leave no way to refuse. */
  @Override
  public boolean supportsAsyncKeyedStateBackend() {
    return true;
  }

  @Override
  public <K> AsyncKeyedStateBackend<K> createAsyncKeyedStateBackend(
      KeyedStateBackendParameters<K> parameters) throws Exception {
    if (new TaskLayout(parameters.getEnv()).hasKeystayInput()) {
      throw new IllegalStateException(KeystayKeyedStream.NO_ASYNC_STATE);
    }
    return new AsyncKeyedStateBackendAdaptor<>(createKeyedStateBackend(parameters));
  }

  @Override
  public String getName() {
    return "Keystay(" + stock.getName() + ")";
  }

  @Override
  public boolean useManagedMemory() {
    return stock.useManagedMemory();
  }

  @Override
  public boolean supportsNoClaimRestoreMode() {
    return stock.supportsNoClaimRestoreMode();
  }

  @Override
  public boolean supportsSavepointFormat(SavepointFormatType format) {
    return stock.supportsSavepointFormat(format);
  }

  /** A client cannot see a session cluster's choice of backend, and must not undo it unasked. */
  private void requireClustersBackendKept(Environment task) {
    String clusters = task.getTaskManagerInfo().getConfiguration().get(STATE_BACKEND);
    if (!chosen
        && !clusters.equalsIgnoreCase(StateBackendLoader.HASHMAP_STATE_BACKEND_NAME)
        && !clusters.startsWith("io.keystay.")) {
      throw new IllegalConfigurationException(
          "The cluster's state backend is '%s', but this job names none for Keystay to wrap. Set"
              + " keystay.state.backend to rocksdb or hashmap.",
          clusters);
    }
  }

  private static void requireSupportedOperator(
      TaskLayout layout, KeyedStateBackendParameters<?> parameters) {
    if (layout.hasStockInput()) {
      throw new IllegalStateException(
          "Keystay cannot run an operator that mixes Keystay.keyBy with other keyed inputs. Use"
              + " Keystay.keyBy on all of them, or on none.");
    }
    if (!layout.isHead(parameters.getOperatorIdentifier())) {
      throw new IllegalStateException(
          "Keystay does not support reinterpretAsKeyedStream. Use Keystay.keyBy again.");
    }
    if (TaskInternals.headWritesRawKeyedState(parameters.getEnv())) {
      throw new IllegalStateException(
          "Keystay does not support raw keyed state. Give this operator a plain keyBy.");
    }
  }
}
