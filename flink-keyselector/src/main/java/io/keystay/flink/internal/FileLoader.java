package io.keystay.flink.internal;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeOffsets;
import org.apache.flink.runtime.state.KeyGroupsSavepointStateHandle;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;

/** Loads heap snapshots and canonical savepoints: single files with an offset for each group. */
record FileLoader<K>(Span<K> span, RestoreMetrics metrics) implements Loader<K> {
  @Override
  public AbstractKeyedStateBackend<K> load(List<Slice> slices) throws Exception {
    List<KeyedStateHandle> handles = new ArrayList<>();
    for (Slice slice : slices) {
      KeyGroupRangeOffsets offsets = ((KeyGroupsStateHandle) slice.remote()).getGroupRangeOffsets();
      StreamStateHandle file = fileOf(slice);
      if (slice.remote() instanceof KeyGroupsSavepointStateHandle) {
        // All of its groups that have data are pinned here.
        handles.add(new KeyGroupsSavepointStateHandle(offsets.getIntersection(span.range()), file));
      } else {
        for (KeyGroupRange run : KeyGroups.runs(slice.wanted())) {
          handles.add(new KeyGroupsStateHandle(offsets.getIntersection(run), file));
        }
      }
    }
    return span.restore(handles);
  }

  private StreamStateHandle fileOf(Slice slice) throws IOException {
    var remote = (KeyGroupsStateHandle) slice.remote();
    if (!(slice.local() instanceof KeyGroupsStateHandle local)) {
      return new BufferedHandle(remote, metrics::readRemotely);
    }
    var path = local.maybeGetPath().orElseThrow();
    if (path.getFileSystem().getFileStatus(path).getLen() != remote.getStateSize()) {
      throw new IOException("The local copy " + path + " has the wrong size");
    }
    return new BufferedHandle(local, metrics::readLocally);
  }
}
