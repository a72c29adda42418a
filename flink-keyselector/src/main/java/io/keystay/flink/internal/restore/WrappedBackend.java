package io.keystay.flink.internal.restore;

import io.keystay.flink.internal.assignment.KeyGroups;
import io.keystay.flink.internal.snapshot.Envelope;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupsSavepointStateHandle;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateBackend.KeyedStateBackendParameters;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The stock backend that holds the state, and the ways to fill it.
 *
 * @param stock the backend as the user configured it
 * @param loadable the same, with the settings that Keystay's loaders need
 * @param databases the loader of RocksDB's snapshots, or null if this is another backend
 */
public record WrappedBackend(
    StateBackend stock, StateBackend loadable, @Nullable Loader databases) {
  private static final Logger LOG = LoggerFactory.getLogger(WrappedBackend.class);

  /** Returns a stock backend for Flink's own range of key groups, whoever wrote the handles. */
  public <K> CheckpointableKeyedStateBackend<K> loadRange(KeyedStateBackendParameters<K> parameters)
      throws Exception {
    KeyGroupRange range = parameters.getKeyGroupRange();
    if (stockCanRead(parameters.getStateHandles(), range)) {
      return stock.createKeyedStateBackend(parameters);
    }
    List<Source> sources = new ArrayList<>();
    for (KeyedStateHandle handle : parameters.getStateHandles()) {
      sources.add(Source.of(handle, range));
    }
    List<SnapshotPart> parts = Source.partsOf(sources, KeyGroups.of(range), false);
    return load(parameters, range, parts, new RestoreMetrics());
  }

  /** Stock Flink fails on an envelope, and on a savepoint that reaches outside of its range. */
  public static boolean stockCanRead(Collection<KeyedStateHandle> handles, KeyGroupRange range) {
    return handles.stream()
        .noneMatch(
            handle ->
                Envelope.isEnvelope(handle)
                    || (handle instanceof KeyGroupsSavepointStateHandle
                        && !range
                            .getIntersection(handle.getKeyGroupRange())
                            .equals(handle.getKeyGroupRange())));
  }

  <K> AbstractKeyedStateBackend<K> load(
      KeyedStateBackendParameters<K> parameters,
      KeyGroupRange range,
      List<SnapshotPart> parts,
      RestoreMetrics metrics)
      throws Exception {
    var builder = new BackendBuilder<>(loadable, parameters, range);
    Loader loader = loaderOf(parts);
    List<SnapshotPart> kept = parts.stream().filter(part -> part.local() != null).toList();
    if (!kept.isEmpty()) {
      try {
        AbstractKeyedStateBackend<K> loaded = loader.load(builder, metrics, parts);
        kept.forEach(part -> metrics.kept(part.wanted().cardinality()));
        return loaded;
      } catch (Exception e) {
        if (parameters.getCancelStreamRegistry().isClosed()) {
          throw e;
        }
        // The assignment stands, since a local copy only ever saves a download.
        LOG.warn("Could not restore with the local copy; using remote storage alone", e);
      }
    }
    return loader.load(builder, metrics, parts.stream().map(SnapshotPart::withoutLocal).toList());
  }

  private Loader loaderOf(List<SnapshotPart> parts) throws IOException {
    if (areAll(parts, KeyGroupsSavepointStateHandle.class)
        || (databases == null && areAll(parts, KeyGroupsStateHandle.class))) {
      return FileLoader::load;
    }
    if (databases != null && areAll(parts, IncrementalRemoteKeyedStateHandle.class)) {
      return databases;
    }
    throw new IOException(
        "Another state backend wrote this snapshot. Set keystay.state.backend to that backend, or"
            + " restore a canonical savepoint.");
  }

  private static boolean areAll(List<SnapshotPart> parts, Class<?> kind) {
    return parts.stream().map(SnapshotPart::remote).allMatch(kind::isInstance);
  }
}
