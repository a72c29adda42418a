package io.keystay.flink.internal.rocksdb;

import static java.util.Comparator.comparing;

import io.keystay.flink.internal.compat.RocksDbInternals;
import io.keystay.flink.internal.restore.BackendBuilder;
import io.keystay.flink.internal.restore.BufferedHandle;
import io.keystay.flink.internal.restore.RestoreMetrics;
import io.keystay.flink.internal.restore.SnapshotPart;
import io.keystay.flink.internal.restore.Transfers;
import io.keystay.flink.internal.restore.Workers;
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
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.runtime.state.filesystem.RelativeFileStateHandle;
import org.apache.flink.runtime.state.memory.ByteStreamStateHandle;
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
 * checkpoint stays incremental. Every other part is read by {@link RemoteDatabase} and ingested.
 */
public final class RocksDbLoader<K> {
  // Above this share, fetching a whole snapshot is quicker than rewriting the wanted part.
  private static final double NEARLY_WHOLE = 0.75;

  private final BackendBuilder<K> builder;
  private final StateBackend settings;
  private final RestoreMetrics metrics;
  private final Transfers transfers;
  private final File temporary;

  private RocksDbLoader(BackendBuilder<K> builder, RestoreMetrics metrics, Transfers transfers) {
    this.builder = builder;
    this.settings = builder.backend();
    this.metrics = metrics;
    this.transfers = transfers;
    this.temporary = builder.parameters().getEnv().getTaskManagerInfo().getTmpWorkingDirectory();
    RocksDbInternals.loadLibrary(settings, temporary);
  }

  /** Serves as the {@code Loader} of a backend that is of the RocksDB kind. */
  public static <K> AbstractKeyedStateBackend<K> load(
      BackendBuilder<K> builder, RestoreMetrics metrics, List<SnapshotPart> parts)
      throws Exception {
    int configured = RocksDbInternals.transferThreads(builder.backend());
    int threads = configured > 0 ? configured : Workers.DEFAULT_THREADS;
    try (var transfers =
        new Transfers(
            threads, builder.parameters().getCancelStreamRegistry(), metrics::readRemotely)) {
      return new RocksDbLoader<>(builder, metrics, transfers).load(parts, threads);
    }
  }

  private AbstractKeyedStateBackend<K> load(List<SnapshotPart> parts, int threads)
      throws Exception {
    Optional<SnapshotPart> opened =
        parts.stream()
            .filter(part -> part.local() != null || isNearlyWhole(part))
            .max(
                comparing((SnapshotPart part) -> part.local() != null)
                    .thenComparing(part -> part.wanted().cardinality()));
    List<SnapshotPart> gained = new ArrayList<>(parts);
    opened.ifPresent(gained::remove);

    Path scratch = createScratch();
    AbstractKeyedStateBackend<K> backend = null;
    try (var downloads = new Workers(Transfers.STREAMS_PER_THREAD * threads);
        var scans = new Workers(threads)) {
      List<IncrementalLocalKeyedStateHandle> handles = new ArrayList<>();
      if (opened.isPresent()) {
        handles.add(whole(opened.get(), scratch, downloads));
      }
      Map<SnapshotPart, RemoteDatabase> donors = new ConcurrentHashMap<>();
      scans.forEach(gained, part -> donors.put(part, donor(part, scratch, downloads)));
      addUnknownStates(handles, donors, scratch);

      // Of handles with equal ranges, Flink takes the first as its database.
      backend = builder.restore(List.<KeyedStateHandle>copyOf(handles));
      var database = new LiveDatabase(backend);
      if (opened.isPresent() && !opened.get().wanted().equals(opened.get().held())) {
        BitSet unwanted = (BitSet) opened.get().wanted().clone();
        unwanted.flip(0, builder.parameters().getNumberOfKeyGroups());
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
  private IncrementalLocalKeyedStateHandle whole(SnapshotPart part, Path scratch, Workers downloads)
      throws Exception {
    if (part.local() instanceof IncrementalLocalKeyedStateHandle local) {
      Path directory = directoryOf(local);
      downloads.forEach(filesOf(part), file -> requireIntact(directory, file, part.suspect()));
      metrics.readLocally(part.remote().getStateSize());
      return onDisk(part, directory, local.getMetaDataStateHandle(), reusableFilesOf(part));
    }
    Path directory = newDirectory(scratch);
    downloads.forEach(filesOf(part), file -> transfers.copy(file, directory));
    return onDisk(part, directory, remoteMetadataOf(part), reusableFilesOf(part));
  }

  private RemoteDatabase donor(SnapshotPart part, Path scratch, Workers downloads)
      throws Exception {
    return new RemoteDatabase(
        filesOf(part), rangesOf(part.wanted()), newDirectory(scratch), transfers, downloads);
  }

  /** Flink learns of a state only from a database, so each donor with news adds an empty one. */
  private void addUnknownStates(
      List<IncrementalLocalKeyedStateHandle> handles,
      Map<SnapshotPart, RemoteDatabase> donors,
      Path scratch)
      throws IOException, RocksDBException {
    Set<String> known = new HashSet<>();
    for (IncrementalLocalKeyedStateHandle handle : handles) {
      known.addAll(Database.statesOf(directoryOf(handle)));
    }
    for (Map.Entry<SnapshotPart, RemoteDatabase> donor : donors.entrySet()) {
      if (known.addAll(donor.getValue().states())) {
        Path directory = newDirectory(scratch);
        Database.createEmpty(directory, donor.getValue().states());
        handles.add(onDisk(donor.getKey(), directory, remoteMetadataOf(donor.getKey()), List.of()));
      }
    }
  }

  /** The handle claims the backend's own range, so that Flink leaves all of its keys in place. */
  private IncrementalLocalKeyedStateHandle onDisk(
      SnapshotPart part,
      Path directory,
      StreamStateHandle metadata,
      List<HandleAndLocalPath> uploaded) {
    return new IncrementalLocalKeyedStateHandle(
        UUID.randomUUID(),
        remoteOf(part).getCheckpointId(),
        DirectoryStateHandle.forPathWithSize(directory),
        builder.range(),
        metadata,
        uploaded);
  }

  private StreamStateHandle remoteMetadataOf(SnapshotPart part) {
    return new BufferedHandle(remoteOf(part).getMetaDataStateHandle(), metrics::readRemotely);
  }

  /**
   * RocksDB may not notice a damaged table until the job reads it, and the restart after that must
   * not take the same table again. Reading every block is too slow for every restart.
   */
  private void requireIntact(Path directory, HandleAndLocalPath file, boolean everyBlock)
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
      metrics.verified(file.getStateSize());
    }
  }

  /**
   * Returns the files that the next checkpoint need not upload again. Those of a native savepoint
   * are left out: Flink would record them by their relative paths, and a restore would then look
   * for them in the checkpoint's own folder (FLINK-39964). So are tables inlined in the metadata,
   * which cost little to send again and would keep a claimed savepoint from being deleted.
   */
  private static List<HandleAndLocalPath> reusableFilesOf(SnapshotPart part) {
    return remoteOf(part).getSharedState().stream()
        .filter(file -> !(file.getHandle() instanceof RelativeFileStateHandle))
        .filter(file -> !(file.getHandle() instanceof ByteStreamStateHandle))
        .toList();
  }

  /** Works beside the databases, where there is room and tables can move in without a copy. */
  private Path createScratch() throws IOException {
    Path parent =
        RocksDbInternals.storagePaths(settings).stream()
            .map(File::new)
            .filter(directory -> directory.mkdirs() || directory.canWrite())
            .findFirst()
            .orElse(temporary)
            .toPath();
    return Files.createTempDirectory(parent, "keystay-restore-");
  }

  private List<KeyRange> rangesOf(BitSet groups) {
    return KeyRange.of(groups, builder.parameters().getNumberOfKeyGroups());
  }

  private static Path newDirectory(Path scratch) throws IOException {
    return Files.createTempDirectory(scratch, "db-");
  }

  private static Path directoryOf(IncrementalLocalKeyedStateHandle handle) {
    return handle.getDirectoryStateHandle().getDirectory();
  }

  private static boolean isNearlyWhole(SnapshotPart part) {
    return part.wanted().cardinality() > NEARLY_WHOLE * part.held().cardinality();
  }

  private static List<HandleAndLocalPath> filesOf(SnapshotPart part) {
    IncrementalRemoteKeyedStateHandle remote = remoteOf(part);
    return Stream.concat(remote.getSharedState().stream(), remote.getPrivateState().stream())
        .toList();
  }

  private static IncrementalRemoteKeyedStateHandle remoteOf(SnapshotPart part) {
    return (IncrementalRemoteKeyedStateHandle) part.remote();
  }
}
