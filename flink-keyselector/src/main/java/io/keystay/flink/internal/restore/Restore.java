package io.keystay.flink.internal.restore;

import io.keystay.flink.internal.assignment.Agreement;
import io.keystay.flink.internal.assignment.KeyGroups;
import io.keystay.flink.internal.assignment.Ownership;
import io.keystay.flink.internal.edge.OwnerPartitioner;
import io.keystay.flink.internal.edge.TaskLayout;
import io.keystay.flink.internal.snapshot.Envelope;
import io.keystay.flink.internal.snapshot.Envelope.Contents;
import io.keystay.flink.internal.snapshot.LocalCopies;
import io.keystay.flink.internal.snapshot.OwnedKeyedBackend;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Supplier;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupsSavepointStateHandle;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateBackend.KeyedStateBackendParameters;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The start of one subtask: it claims what it holds, learns what it owns, and loads exactly that.
 *
 * <p>One rule covers a fresh start, a rescale, a failover, savepoints and stock snapshots. Data
 * that Flink gave to this subtask alone is <em>pinned</em>, and the subtask must own it. That is
 * all data, except when the parallelism has changed since Keystay wrote it: then every subtask gets
 * every {@link Envelope}, and groups can go to the slots that have them on disk.
 */
public final class Restore<K> {
  private static final Logger LOG = LoggerFactory.getLogger(Restore.class);

  /**
   * One handle from the JobManager.
   *
   * @param held the groups that have data in it
   * @param offered those of them that this subtask may take
   * @param remote gives the wrapped backend's handle, or null if that had no state
   * @param suspect whether the local copy may be why the job restarted
   */
  private record Source(
      BitSet held,
      BitSet offered,
      boolean pinned,
      Supplier<@Nullable KeyedStateHandle> remote,
      @Nullable KeyedStateHandle local,
      boolean suspect) {}

  private final StateBackend backend;
  private final @Nullable Loader databases;
  private final boolean rocksDb;
  private final KeyedStateBackendParameters<K> parameters;
  private final TaskLayout layout;
  private final Environment task;
  private final int parallelism;
  private final LocalCopies copies;
  private final RestoreMetrics metrics = new RestoreMetrics();

  /** Takes the loader of RocksDB snapshots if the backend is RocksDB, and else null. */
  public Restore(
      StateBackend backend,
      @Nullable Loader databases,
      KeyedStateBackendParameters<K> parameters,
      TaskLayout layout) {
    this.backend = backend;
    this.databases = databases;
    this.rocksDb = databases != null;
    this.parameters = parameters;
    this.layout = layout;
    this.task = parameters.getEnv();
    this.parallelism = task.getTaskInfo().getNumberOfParallelSubtasks();
    this.copies = new LocalCopies(task, layout.head());
  }

  public OwnedKeyedBackend<K> run() throws Exception {
    task.getTaskStateManager()
        .getSubtaskJobManagerRestoredState(layout.head())
        .ifPresent(Restore::requireOnlyManagedState);
    List<Source> sources = new ArrayList<>();
    for (KeyedStateHandle handle : parameters.getStateHandles()) {
      sources.add(Envelope.isEnvelope(handle) ? ours(Envelope.open(handle)) : stock(handle));
    }
    Ownership ownership = agree(sources);
    var builder = new BackendBuilder<>(backend, parameters, ownership.enclosingRange());
    AbstractKeyedStateBackend<K> loaded = load(builder, parts(sources, ownership.groups()));
    metrics.publish(parameters.getMetricGroup(), ownership);
    return new OwnedKeyedBackend<>(loaded, ownership, copies);
  }

  private Source ours(Envelope envelope) throws IOException {
    if (envelope.contents() == (rocksDb ? Contents.HEAP : Contents.ROCKSDB)) {
      throw otherBackend();
    }
    Ownership writer = envelope.writer();
    // At unchanged parallelism Flink ignores ranges: subtask i gets the handle of subtask i.
    boolean pinned = writer.parallelism() == parallelism;
    KeyedStateHandle local = copies.find(writer.subtask()).filter(envelope::isCopy).orElse(null);
    // Only the first restart at a new parallelism is taken for a plain rescale.
    boolean suspect = local != null && (pinned || !copies.markUsed(writer.subtask()));
    return new Source(writer.groups(), writer.groups(), pinned, envelope::unwrap, local, suspect);
  }

  private Source stock(KeyedStateHandle handle) throws IOException {
    if (handle instanceof KeyGroupsSavepointStateHandle savepoint) {
      // Flink writes canonical savepoints itself, so Keystay's have no envelope either. They need
      // none: an offset of zero marks an empty group, which may go to anyone.
      BitSet filled = new BitSet();
      savepoint.getGroupRangeOffsets().forEach(offset -> filled.set(offset.f0, offset.f1 != 0));
      return new Source(filled, filled, true, () -> handle, null, false);
    }
    if (!(rocksDb ? IncrementalRemoteKeyedStateHandle.class : KeyGroupsStateHandle.class)
        .isInstance(handle)) {
      throw otherBackend();
    }
    BitSet held = KeyGroups.of(handle.getKeyGroupRange());
    BitSet offered = KeyGroups.common(held, KeyGroups.of(parameters.getKeyGroupRange()));
    return new Source(held, offered, true, () -> handle, null, false);
  }

  private Ownership agree(List<Source> sources) throws IOException, InterruptedException {
    BitSet pinned = new BitSet();
    BitSet local = new BitSet();
    for (Source source : sources) {
      if (source.pinned()) {
        pinned.or(source.offered());
      } else if (source.local() != null) {
        local.or(source.offered());
      }
    }
    var agreement = new Agreement(task);
    List<String> inputs = layout.inputs();
    agreement.claim(inputs, pinned, local);
    int[] owners = agreement.awaitOwners(inputs.get(0));
    return Ownership.of(owners, parallelism, task.getTaskInfo().getIndexOfThisSubtask());
  }

  /** Picks what to load, and fails sooner than lose a key group or load one twice. */
  private List<SnapshotPart> parts(List<Source> sources, BitSet owned) {
    List<SnapshotPart> parts = new ArrayList<>();
    BitSet found = new BitSet();
    for (Source source : sources) {
      BitSet wanted = KeyGroups.common(source.offered(), owned);
      requireNone(KeyGroups.common(wanted, found), "are in two snapshots");
      found.or(wanted);
      if (source.pinned()) {
        requireNone(
            KeyGroups.without(source.offered(), owned), "went to a subtask that cannot read them");
      }
      KeyedStateHandle remote = wanted.isEmpty() ? null : source.remote().get();
      if (remote != null) {
        parts.add(
            new SnapshotPart(remote, source.local(), source.suspect(), source.held(), wanted));
      }
    }
    if (!sources.stream().allMatch(Source::pinned)) {
      requireNone(
          KeyGroups.without(owned, found),
          "are in no snapshot. If some subtasks had finished when it was taken, restore it at the"
              + " parallelism that the job had then");
    }
    return parts;
  }

  private AbstractKeyedStateBackend<K> load(BackendBuilder<K> builder, List<SnapshotPart> parts)
      throws Exception {
    Loader loader =
        databases == null
                || parts.stream().allMatch(part -> part.remote() instanceof KeyGroupsStateHandle)
            ? FileLoader::load
            : databases;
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
        // The table stands, since a local copy only ever saves a download.
        LOG.warn("Could not restore with the local copy; using remote storage alone", e);
      }
    }
    return loader.load(builder, metrics, parts.stream().map(SnapshotPart::withoutLocal).toList());
  }

  /** The JobManager deals out both of these by stock range, where Keystay cannot reach. */
  private static void requireOnlyManagedState(OperatorSubtaskState state) {
    if (state.getInputChannelState().hasState()) {
      throw new IllegalStateException(OwnerPartitioner.NO_RECORDS_IN_FLIGHT);
    }
    if (state.getRawKeyedState().hasState()) {
      throw new IllegalStateException(
          "Keystay cannot restore raw keyed state. If it is RocksDB's heap timers, restore a"
              + " canonical savepoint; otherwise give this operator a plain keyBy.");
    }
  }

  private static IOException otherBackend() {
    return new IOException(
        "Another state backend wrote this snapshot. Set keystay.state.backend to that backend, or"
            + " restore a canonical savepoint.");
  }

  private static void requireNone(BitSet groups, String fault) {
    if (!groups.isEmpty()) {
      throw new IllegalStateException("Keystay stopped: key groups " + groups + " " + fault + ".");
    }
  }
}
