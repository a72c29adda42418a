package io.keystay.flink.internal;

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
record FileLoader<K>(Span<K> span, RestoreMetrics metrics) implements Loader<K> {
  @Override
  public AbstractKeyedStateBackend<K> load(List<Slice> slices) throws Exception {
    Path temporary =
        span.parameters().getEnv().getTaskManagerInfo().getTmpWorkingDirectory().toPath();
    Path scratch = Files.createTempDirectory(temporary, "keystay-restore-");
    try (var downloads = new Workers(Workers.DEFAULT_THREADS)) {
      Map<Slice, StreamStateHandle> fetched = new ConcurrentHashMap<>();
      List<Slice> gained = slices.stream().filter(this::canFetchAhead).toList();
      if (gained.size() > 1) {
        downloads.forEach(gained, slice -> fetched.put(slice, fetch(slice, scratch)));
      }
      List<KeyedStateHandle> handles = new ArrayList<>();
      for (Slice slice : slices) {
        handles.addAll(
            handles(slice, fetched.containsKey(slice) ? fetched.get(slice) : fileOf(slice)));
      }
      return span.restore(handles);
    } finally {
      FileUtils.deleteDirectoryQuietly(scratch.toFile());
    }
  }

  private List<? extends KeyedStateHandle> handles(Slice slice, StreamStateHandle file) {
    KeyGroupRangeOffsets offsets = remoteOf(slice).getGroupRangeOffsets();
    if (slice.remote() instanceof KeyGroupsSavepointStateHandle) {
      // All of its groups that have data are pinned here.
      return List.of(
          new KeyGroupsSavepointStateHandle(offsets.getIntersection(span.range()), file));
    }
    return KeyGroups.runs(slice.wanted()).stream()
        .map(run -> new KeyGroupsStateHandle(offsets.getIntersection(run), file))
        .toList();
  }

  /** A group ends where the next begins, which is unknown once Flink has cut a handle's range. */
  private boolean canFetchAhead(Slice slice) {
    return slice.local() == null
        && !(slice.remote() instanceof KeyGroupsSavepointStateHandle)
        && slice.remote().getKeyGroupRange().getNumberOfKeyGroups()
            == span.parameters().getNumberOfKeyGroups();
  }

  /** Returns a local file that has the metadata and the wanted groups in their usual places. */
  private StreamStateHandle fetch(Slice slice, Path scratch) throws IOException {
    KeyGroupsStateHandle remote = remoteOf(slice);
    NavigableSet<Long> starts = new TreeSet<>(List.of(remote.getStateSize()));
    slice.held().stream().forEach(group -> starts.add(remote.getOffsetForKeyGroup(group)));

    var transfers =
        new Transfers(span.parameters().getCancelStreamRegistry(), metrics::readRemotely);
    Path file = Files.createTempFile(scratch, "heap-", "");
    transfers.copy(remote, file, 0, starts.first());
    for (KeyGroupRange run : KeyGroups.runs(slice.wanted())) {
      long last = remote.getOffsetForKeyGroup(run.getEndKeyGroup());
      long end = starts.tailSet(last, false).first();
      transfers.copy(remote, file, remote.getOffsetForKeyGroup(run.getStartKeyGroup()), end);
    }
    var path = org.apache.flink.core.fs.Path.fromLocalFile(file.toFile());
    return new BufferedHandle(new FileStateHandle(path, Files.size(file)), counted -> {});
  }

  private StreamStateHandle fileOf(Slice slice) {
    return slice.local() instanceof KeyGroupsStateHandle local
        ? new BufferedHandle(local, metrics::readLocally)
        : new BufferedHandle(remoteOf(slice), metrics::readRemotely);
  }

  private static KeyGroupsStateHandle remoteOf(Slice slice) {
    return (KeyGroupsStateHandle) slice.remote();
  }
}
