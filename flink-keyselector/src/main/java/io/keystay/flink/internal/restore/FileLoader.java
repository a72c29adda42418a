package io.keystay.flink.internal.restore;

import io.keystay.flink.internal.assignment.KeyGroups;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeOffsets;
import org.apache.flink.runtime.state.KeyGroupsSavepointStateHandle;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.apache.flink.util.FileUtils;

/**
 * Loads heap snapshots and canonical savepoints: single files with an offset for each group.
 *
 * <p>Flink reads them one after another. A new subtask gains a little from each of many, and the
 * whole job waits for it, so those parts are first fetched side by side.
 */
record FileLoader<K>(BackendBuilder<K> builder, RestoreMetrics metrics) {
  /** Serves as a {@link Loader}. */
  static <K> AbstractKeyedStateBackend<K> load(
      BackendBuilder<K> builder, RestoreMetrics metrics, List<SnapshotPart> parts)
      throws Exception {
    return new FileLoader<>(builder, metrics).load(parts);
  }

  private AbstractKeyedStateBackend<K> load(List<SnapshotPart> parts) throws Exception {
    Path temporary =
        builder.parameters().getEnv().getTaskManagerInfo().getTmpWorkingDirectory().toPath();
    Path scratch = Files.createTempDirectory(temporary, "keystay-restore-");
    try (var transfers =
            new Transfers(
                Workers.DEFAULT_THREADS,
                builder.parameters().getCancelStreamRegistry(),
                metrics::readRemotely);
        var downloads = new Workers(Workers.DEFAULT_THREADS)) {
      Map<SnapshotPart, StreamStateHandle> fetched = new ConcurrentHashMap<>();
      List<SnapshotPart> gained = parts.stream().filter(this::canFetchAhead).toList();
      if (gained.size() > 1) {
        downloads.forEach(gained, part -> fetched.put(part, fetch(part, scratch, transfers)));
      }
      List<KeyedStateHandle> handles = new ArrayList<>();
      for (SnapshotPart part : parts) {
        handles.addAll(handles(part, fetched.containsKey(part) ? fetched.get(part) : fileOf(part)));
      }
      return builder.restore(handles);
    } finally {
      FileUtils.deleteDirectoryQuietly(scratch.toFile());
    }
  }

  private List<? extends KeyedStateHandle> handles(SnapshotPart part, StreamStateHandle file) {
    KeyGroupRangeOffsets offsets = remoteOf(part).getGroupRangeOffsets();
    if (part.remote() instanceof KeyGroupsSavepointStateHandle) {
      // Those of its groups that have data and lie in the range are all wanted.
      return List.of(
          new KeyGroupsSavepointStateHandle(offsets.getIntersection(builder.range()), file));
    }
    return KeyGroups.runs(part.wanted()).stream()
        .map(run -> new KeyGroupsStateHandle(offsets.getIntersection(run), file))
        .toList();
  }

  /** A group ends where the next begins, which is unknown once Flink has cut a handle's range. */
  private boolean canFetchAhead(SnapshotPart part) {
    return part.local() == null
        && !(part.remote() instanceof KeyGroupsSavepointStateHandle)
        && part.remote().getKeyGroupRange().getNumberOfKeyGroups()
            == builder.parameters().getNumberOfKeyGroups();
  }

  /** Returns a local file that has the metadata and the wanted groups in their usual places. */
  private StreamStateHandle fetch(SnapshotPart part, Path scratch, Transfers transfers)
      throws IOException {
    KeyGroupsStateHandle remote = remoteOf(part);
    NavigableSet<Long> starts = new TreeSet<>(List.of(remote.getStateSize()));
    part.held().stream().forEach(group -> starts.add(remote.getOffsetForKeyGroup(group)));

    Path file = Files.createTempFile(scratch, "heap-", "");
    List<ByteRange> ranges = new ArrayList<>(List.of(new ByteRange(0, starts.first())));
    for (KeyGroupRange run : KeyGroups.runs(part.wanted())) {
      long last = remote.getOffsetForKeyGroup(run.getEndKeyGroup());
      long end = starts.tailSet(last, false).first();
      ranges.add(new ByteRange(remote.getOffsetForKeyGroup(run.getStartKeyGroup()), end));
    }
    transfers.copy(remote, file, ranges);
    var path = org.apache.flink.core.fs.Path.fromLocalFile(file.toFile());
    return new BufferedHandle(new FileStateHandle(path, Files.size(file)), counted -> {});
  }

  private StreamStateHandle fileOf(SnapshotPart part) {
    return part.local() instanceof KeyGroupsStateHandle local
        ? new BufferedHandle(local, metrics::readLocally)
        : new BufferedHandle(remoteOf(part), metrics::readRemotely);
  }

  private static KeyGroupsStateHandle remoteOf(SnapshotPart part) {
    return (KeyGroupsStateHandle) part.remote();
  }
}
