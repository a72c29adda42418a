package io.keystay.flink.internal;

import io.keystay.flink.internal.assignment.Agreement;
import io.keystay.flink.internal.compat.FlinkVersion;
import io.keystay.flink.internal.compat.TaskInternals;
import io.keystay.flink.internal.edge.KeyedEdges;
import io.keystay.flink.internal.edge.TaskLayout;
import io.keystay.flink.internal.restore.Restore;
import io.keystay.flink.internal.restore.WrappedBackend;
import io.keystay.flink.internal.rocksdb.RocksDbLoader;
import java.io.IOException;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.configuration.StateBackendOptions;
import org.apache.flink.configuration.StateChangelogOptions;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.state.AsyncKeyedStateBackend;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.runtime.state.OperatorStateBackend;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateBackend.KeyedStateBackendParameters;
import org.apache.flink.runtime.state.StateBackendLoader;
import org.apache.flink.util.DynamicCodeLoadingException;
import org.jspecify.annotations.Nullable;

/**
 * Takes over the keyed state of the operators behind keyed edges, and passes all else through.
 *
 * <p>Each task has an instance of its own, and asks it for a backend for every operator before any
 * record moves. The first such call is Keystay's way into the task.
 */
public final class KeystayStateBackend implements StateBackend {
  private static final long serialVersionUID = 2L;

  private final StateBackend stock;
  private final StateBackend loadable;
  private final boolean rocksDb;
  private final boolean chosen;
  private final boolean plainToo;
  private final boolean changelog;
  private final @Nullable String obstacle;

  private transient @Nullable TaskLayout layout;
  private transient @Nullable Restore restore;

  /** Wraps the stock backend that the configuration names. */
  public KeystayStateBackend(ReadableConfig config, ClassLoader classLoader) throws IOException {
    FlinkVersion.check();
    String type = config.get(Settings.STATE_BACKEND);
    if (isKeystay(type)) {
      throw new IllegalConfigurationException("Set keystay.state.backend to hashmap or rocksdb.");
    }
    this.rocksDb = Settings.isRocksDb(config);
    this.chosen = config.getOptional(Settings.STATE_BACKEND).isPresent();
    this.plainToo = config.get(Settings.KEYED_EDGES) == Settings.Edges.ALL;
    this.changelog = config.get(StateChangelogOptions.ENABLE_STATE_CHANGE_LOG);
    this.obstacle = Settings.obstacleIn(config).orElse(null);
    Configuration settings =
        Configuration.fromMap(config.toMap()).set(StateBackendOptions.STATE_BACKEND, type);
    this.stock = load(settings, classLoader);
    // That mode needs databases of disjoint ranges, and Keystay hands over equal ones.
    settings.setString("state.backend.rocksdb.use-ingest-db-restore-mode", "false");
    this.loadable = load(settings, classLoader);
  }

  private static StateBackend load(Configuration settings, ClassLoader classLoader)
      throws IOException {
    try {
      return StateBackendLoader.loadStateBackendFromConfig(settings, classLoader, null);
    } catch (DynamicCodeLoadingException e) {
      throw new IOException(
          "Could not load the state backend " + settings.get(Settings.STATE_BACKEND), e);
    }
  }

  @Override
  public <K> CheckpointableKeyedStateBackend<K> createKeyedStateBackend(
      KeyedStateBackendParameters<K> parameters) throws Exception {
    enter(parameters.getEnv());
    if (changelog
        && !WrappedBackend.stockCanRead(
            parameters.getStateHandles(), parameters.getKeyGroupRange())) {
      throw new IllegalStateException(
          "The state changelog cannot build on a snapshot that Keystay wrote. Restore what"
              + " io.keystay.flink.ExportSavepoint makes of it.");
    }
    if (layout != null) {
      requireClustersBackendKept(parameters.getEnv());
      if (restore != null && layout.isHead(parameters.getOperatorIdentifier())) {
        return restore.load(wrapped(), parameters);
      }
    }
    return loadRange(parameters);
  }

  /** Returns a stock backend for the given range of key groups, with no regard to the task. */
  public <K> CheckpointableKeyedStateBackend<K> loadRange(KeyedStateBackendParameters<K> parameters)
      throws Exception {
    return wrapped().loadRange(parameters);
  }

  @Override
  public OperatorStateBackend createOperatorStateBackend(OperatorStateBackendParameters parameters)
      throws Exception {
    enter(parameters.getEnv());
    return stock.createOperatorStateBackend(parameters);
  }

  /** Only ForSt does, and a job on ForSt runs as stock throughout. */
  @Override
  public boolean supportsAsyncKeyedStateBackend() {
    return stock.supportsAsyncKeyedStateBackend();
  }

  @Override
  public <K> AsyncKeyedStateBackend<K> createAsyncKeyedStateBackend(
      KeyedStateBackendParameters<K> parameters) throws Exception {
    enter(parameters.getEnv());
    return stock.createAsyncKeyedStateBackend(parameters);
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

  /** Connects the task's keyed edges and reports to the JobManager, if that is still to do. */
  private void enter(Environment task) throws IOException, InterruptedException {
    if (layout != null || !TaskInternals.isStreamingTask(task)) {
      return;
    }
    var found = new TaskLayout(task);
    KeyedEdges.connectOutputs(task, found, plainToo && !found.jobHasLoops());
    if (found.hasForwardInput() && task.getTaskInfo().getIndexOfThisSubtask() == 0) {
      new Agreement(task).describe(found.vertex());
    }
    if (found.hasKeyedInput()) {
      restore = new Restore(task, found);
      restore.claim(obstacle != null ? obstacle : Obstacles.of(task, found, plainToo));
      KeyedEdges.connectInputs(task, found);
    }
    layout = found;
  }

  private WrappedBackend wrapped() {
    return new WrappedBackend(stock, loadable, rocksDb ? RocksDbLoader::load : null);
  }

  /** A client cannot see a session cluster's choice of backend, and must not undo it unasked. */
  private void requireClustersBackendKept(Environment task) {
    String clusters =
        task.getTaskManagerInfo().getConfiguration().get(StateBackendOptions.STATE_BACKEND);
    if (!chosen
        && !clusters.equalsIgnoreCase(StateBackendLoader.HASHMAP_STATE_BACKEND_NAME)
        && !isKeystay(clusters)) {
      throw new IllegalConfigurationException(
          "The cluster's state backend is '%s', but this job names none for Keystay to wrap. Set"
              + " keystay.state.backend to rocksdb or hashmap.",
          clusters);
    }
  }

  private static boolean isKeystay(String backendType) {
    return backendType.startsWith("io.keystay.");
  }
}
