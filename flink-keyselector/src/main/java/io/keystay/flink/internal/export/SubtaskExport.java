package io.keystay.flink.internal.export;

import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.core.fs.Path;
import org.apache.flink.runtime.checkpoint.OperatorState;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.state.CheckpointStreamFactory;
import org.apache.flink.runtime.state.CheckpointedStateScope;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.OperatorStateHandle;
import org.apache.flink.runtime.state.OperatorStreamStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filesystem.FsCheckpointStreamFactory;
import org.apache.flink.runtime.state.memory.ByteStreamStateHandle;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.InstantiationUtil;

/**
 * Writes the files that one subtask of one operator would have put in a savepoint of stock Flink.
 * It takes the indexes of both, and adds the serialized handles of the files.
 */
final class SubtaskExport extends AbstractStreamOperator<Tuple3<Integer, Integer, byte[]>>
    implements OneInputStreamOperator<Tuple2<Integer, Integer>, Tuple3<Integer, Integer, byte[]>> {
  private static final long serialVersionUID = 1L;
  // Flink's defaults: a smaller file goes into the metadata.
  private static final int INLINE_BYTES = 20 * 1024;
  private static final int BUFFER_BYTES = 64 * 1024;

  private final String snapshot;
  private final Path target;

  @SuppressWarnings("NullAway.Init") // Set in open, like the next.
  private transient List<OperatorState> operators;

  @SuppressWarnings("NullAway.Init")
  private transient CheckpointStreamFactory files;

  SubtaskExport(String snapshot, Path target) {
    this.snapshot = snapshot;
    this.target = target;
  }

  @Override
  public void open() throws IOException {
    operators = ExportJob.operatorsOf(ExportJob.read(snapshot, getUserCodeClassloader()));
    files =
        new FsCheckpointStreamFactory(
            target.getFileSystem(), target, target, INLINE_BYTES, BUFFER_BYTES);
  }

  @Override
  public void processElement(StreamRecord<Tuple2<Integer, Integer>> record) throws Exception {
    OperatorState operator = operators.get(record.getValue().f0);
    int subtask = record.getValue().f1;
    OperatorSubtaskState old = operator.getState(subtask);
    if (old != null && old.isFinished()) {
      return;
    }
    OperatorSubtaskState.Builder state = OperatorSubtaskState.builder();
    var keyed = new CanonicalWriter(getContainingTask().getEnvironment(), files);
    keyed.write(operator, subtask).ifPresent(state::setManagedKeyedState);
    if (old != null) {
      for (OperatorStateHandle handle : old.getManagedOperatorState()) {
        state.setManagedOperatorState(copy(handle));
      }
      for (OperatorStateHandle handle : old.getRawOperatorState()) {
        state.setRawOperatorState(copy(handle));
      }
      for (KeyedStateHandle handle : old.getRawKeyedState()) {
        var raw = (KeyGroupsStateHandle) handle;
        state.setRawKeyedState(new KeyGroupsStateHandle(raw.getGroupRangeOffsets(), copyFile(raw)));
      }
    }
    byte[] handles = InstantiationUtil.serializeObject(state.build());
    output.collect(new StreamRecord<>(Tuple3.of(record.getValue().f0, subtask, handles)));
  }

  private OperatorStateHandle copy(OperatorStateHandle handle) throws IOException {
    return new OperatorStreamStateHandle(handle.getStateNameToPartitionOffsets(), copyFile(handle));
  }

  private StreamStateHandle copyFile(StreamStateHandle file) throws IOException {
    if (file.getStateSize() == 0) {
      return new ByteStreamStateHandle(UUID.randomUUID().toString(), new byte[0]);
    }
    try (var in = file.openInputStream();
        var out = files.createCheckpointStateOutputStream(CheckpointedStateScope.EXCLUSIVE)) {
      in.transferTo(out);
      return Objects.requireNonNull(out.closeAndGetHandle());
    }
  }
}
