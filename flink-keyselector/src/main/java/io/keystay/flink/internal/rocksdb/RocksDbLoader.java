package io.keystay.flink.internal.rocksdb;

import static java.util.Comparator.comparing;

import io.keystay.flink.internal.Hidden;
import io.keystay.flink.internal.Loader;
import io.keystay.flink.internal.RestoreMetrics;
import io.keystay.flink.internal.Slice;
import io.keystay.flink.internal.Span;
import io.keystay.flink.internal.Transfers;
import io.keystay.flink.internal.Workers;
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
import org.apache.flink.runtime.state.filesystem.RelativeFileStateHandle;
import org.apache.flink.runtime.state.memory.ByteStreamStateHandle;
import org.apache.flink.state.rocksdb.EmbeddedRocksDBStateBackend;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.IOUtils;
import org.rocksdb.Options;
import org.rocksdb.RocksDBException;
import org.rocksdb.SstFileReader;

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

  private final Span<K> span;
  private final EmbeddedRocksDBStateBackend settings;
  private final RestoreMetrics metrics;
  private final Transfers transfers;
  private final File temporary;

  /** Takes a span whose backend is of the RocksDB kind. */
  public RocksDbLoader(Span<K> span, RestoreMetrics metrics) {
    this.span = span;
    this.settings = (EmbeddedRocksDBStateBackend) span.backend();
    this.metrics = metrics;
    this.transfers =
        new Transfers(span.parameters().getCancelStreamRegistry(), metrics::readRemotely);
    this.temporary = span.parameters().getEnv().getTaskManagerInfo().getTmpWorkingDirectory();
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
    int threads = configured > 0 ? configured : Workers.DEFAULT_THREADS;
    AbstractKeyedStateBackend<K> backend = null;
    try (var downloads = new Workers(threads);
        var scans = new Workers(threads)) {
      List<IncrementalLocalKeyedStateHandle> handles = new ArrayList<>();
      if (opened.isPresent()) {
        handles.add(whole(opened.get(), scratch, downloads));
      }
      Map<Slice, RemoteDatabase> donors = new ConcurrentHashMap<>();
      scans.forEach(gained, slice -> donors.put(slice, donor(slice, scratch, downloads)));
      addUnknownStates(handles, donors, scratch);

      // Of handles with equal ranges, Flink takes the first as its database.
      backend = span.restore(List.<KeyedStateHandle>copyOf(handles));
      var database = new LiveDatabase(backend);
      if (opened.isPresent() && !opened.get().wanted().equals(opened.get().held())) {
        BitSet unwanted = (BitSet) opened.get().wanted().clone();
        unwanted.flip(0, span.parameters().getNumberOfKeyGroups());
        database.delete(rangesOf(unwanted));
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

  /** Returns the whole of a snapshot on local disk. */
  private IncrementalLocalKeyedStateHandle whole(Slice slice, Path scratch, Workers downloads)
      throws Exception {
    if (slice.local() instanceof IncrementalLocalKeyedStateHandle local) {
      Path directory = directoryOf(local);
      downloads.forEach(filesOf(slice), file -> requireIntact(directory, file, slice.suspect()));
      metrics.readLocally(slice.remote().getStateSize());
      return onDisk(slice, directory, local.getMetaDataStateHandle(), reusableFilesOf(slice));
    }
    Path directory = newDirectory(scratch);
    downloads.forEach(filesOf(slice), file -> transfers.copy(file, directory));
    return onDisk(slice, directory, remoteMetadataOf(slice), reusableFilesOf(slice));
  }

  private RemoteDatabase donor(Slice slice, Path scratch, Workers downloads) throws Exception {
    return new RemoteDatabase(
        filesOf(slice), rangesOf(slice.wanted()), newDirectory(scratch), transfers, downloads);
  }

  /** Flink learns of a state only from a database, so each donor with news adds an empty one. */
  private void addUnknownStates(
      List<IncrementalLocalKeyedStateHandle> handles,
      Map<Slice, RemoteDatabase> donors,
      Path scratch)
      throws IOException, RocksDBException {
    Set<String> known = new HashSet<>();
    for (IncrementalLocalKeyedStateHandle handle : handles) {
      known.addAll(Database.statesOf(directoryOf(handle)));
    }
    for (Map.Entry<Slice, RemoteDatabase> donor : donors.entrySet()) {
      if (known.addAll(donor.getValue().states())) {
        Path directory = newDirectory(scratch);
        Database.createEmpty(directory, donor.getValue().states());
        handles.add(onDisk(donor.getKey(), directory, remoteMetadataOf(donor.getKey()), List.of()));
      }
    }
  }

  /** The handle claims the backend's own range, so that Flink leaves all of its keys in place. */
  private IncrementalLocalKeyedStateHandle onDisk(
      Slice slice, Path directory, StreamStateHandle metadata, List<HandleAndLocalPath> uploaded) {
    return new IncrementalLocalKeyedStateHandle(
        UUID.randomUUID(),
        remoteOf(slice).getCheckpointId(),
        DirectoryStateHandle.forPathWithSize(directory),
        span.range(),
        metadata,
        uploaded);
  }

  private StreamStateHandle remoteMetadataOf(Slice slice) {
    StreamStateHandle metadata = remoteOf(slice).getMetaDataStateHandle();
    metrics.readRemotely(metadata.getStateSize());
    return metadata;
  }

  /**
   * RocksDB may not notice a damaged table until the job reads it, and the restart after that must
   * not take the same table again. Reading every block is too slow for a plain rescale.
   */
  private static void requireIntact(Path directory, HandleAndLocalPath file, boolean everyBlock)
      throws IOException, RocksDBException {
    Path copy = directory.resolve(file.getLocalPath());
    if (Files.size(copy) != file.getStateSize()) {
      throw new IOException("The local copy " + copy + " has the wrong size");
    }
    if (everyBlock && file.getLocalPath().endsWith(".sst")) {
      try (var options = new Options();
          var table = new SstFileReader(options)) {
        table.open(copy.toString());
        table.verifyChecksum();
      }
    }
  }

  /**
   * Returns the files that the next checkpoint need not upload again. Those of a native savepoint
   * are left out: Flink would record them by their relative paths, and a restore would then look
   * for them in the checkpoint's own folder (FLINK-39964). So are tables inlined in the metadata,
   * which cost little to send again and would keep a claimed savepoint from being deleted.
   */
  private static List<HandleAndLocalPath> reusableFilesOf(Slice slice) {
    return remoteOf(slice).getSharedState().stream()
        .filter(file -> !(file.getHandle() instanceof RelativeFileStateHandle))
        .filter(file -> !(file.getHandle() instanceof ByteStreamStateHandle))
        .toList();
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
    return KeyRange.of(groups, span.parameters().getNumberOfKeyGroups());
  }

  private static Path newDirectory(Path scratch) throws IOException {
    return Files.createTempDirectory(scratch, "db-");
  }

  private static Path directoryOf(IncrementalLocalKeyedStateHandle handle) {
    return handle.getDirectoryStateHandle().getDirectory();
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
