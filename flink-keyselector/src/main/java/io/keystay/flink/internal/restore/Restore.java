package io.keystay.flink.internal.restore;

import io.keystay.flink.internal.assignment.Agreement;
import io.keystay.flink.internal.assignment.Assignment;
import io.keystay.flink.internal.assignment.Claim;
import io.keystay.flink.internal.assignment.KeyGroups;
import io.keystay.flink.internal.assignment.Ownership;
import io.keystay.flink.internal.edge.TaskLayout;
import io.keystay.flink.internal.snapshot.Envelope;
import io.keystay.flink.internal.snapshot.LocalCopies;
import io.keystay.flink.internal.snapshot.OwnedKeyedBackend;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StateBackend.KeyedStateBackendParameters;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The start of one subtask behind a keyed edge: it claims what it holds, learns what it owns, and
 * loads exactly that.
 *
 * <p>One rule covers a fresh start, a rescale, a failover, savepoints and stock snapshots. Data
 * that Flink gave to this subtask alone is <em>pinned</em>, and the subtask must own it. That is
 * all data, except when the parallelism has changed since Keystay wrote it: then every subtask gets
 * every {@link Envelope}, and groups can go to the slots that have them on disk.
 *
 * <p>An operator that must run as stock Flink has no such freedom: each subtask owns Flink's range.
 * Pinned groups outside of it are handed over, by passing their handles to the new owners.
 */
public final class Restore {
  private static final Logger LOG = LoggerFactory.getLogger(Restore.class);
  private static final String HANDOVER = "the keyed state";

  private final Environment task;
  private final TaskLayout layout;
  private final Agreement agreement;
  private final int subtask;
  private final int parallelism;
  private final long checkpoint;
  private final KeyGroupRange stockRange;
  private final List<KeyedStateHandle> handles;
  private final LocalCopies copies;
  private final boolean suspect;
  private final List<Source> sources = new ArrayList<>();

  /** Looks at what the JobManager and the slot have for the task's first operator. */
  public Restore(Environment task, TaskLayout layout) throws IOException {
    this.task = task;
    this.layout = layout;
    this.agreement = new Agreement(task);
    this.subtask = task.getTaskInfo().getIndexOfThisSubtask();
    this.parallelism = task.getTaskInfo().getNumberOfParallelSubtasks();
    this.checkpoint = task.getTaskStateManager().getRestoreCheckpointId().orElse(-1L);
    this.stockRange =
        KeyGroupRangeAssignment.computeKeyGroupRangeForOperatorIndex(
            task.getTaskInfo().getMaxNumberOfParallelSubtasks(), parallelism, subtask);
    this.handles = layout.restoredState().getManagedKeyedState().asList();
    this.copies = new LocalCopies(task, layout.head());
    this.suspect = !copies.takeCleanEnd();
    for (KeyedStateHandle handle : handles) {
      sources.add(
          Envelope.isEnvelope(handle)
              ? ours(Envelope.open(handle))
              : Source.of(handle, stockRange));
    }
  }

  /** Files the subtask's claim, with the reason to run as stock Flink if there is one. */
  public void claim(@Nullable String obstacle) throws IOException {
    BitSet pinned = new BitSet();
    // Without envelopes the assignment becomes Flink's own, for which records in flight were sent.
    BitSet preferred = hasEnvelopes() ? new BitSet() : KeyGroups.of(stockRange);
    for (Source source : sources) {
      if (source.pinned()) {
        pinned.or(source.offered());
      } else if (source.local() != null) {
        preferred.or(source.offered());
      }
    }
    int keyGroups = task.getTaskInfo().getMaxNumberOfParallelSubtasks();
    agreement.claim(
        new Claim(
            layout.vertex(),
            subtask,
            parallelism,
            keyGroups,
            checkpoint,
            pinned,
            preferred,
            obstacle));
  }

  /** Waits for the assignment, and returns a backend with the subtask's key groups. */
  public <K> CheckpointableKeyedStateBackend<K> load(
      WrappedBackend backend, KeyedStateBackendParameters<K> parameters) throws Exception {
    Assignment assignment = agreement.awaitAssignment(layout.vertex().inputs().get(0));
    Ownership ownership = Ownership.of(assignment.owners(), parallelism, subtask);
    // The default scheduler keeps an assignment for later checkpoints, which have no need of this.
    boolean handover = assignment.checkpoint() == checkpoint && !assignment.donors().isEmpty();
    requireMovable(handover);

    String obstacle = assignment.obstacle();
    if (obstacle != null) {
      RestoreMetrics.publishObstacle(parameters.getMetricGroup(), obstacle);
      logOnce("runs as in stock Flink, so a rescale will fetch its state. " + obstacle);
      if (!handover && WrappedBackend.stockCanRead(handles, stockRange)) {
        return backend.stock().createKeyedStateBackend(parameters);
      }
    }
    List<Source> all = handover ? handOver(assignment, ownership.groups()) : sources;
    var metrics = new RestoreMetrics();
    AbstractKeyedStateBackend<K> loaded =
        backend.load(
            parameters,
            ownership.enclosingRange(),
            Source.partsOf(all, ownership.groups(), suspect),
            metrics);
    if (obstacle != null) {
      return loaded;
    }
    if (!copies.areKept()) {
      logOnce(
          "has no local copies, so a rescale will fetch its state. Set"
              + " execution.state-recovery.from-local to true on the cluster.");
    }
    metrics.publish(parameters.getMetricGroup(), ownership);
    return new OwnedKeyedBackend<>(loaded, ownership, copies);
  }

  private Source ours(Envelope envelope) {
    Ownership writer = envelope.writer();
    // At unchanged parallelism Flink ignores ranges: subtask i gets the handle of subtask i.
    return Source.of(
        envelope,
        writer.parallelism() == parallelism,
        copies.find(writer.subtask()).filter(envelope::isCopy).orElse(null));
  }

  /** Gives away the pinned groups that others own, and returns the sources of this one's own. */
  private List<Source> handOver(Assignment assignment, BitSet owned)
      throws IOException, InterruptedException {
    if (assignment.donors().containsValue(subtask)) {
      agreement.post(HANDOVER, handles);
    }
    List<Source> all = new ArrayList<>(sources);
    Set<Integer> donors = new TreeSet<>();
    owned.stream().mapToObj(assignment.donors()::get).filter(Objects::nonNull).forEach(donors::add);
    for (int donor : donors) {
      for (KeyedStateHandle handle : agreement.<KeyedStateHandle>awaitPosted(HANDOVER, donor)) {
        all.add(Source.of(handle, stockRange));
      }
    }
    return all.stream().map(source -> source.narrowedTo(owned)).toList();
  }

  /** The JobManager deals out these by its own rules, which Keystay cannot always follow. */
  private void requireMovable(boolean handover) {
    if (!hasEnvelopes()) {
      return;
    }
    if (layout.restoresRecordsInFlight() && (handover || layout.hasPlainKeyedInput())) {
      throw new IllegalStateException(
          "This unaligned checkpoint has records in flight to an operator that was behind"
              + " Keystay.keyBy, and now is not or must run as in stock Flink. Restore it with the"
              + " job as it was, and make the change with a savepoint.");
    }
    if (layout.restoredState().getRawKeyedState().hasState()) {
      throw new IllegalStateException(
          "This operator wrote raw keyed state without declaring isUsingCustomRawKeyedState, so"
              + " Keystay cannot tell which subtask it belongs to.");
    }
  }

  private boolean hasEnvelopes() {
    return handles.stream().anyMatch(Envelope::isEnvelope);
  }

  private void logOnce(String news) {
    if (subtask == 0) {
      LOG.warn("{} {}", task.getTaskInfo().getTaskName(), news);
    }
  }
}
