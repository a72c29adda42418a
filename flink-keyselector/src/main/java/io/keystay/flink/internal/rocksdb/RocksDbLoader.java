package io.keystay.flink.internal.rocksdb;

import static java.util.Comparator.comparing;

import io.keystay.flink.internal.FullRange;
import io.keystay.flink.internal.Hidden;
import io.keystay.flink.internal.KeyGroups;
import io.keystay.flink.internal.Loader;
import io.keystay.flink.internal.RestoreMetrics;
import io.keystay.flink.internal.Slice;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.DirectoryStateHandle;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.IncrementalLocalKeyedStateHandle;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.state.rocksdb.EmbeddedRocksDBStateBackend;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.IOUtils;
import org.rocksdb.RocksDBException;

/**
 * Loads RocksDB snapshots.
 *
 * <p>Flink opens one snapshot as it is: the local copy, or else one that is wanted nearly whole.
 * The groups given away are deleted from it, and its files count as uploaded, so the next
 * checkpoint stays incremental. Every other slice is read by {@link RemoteDatabase} and ingested.
 */
public final class RocksDbLoader<K> implements Loader<K> {
  // Above this share, fetching a whole snapshot is quicker than rewriting the wanted part.
  private static final double NEARLY_WHOLE = 0.75;
  private static final int THREADS_IF_UNSET = 4;

  private final FullRange<K> backends;
  private final EmbeddedRocksDBStateBackend settings;
  private final RestoreMetrics metrics;
  private final File temporary;

  /** Takes backends of the RocksDB kind. */
  public RocksDbLoader(FullRange<K> backends, RestoreMetrics metrics) {
    this.backends = backends;
    this.settings = (EmbeddedRocksDBStateBackend) backends.backend();
    this.metrics = metrics;
    this.temporary = backends.parameters().getEnv().getTaskManagerInfo().getTmpWorkingDirectory();
    // Flink loads the native library in its own way, but only once it makes a backend.
    Hidden.call(
        EmbeddedRocksDBStateBackend.class, "ensureRocksDBIsLoaded", null, temporary.toString());
  }

  @Override
  public AbstractKeyedStateBackend<K> load(List<Slice> slices) throws Exception {
    Optional<Slice> opened =
        slices.stream()
            .filter(slice -> slice.local() != null || isNearlyWhole(slice))
            .max(
                comparing((Slice slice) -> slice.local() != null)
                    .thenComparing(slice -> slice.wanted().cardinality()));
    List<Slice> gained = new ArrayList<>(slices);
    opened.ifPresent(gained::remove);

    Path scratch = createScratch();
    int configured = settings.getNumberOfTransferThreads();
    int threads = configured > 0 ? configured : THREADS_IF_UNSET;
    AbstractKeyedStateBackend<K> backend = null;
    try (var downloads = new Workers(threads);
        var scans = new Workers(threads)) {
      var transfers =
          new Transfers(backends.parameters().getCancelStreamRegistry(), metrics::readRemotely);
      Map<Slice, RemoteDatabase> donors = new ConcurrentHashMap<>();
      scans.forEach(
          gained,
          slice ->
              donors.put(
                  slice,
                  new RemoteDatabase(
                      filesOf(slice),
                      rangesOf(slice.wanted()),
                      newDirectory(scratch),
                      transfers,
                      downloads)));

      backend = backends.restore(handles(opened, donors, scratch));
      var database = new LiveDatabase(backend);
      if (opened.isPresent()) {
        database.delete(rangesOf(KeyGroups.without(opened.get().held(), opened.get().wanted())));
      }
      scans.forEach(donors.values(), donor -> database.ingest(donor.export(database::optionsOf)));
      return backend;
    } catch (Exception e) {
      if (backend != null) {
        IOUtils.closeQuietly(backend);
        backend.dispose();
      }
      throw e;
    } finally {
      FileUtils.deleteDirectoryQuietly(scratch.toFile());
    }
  }

  /**
   * Returns what Flink must restore for the backend to know every state. It takes the first of
   * handles with equal ranges as its database. A donor with a state that is not known by then adds
   * an empty database, which only serves to carry its metadata.
   */
  private List<KeyedStateHandle> handles(
      Optional<Slice> opened, Map<Slice, RemoteDatabase> donors, Path scratch)
      throws IOException, RocksDBException {
    List<KeyedStateHandle> handles = new ArrayList<>();
    Set<String> known = new HashSet<>();
    if (opened.isPresent()) {
      Slice slice = opened.get();
      if (slice.local() instanceof IncrementalLocalKeyedStateHandle local) {
        Path directory = local.getDirectoryStateHandle().getDirectory();
        requireComplete(directory, filesOf(slice));
        known.addAll(Database.statesOf(directory));
        metrics.readLocally(remoteOf(slice).getStateSize());
        handles.add(
            onDisk(
                slice,
                directory,
                local.getMetaDataStateHandle(),
                remoteOf(slice).getSharedState()));
      } else {
        metrics.readRemotely(remoteOf(slice).getStateSize());
        handles.add(unclipped(remoteOf(slice)));
      }
    }
    for (Map.Entry<Slice, RemoteDatabase> donor : donors.entrySet()) {
      if (known.addAll(donor.getValue().states())) {
        Path directory = newDirectory(scratch);
        Database.createEmpty(directory, donor.getValue().states());
        StreamStateHandle metadata = remoteOf(donor.getKey()).getMetaDataStateHandle();
        metrics.readRemotely(metadata.getStateSize());
        handles.add(onDisk(donor.getKey(), directory, metadata, List.of()));
      }
    }
    return handles;
  }

  private KeyedStateHandle onDisk(
      Slice slice, Path directory, StreamStateHandle metadata, List<HandleAndLocalPath> uploaded) {
    return new IncrementalLocalKeyedStateHandle(
        UUID.randomUUID(),
        remoteOf(slice).getCheckpointId(),
        DirectoryStateHandle.forPathWithSize(directory),
        backends.range(),
        metadata,
        uploaded);
  }

  private KeyedStateHandle unclipped(IncrementalRemoteKeyedStateHandle remote) {
    return new IncrementalRemoteKeyedStateHandle(
        UUID.randomUUID(),
        backends.range(),
        remote.getCheckpointId(),
        remote.getSharedState(),
        remote.getPrivateState(),
        remote.getMetaDataStateHandle());
  }

  /** RocksDB would take a manifest that is cut short for an older state of the database. */
  private static void requireComplete(Path directory, List<HandleAndLocalPath> files)
      throws IOException {
    for (HandleAndLocalPath file : files) {
      Path copy = directory.resolve(file.getLocalPath());
      if (Files.size(copy) != file.getStateSize()) {
        throw new IOException("The local copy " + copy + " has the wrong size");
      }
    }
  }

  /** Works beside the databases, where there is room and tables can move in without a copy. */
  private Path createScratch() throws IOException {
    String[] configured = settings.getDbStoragePaths();
    Path parent =
        Stream.of(configured == null ? new String[0] : configured)
            .map(File::new)
            .filter(directory -> directory.mkdirs() || directory.canWrite())
            .findFirst()
            .orElse(temporary)
            .toPath();
    return Files.createTempDirectory(parent, "keystay-restore-");
  }

  private List<KeyRange> rangesOf(BitSet groups) {
    return KeyRange.of(groups, backends.parameters().getNumberOfKeyGroups());
  }

  private static Path newDirectory(Path scratch) throws IOException {
    return Files.createTempDirectory(scratch, "db-");
  }

  private static boolean isNearlyWhole(Slice slice) {
    return slice.wanted().cardinality() > NEARLY_WHOLE * slice.held().cardinality();
  }

  private static List<HandleAndLocalPath> filesOf(Slice slice) {
    IncrementalRemoteKeyedStateHandle remote = remoteOf(slice);
    return Stream.concat(remote.getSharedState().stream(), remote.getPrivateState().stream())
        .toList();
  }

  private static IncrementalRemoteKeyedStateHandle remoteOf(Slice slice) {
    return (IncrementalRemoteKeyedStateHandle) slice.remote();
  }
}
