package io.keystay.flink.internal.snapshot;

import io.keystay.flink.internal.assignment.Ownership;
import java.io.IOException;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.RunnableFuture;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.InternalCheckpointListener;
import org.apache.flink.api.common.state.State;
import org.apache.flink.api.common.state.StateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.checkpoint.CheckpointOptions;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyGroupedInternalPriorityQueue;
import org.apache.flink.runtime.state.Keyed;
import org.apache.flink.runtime.state.KeyedStateFunction;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.PriorityComparable;
import org.apache.flink.runtime.state.SavepointResources;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.runtime.state.StateSnapshotTransformer.StateSnapshotTransformFactory;
import org.apache.flink.runtime.state.heap.HeapKeyedStateBackend;
import org.apache.flink.runtime.state.heap.HeapPriorityQueueElement;
import org.apache.flink.streaming.api.operators.StreamOperatorStateHandler;

/** A stock backend that admits only the keys that its subtask owns, and seals its snapshots. */
public final class OwnedKeyedBackend<K>
    implements CheckpointableKeyedStateBackend<K>, InternalCheckpointListener {
  private final AbstractKeyedStateBackend<K> backend;
  private final Ownership ownership;
  private final BitSet owned;
  private final CloseableRegistry savepoints = new CloseableRegistry();
  private final LocalCopies copies;
  private long firstCheckpointId = Long.MAX_VALUE;
  private boolean oldCopiesDeleted;

  public OwnedKeyedBackend(
      AbstractKeyedStateBackend<K> backend, Ownership ownership, LocalCopies copies) {
    this.backend = backend;
    this.ownership = ownership;
    this.owned = ownership.groups();
    this.copies = copies;
  }

  @Override
  public void setCurrentKey(K key) {
    try {
      backend.setCurrentKey(key);
    } catch (IllegalArgumentException outsideTheRange) {
      requireOwned(KeyGroupRangeAssignment.assignToKeyGroup(key, ownership.keyGroups()));
      throw outsideTheRange;
    }
    requireOwned(backend.getCurrentKeyGroupIndex());
  }

  @Override
  public void setCurrentKeyAndKeyGroup(K key, int keyGroup) {
    requireOwned(keyGroup);
    backend.setCurrentKeyAndKeyGroup(key, keyGroup);
  }

  private void requireOwned(int keyGroup) {
    if (!owned.get(keyGroup)) {
      throw new IllegalStateException(
          "Keystay stopped: subtask %d met a key of key group %d, which it does not own. Make sure"
                  .formatted(ownership.subtask(), keyGroup)
              + " that the key selector is deterministic and that the key's hashCode is the same"
              + " in every JVM.");
    }
  }

  @Override
  public RunnableFuture<SnapshotResult<KeyedStateHandle>> snapshot(
      long checkpointId, long timestamp, CheckpointStreamFactory streams, CheckpointOptions options)
      throws Exception {
    if (!options.getCheckpointType().isSavepoint()) {
      firstCheckpointId = Math.min(firstCheckpointId, checkpointId);
    } else if (backend instanceof HeapKeyedStateBackend) {
      // The heap writes all of its state either way. Tools that copy a savepoint, as the State
      // Processor API does, would leave the files of an envelope behind.
      return StreamOperatorStateHandler.prepareCanonicalSavepoint(backend, savepoints)
          .snapshot(checkpointId, timestamp, streams, options);
    }
    return new SealingFuture(
        backend.snapshot(checkpointId, timestamp, streams, options), checkpointId, ownership);
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) throws Exception {
    backend.notifyCheckpointComplete(checkpointId);
    if (!oldCopiesDeleted && checkpointId >= firstCheckpointId) {
      copies.deleteOfOtherIndexes();
      oldCopiesDeleted = true;
    }
  }

  @Override
  public void close() throws IOException {
    savepoints.close();
    backend.close();
  }

  @Override
  public void dispose() {
    backend.dispose();
    copies.noteEnd();
  }

  // All that follows only delegates. Older releases of Flink lack some of it, and never call that.

  @Override
  public <N, S extends State, T> S getOrCreateKeyedState(
      TypeSerializer<N> namespaceSerializer, StateDescriptor<S, T> descriptor) throws Exception {
    return backend.getOrCreateKeyedState(namespaceSerializer, descriptor);
  }

  @Override
  public <N, S extends State> S getPartitionedState(
      N namespace, TypeSerializer<N> namespaceSerializer, StateDescriptor<S, ?> descriptor)
      throws Exception {
    return backend.getPartitionedState(namespace, namespaceSerializer, descriptor);
  }

  @Override
  public void notifyCheckpointAborted(long checkpointId) throws Exception {
    backend.notifyCheckpointAborted(checkpointId);
  }

  @Override
  public void notifyCheckpointSubsumed(long checkpointId) throws Exception {
    backend.notifyCheckpointSubsumed(checkpointId);
  }

  @Override
  public SavepointResources<K> savepoint() throws Exception {
    return backend.savepoint();
  }

  @Override
  public KeyGroupRange getKeyGroupRange() {
    return backend.getKeyGroupRange();
  }

  @Override
  public K getCurrentKey() {
    return backend.getCurrentKey();
  }

  @Override
  public TypeSerializer<K> getKeySerializer() {
    return backend.getKeySerializer();
  }

  @Override
  public <N> Stream<K> getKeys(String state, N namespace) {
    return backend.getKeys(state, namespace);
  }

  @Override
  public <N> Stream<K> getKeys(List<String> states, N namespace) {
    return backend.getKeys(states, namespace);
  }

  @Override
  public <N> Stream<Tuple2<K, N>> getKeysAndNamespaces(String state) {
    return backend.getKeysAndNamespaces(state);
  }

  @Override
  public <N, S extends State, T> void applyToAllKeys(
      N namespace,
      TypeSerializer<N> namespaceSerializer,
      StateDescriptor<S, T> descriptor,
      KeyedStateFunction<K, S> function)
      throws Exception {
    backend.applyToAllKeys(namespace, namespaceSerializer, descriptor, function);
  }

  @Override
  @SuppressWarnings("TypeParameterUnusedInFormals")
  public <N, V, E, S extends State, I extends S> I createOrUpdateInternalState(
      TypeSerializer<N> namespaceSerializer,
      StateDescriptor<S, V> descriptor,
      StateSnapshotTransformFactory<E> transform)
      throws Exception {
    return backend.createOrUpdateInternalState(namespaceSerializer, descriptor, transform);
  }

  @Override
  @SuppressWarnings("TypeParameterUnusedInFormals")
  public <N, V, E, S extends State, I extends S> I createOrUpdateInternalState(
      TypeSerializer<N> namespaceSerializer,
      StateDescriptor<S, V> descriptor,
      StateSnapshotTransformFactory<E> transform,
      boolean allowFutureMetadataUpdates)
      throws Exception {
    return backend.createOrUpdateInternalState(
        namespaceSerializer, descriptor, transform, allowFutureMetadataUpdates);
  }

  @Override
  public <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
      KeyGroupedInternalPriorityQueue<T> create(String name, TypeSerializer<T> serializer) {
    return backend.create(name, serializer);
  }

  @Override
  public <T extends HeapPriorityQueueElement & PriorityComparable<? super T> & Keyed<?>>
      KeyGroupedInternalPriorityQueue<T> create(
          String name, TypeSerializer<T> serializer, boolean allowFutureMetadataUpdates) {
    return backend.create(name, serializer, allowFutureMetadataUpdates);
  }

  @Override
  public void registerKeySelectionListener(KeySelectionListener<K> listener) {
    backend.registerKeySelectionListener(listener);
  }

  @Override
  public boolean deregisterKeySelectionListener(KeySelectionListener<K> listener) {
    return backend.deregisterKeySelectionListener(listener);
  }

  @Override
  public boolean isSafeToReuseKVState() {
    return backend.isSafeToReuseKVState();
  }

  @Override
  public String getBackendTypeIdentifier() {
    return backend.getBackendTypeIdentifier();
  }
}
