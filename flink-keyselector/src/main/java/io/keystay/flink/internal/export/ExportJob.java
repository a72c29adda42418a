package io.keystay.flink.internal.export;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.checkpoint.Checkpoints;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.checkpoint.metadata.CheckpointMetadata;
import org.apache.flink.runtime.state.changelog.ChangelogStateBackendHandle;
import org.apache.flink.runtime.state.filesystem.AbstractFsCheckpointStorageAccess;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.CloseableIterator;
import org.apache.flink.util.InstantiationUtil;

/** Has a job rewrite the state of each subtask, and then lists the results in new metadata. */
public final class ExportJob {
  private ExportJob() {}

  /** Leaves either a whole savepoint in the folder, or no folder. */
  public static void run(StreamExecutionEnvironment env, String snapshot, String folder)
      throws Exception {
    ClassLoader classLoader = Thread.currentThread().getContextClassLoader();
    CheckpointMetadata metadata = read(snapshot, classLoader);
    List<OperatorState> operators = operatorsOf(metadata);
    List<Tuple2<Integer, Integer>> subtasks = new ArrayList<>();
    for (int i = 0; i < operators.size(); i++) {
      OperatorState operator = operators.get(i);
      requireExportable(operator);
      for (int subtask = 0;
          !operator.getStates().isEmpty() && subtask < operator.getParallelism();
          subtask++) {
        subtasks.add(Tuple2.of(i, subtask));
      }
    }
    FileSystem files = new Path(folder).getFileSystem();
    Path target = new Path(folder).makeQualified(files);
    if (files.exists(target)) {
      throw new IOException(folder + " exists already. Name a new folder.");
    }
    files.mkdirs(target);
    try {
      try (var results = start(env, subtasks, new SubtaskExport(snapshot, target))) {
        while (results.hasNext()) {
          Tuple3<Integer, Integer, byte[]> result = results.next();
          operators
              .get(result.f0)
              .putState(result.f1, InstantiationUtil.deserializeObject(result.f2, classLoader));
        }
      }
      Path index = new Path(target, AbstractFsCheckpointStorageAccess.METADATA_FILE_NAME);
      try (OutputStream out = files.create(index, FileSystem.WriteMode.NO_OVERWRITE)) {
        Checkpoints.storeCheckpointMetadata(
            new CheckpointMetadata(
                metadata.getCheckpointId(), operators, metadata.getMasterStates()),
            out);
      }
    } catch (Exception e) {
      files.delete(target, true);
      throw e;
    }
  }

  static CheckpointMetadata read(String snapshot, ClassLoader classLoader) throws IOException {
    var location = AbstractFsCheckpointStorageAccess.resolveCheckpointPointer(snapshot);
    try (var in =
        new DataInputStream(
            new BufferedInputStream(location.getMetadataHandle().openInputStream()))) {
      return Checkpoints.loadCheckpointMetadata(in, classLoader, location.getExternalPointer());
    }
  }

  /** Returns the operators in the order of the file, so that an index names one in every task. */
  static List<OperatorState> operatorsOf(CheckpointMetadata metadata) {
    return List.copyOf(metadata.getOperatorStates());
  }

  private static CloseableIterator<Tuple3<Integer, Integer, byte[]>> start(
      StreamExecutionEnvironment env, List<Tuple2<Integer, Integer>> subtasks, SubtaskExport export)
      throws Exception {
    if (subtasks.isEmpty()) {
      return CloseableIterator.empty();
    }
    // A second attempt would leave the files of the first in the savepoint.
    env.configure(new Configuration().set(RestartStrategyOptions.RESTART_STRATEGY, "none"));
    env.getCheckpointConfig().disableCheckpointing();
    TypeInformation<Tuple3<Integer, Integer, byte[]>> result =
        Types.TUPLE(Types.INT, Types.INT, Types.PRIMITIVE_ARRAY(Types.BYTE));
    return env.fromData(subtasks, Types.TUPLE(Types.INT, Types.INT))
        .rebalance()
        .transform("Export", result, export)
        .executeAndCollect("Export a Keystay snapshot");
  }

  private static void requireExportable(OperatorState operator) throws IOException {
    for (OperatorSubtaskState state : operator.getStates()) {
      if (state.getInputChannelState().hasState()
          || state.getResultSubpartitionState().hasState()) {
        throw new IOException(
            "This unaligned checkpoint has records in flight, which a savepoint cannot hold."
                + " Restore it with its job, take a savepoint, and export that.");
      }
      if (state.getManagedKeyedState().stream()
          .anyMatch(ChangelogStateBackendHandle.class::isInstance)) {
        throw new IOException(
            "This checkpoint has a state changelog, so its job ran as in stock Flink. Restore it"
                + " there as it is.");
      }
    }
  }
}
