package io.keystay.flink.internal.export;

import io.keystay.flink.internal.KeystayStateBackend;
import io.keystay.flink.internal.Settings;
import io.keystay.flink.internal.snapshot.Envelope;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.core.memory.DataInputViewStreamWrapper;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.SavepointType;
import org.apache.flink.runtime.checkpoint.StateAssignmentOperation;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.state.CheckpointStorageLocationReference;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedBackendSerializationProxy;
import org.apache.flink.runtime.state.KeyedStateBackendParametersImpl;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.ttl.TtlTimeProvider;
import org.apache.flink.streaming.api.operators.StreamOperatorStateHandler;
import org.jspecify.annotations.Nullable;

/** Loads the key groups that stock Flink gives a subtask, and writes them in canonical format. */
record CanonicalWriter(Environment task, CheckpointStreamFactory files) {

  /** Returns nothing if the subtask has no keyed state. */
  Optional<KeyedStateHandle> write(OperatorState operator, int subtask) throws Exception {
    KeyGroupRange range =
        KeyGroupRangeAssignment.computeKeyGroupRangeForOperatorIndex(
            operator.getMaxParallelism(), operator.getParallelism(), subtask);
    List<KeyedStateHandle> handles =
        StateAssignmentOperation.getManagedKeyedStateHandles(operator, range);
    KeyedStateHandle sample = anyWithState(handles);
    if (sample == null) {
      return Optional.empty();
    }
    try (var cancellation = new CloseableRegistry()) {
      CheckpointableKeyedStateBackend<?> backend =
          backendFor(sample)
              .loadRange(
                  new KeyedStateBackendParametersImpl<>(
                      task,
                      task.getJobID(),
                      "export-" + operator.getOperatorID(),
                      keySerializerOf(sample),
                      operator.getMaxParallelism(),
                      range,
                      task.getTaskKvStateRegistry(),
                      TtlTimeProvider.DEFAULT,
                      new UnregisteredMetricsGroup(),
                      handles,
                      cancellation));
      try (backend) {
        var options =
            CheckpointOptions.alignedNoTimeout(
                SavepointType.savepoint(SavepointFormatType.CANONICAL),
                CheckpointStorageLocationReference.getDefault());
        var writing =
            StreamOperatorStateHandler.prepareCanonicalSavepoint(backend, cancellation)
                .snapshot(0, 0, files, options);
        writing.run();
        return Optional.ofNullable(writing.get().getJobManagerOwnedSnapshot());
      } finally {
        backend.dispose();
      }
    }
  }

  private static @Nullable KeyedStateHandle anyWithState(List<KeyedStateHandle> handles)
      throws IOException {
    for (KeyedStateHandle handle : handles) {
      KeyedStateHandle inner =
          Envelope.isEnvelope(handle) ? Envelope.open(handle).unwrap() : handle;
      if (inner != null) {
        return inner;
      }
    }
    return null;
  }

  /** Either backend reads a canonical savepoint, and RocksDB needs no memory for it. */
  private KeystayStateBackend backendFor(KeyedStateHandle sample) throws IOException {
    Configuration config = task.getTaskManagerInfo().getConfiguration().clone();
    boolean heap = sample.getClass() == KeyGroupsStateHandle.class;
    config.set(Settings.STATE_BACKEND, heap ? "hashmap" : "rocksdb");
    config.setString("state.backend.rocksdb.memory.managed", "false");
    config.setString(Settings.TIMER_SERVICE, "ROCKSDB");
    return new KeystayStateBackend(config, classLoader());
  }

  private TypeSerializer<?> keySerializerOf(KeyedStateHandle sample) throws IOException {
    StreamStateHandle header =
        sample instanceof IncrementalRemoteKeyedStateHandle database
            ? database.getMetaDataStateHandle()
            : (KeyGroupsStateHandle) sample;
    try (var in = new DataInputViewStreamWrapper(header.openInputStream())) {
      var metadata = new KeyedBackendSerializationProxy<>(classLoader());
      metadata.read(in);
      return metadata.getKeySerializerSnapshot().restoreSerializer();
    }
  }

  private ClassLoader classLoader() {
    return task.getUserCodeClassLoader().asClassLoader();
  }
}
