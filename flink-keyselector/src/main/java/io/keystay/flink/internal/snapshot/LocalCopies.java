package io.keystay.flink.internal.snapshot;

import io.keystay.flink.internal.compat.TaskInternals;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Optional;
import org.apache.flink.runtime.checkpoint.TaskStateSnapshot;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.LocalRecoveryConfig;
import org.apache.flink.runtime.state.LocalSnapshotDirectoryProvider;
import org.apache.flink.runtime.state.LocalSnapshotDirectoryProviderImpl;
import org.apache.flink.runtime.state.TaskLocalStateStoreImpl;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.InstantiationUtil;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The snapshots that local recovery has left in this slot.
 *
 * <p>Flink files them by subtask index and looks only under the present one, but a rescale shuffles
 * indexes among slots. So Keystay looks under the index that wrote a snapshot, and later clears it.
 */
public final class LocalCopies {
  private static final Logger LOG = LoggerFactory.getLogger(LocalCopies.class);

  private final Environment task;
  private final OperatorID operator;
  private final LocalRecoveryConfig config;

  public LocalCopies(Environment task, OperatorID operator) {
    this.task = task;
    this.operator = operator;
    this.config = task.getTaskStateManager().createLocalRecoveryConfig();
  }

  /** Returns whether local recovery is on, without which there are no copies. */
  public boolean areKept() {
    return config.isLocalRecoveryEnabled();
  }

  /** Returns what that subtask left here at the checkpoint being restored. */
  public Optional<KeyedStateHandle> find(int subtask) {
    if (!areKept()) {
      return Optional.empty();
    }
    File index =
        new File(directoryOf(subtask), TaskLocalStateStoreImpl.TASK_STATE_SNAPSHOT_FILENAME);
    if (!index.exists()) {
      return Optional.empty();
    }
    try {
      TaskStateSnapshot snapshot =
          InstantiationUtil.deserializeObject(
              Files.readAllBytes(index.toPath()), TaskStateSnapshot.class.getClassLoader());
      return Optional.ofNullable(snapshot.getSubtaskStateByOperatorID(operator))
          .flatMap(state -> state.getManagedKeyedState().stream().findFirst());
    } catch (IOException | ClassNotFoundException | RuntimeException e) {
      LOG.warn("Ignoring the unreadable local copy {}", index, e);
      return Optional.empty();
    }
  }

  /**
   * Returns whether the slot's last task of this vertex ended without a failure of its own. If not,
   * a damaged copy may be why. Forgets the answer, so that a process that dies leaves none.
   */
  public boolean takeCleanEnd() {
    return areKept() && cleanEnd().delete();
  }

  /** Notes for the next task in this slot how this one ends. */
  void noteEnd() {
    if (areKept() && !TaskInternals.isFailing(task)) {
      try {
        Files.createDirectories(cleanEnd().toPath().getParent());
        Files.write(cleanEnd().toPath(), new byte[0]);
      } catch (IOException e) {
        LOG.warn("Could not write beside the local copies, so the next task will verify them", e);
      }
    }
  }

  /** Deletes the copies under other indexes, which Flink would keep until the slot is freed. */
  void deleteOfOtherIndexes() {
    if (!areKept()) {
      return;
    }
    for (int i = 0; i < directories().allocationBaseDirsCount(); i++) {
      File own = directories().selectSubtaskBaseDirectory(i);
      String vertex = own.getName().substring(0, own.getName().lastIndexOf('_') + 1);
      File[] others =
          own.getParentFile().listFiles(f -> f.getName().startsWith(vertex) && !f.equals(own));
      for (File other : others == null ? new File[0] : others) {
        FileUtils.deleteDirectoryQuietly(other);
      }
    }
  }

  private File cleanEnd() {
    File job = directories().selectSubtaskBaseDirectory(0).getParentFile();
    return new File(job, "keystay-clean-end-" + task.getJobVertexId());
  }

  private File directoryOf(int subtask) {
    long checkpoint = task.getTaskStateManager().getRestoreCheckpointId().orElseThrow();
    File slot = directories().allocationBaseDirectory(checkpoint);
    return new LocalSnapshotDirectoryProviderImpl(
            slot, task.getJobID(), task.getJobVertexId(), subtask)
        .subtaskSpecificCheckpointDirectory(checkpoint);
  }

  private LocalSnapshotDirectoryProvider directories() {
    return config.getLocalStateDirectoryProvider().orElseThrow();
  }
}
