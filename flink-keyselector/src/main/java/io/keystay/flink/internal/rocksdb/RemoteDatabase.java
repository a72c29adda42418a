package io.keystay.flink.internal.rocksdb;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keystay.flink.internal.restore.Transfers;
import io.keystay.flink.internal.restore.Workers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.jspecify.annotations.Nullable;
import org.rocksdb.EnvOptions;
import org.rocksdb.LiveFileMetaData;
import org.rocksdb.Options;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.Slice;
import org.rocksdb.SstFileWriter;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Copies ranges of keys out of a database in checkpoint storage, fetching little else.
 *
 * <p>Whole files would not do: those of level 0 span every key group, and a state of gigabytes has
 * only a few in each other level. So the database is opened over {@link SparseTable}s and scanned,
 * which leaves deletions, merges and versions to RocksDB. A scan that meets a hole fails; the hole
 * is then filled and the output file begun again.
 */
final class RemoteDatabase {
  private static final Logger LOG = LoggerFactory.getLogger(RemoteDatabase.class);
  private static final long OUTPUT_FILE_BYTES = 64L << 20;

  private final Path directory;
  private final List<KeyRange> ranges;
  private final Workers downloads;
  private final Map<String, SparseTable> tables = new HashMap<>();
  private final List<String> states;
  private int outputs;

  /** Fetches all but the tables into the directory, which the caller deletes afterwards. */
  RemoteDatabase(
      List<HandleAndLocalPath> files,
      List<KeyRange> ranges,
      Path directory,
      Transfers transfers,
      Workers downloads)
      throws Exception {
    this.directory = Files.createDirectories(directory);
    this.ranges = ranges;
    this.downloads = downloads;
    List<HandleAndLocalPath> others = new ArrayList<>();
    for (HandleAndLocalPath file : files) {
      String name = file.getLocalPath();
      if (name.endsWith(".sst")) {
        tables.put(name, new SparseTable(file.getHandle(), directory.resolve(name), transfers));
      } else if (!name.startsWith("OPTIONS-")) { // A scan has its own options.
        others.add(file);
      }
    }
    downloads.forEach(others, file -> transfers.copy(file, directory));
    this.states = Database.statesOf(directory);
  }

  List<String> states() {
    return states;
  }

  /**
   * Writes the ranges to new tables, and returns those of each state in the order of their keys.
   *
   * @param optionsOf gives the options of a state's new tables, which this closes
   */
  Map<String, List<Path>> export(Function<String, Options> optionsOf) throws Exception {
    try {
      return export(optionsOf, true);
    } catch (RocksDBException e) {
      LOG.warn("Could not read parts of a RocksDB snapshot; fetching all of it", e);
      downloads.forEach(tables.values(), SparseTable::fetchAll);
      return export(optionsOf, false);
    }
  }

  private Map<String, List<Path>> export(Function<String, Options> optionsOf, boolean sparse)
      throws Exception {
    try (Database database = Database.openReadOnly(directory, states)) {
      if (sparse) {
        downloads.forEach(tablesToScan(database), table -> table.fetch(ranges));
      }
      Map<String, List<Path>> exported = new HashMap<>();
      for (String state : states) {
        List<Path> files = new ArrayList<>();
        try (Options options = optionsOf.apply(state)) {
          for (KeyRange range : ranges) {
            for (KeyRange rest = range; rest != null; ) {
              try {
                rest = exportSome(database, state, rest, options, files);
              } catch (RocksDBException e) {
                repair(e);
              }
            }
          }
        }
        exported.put(state, files);
      }
      return exported;
    }
  }

  /** A scan seeks in every table of level 0, and in those of other levels that overlap it. */
  private List<SparseTable> tablesToScan(Database database) throws IOException {
    List<SparseTable> needed = new ArrayList<>();
    for (LiveFileMetaData file : database.db().getLiveFilesMetaData()) {
      SparseTable table = tables.get(Path.of(file.fileName()).getFileName().toString());
      if (table == null) {
        throw new IOException(
            "The snapshot lacks %s of state %s"
                .formatted(file.fileName(), new String(file.columnFamilyName(), UTF_8)));
      }
      if (file.level() == 0
          || ranges.stream().anyMatch(r -> r.overlaps(file.smallestKey(), file.largestKey()))) {
        needed.add(table);
      }
    }
    return needed;
  }

  /** Adds at most one file, and only if its scan met no error. Returns what is left to do. */
  private @Nullable KeyRange exportSome(
      Database database, String state, KeyRange range, Options options, List<Path> files)
      throws RocksDBException, InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    try (var end = new Slice(range.end());
        var reading = new ReadOptions().setIterateUpperBound(end).setFillCache(false);
        RocksIterator entries = database.db().newIterator(database.familyOf(state), reading);
        var environment = new EnvOptions();
        var writer = new SstFileWriter(environment, options)) {
      entries.seek(range.start());
      entries.status();
      if (!entries.isValid()) {
        return null;
      }
      Path file = directory.resolve("export-" + outputs++);
      writer.open(file.toString());
      for (long bytes = 0; entries.isValid() && bytes < OUTPUT_FILE_BYTES; entries.next()) {
        byte[] key = entries.key();
        byte[] value = entries.value();
        writer.put(key, value);
        bytes += key.length + value.length;
      }
      entries.status();
      writer.finish();
      files.add(file);
      return entries.isValid() ? new KeyRange(entries.key(), range.end()) : null;
    }
  }

  private void repair(RocksDBException error) throws RocksDBException, IOException {
    String message = String.valueOf(error.getMessage());
    for (Map.Entry<String, SparseTable> table : tables.entrySet()) {
      if (message.contains(directory.resolve(table.getKey()).toString())
          && table.getValue().repair(error, ranges)) {
        return;
      }
    }
    throw error;
  }
}
