package io.keystay.flink.internal.rocksdb;

import static java.util.Objects.requireNonNull;

import io.keystay.flink.internal.compat.RocksDbInternals;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.util.FlinkRuntimeException;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.DBOptions;
import org.rocksdb.IngestExternalFileOptions;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.WriteOptions;

/**
 * The database inside a backend that has just been restored and has not been used yet. Flink can
 * only clip a database to one range and merge others in key by key, so Keystay edits it directly.
 */
final class LiveDatabase {
  private final RocksDB db;
  private final Map<String, ColumnFamilyHandle> states;

  LiveDatabase(AbstractKeyedStateBackend<?> backend) {
    db = RocksDbInternals.databaseOf(backend);
    states = RocksDbInternals.familiesOf(backend);
  }

  /** Deletes the ranges from every state, timers included. */
  void delete(List<KeyRange> ranges) throws RocksDBException {
    if (ranges.isEmpty()) {
      return;
    }
    List<byte[]> bounds = ranges.stream().flatMap(r -> Stream.of(r.start(), r.end())).toList();
    try (var writing = new WriteOptions().setDisableWAL(true)) {
      for (ColumnFamilyHandle state : states.values()) {
        // Dropping files frees their space at once, but may bare older versions of their keys.
        db.deleteFilesInRanges(state, bounds, false);
        for (KeyRange range : ranges) {
          db.deleteRange(state, writing, range.start(), range.end());
        }
      }
    }
  }

  /** Returns a copy of the state's options, so that new tables get its compression and filters. */
  Options optionsOf(String state) {
    try (var general = new DBOptions();
        ColumnFamilyOptions family = familyOf(state).getDescriptor().getOptions()) {
      return new Options(general, family);
    } catch (RocksDBException e) {
      throw new FlinkRuntimeException("Could not read the options of state " + state, e);
    }
  }

  /** Moves the tables into the database. */
  synchronized void ingest(Map<String, List<Path>> tables) throws RocksDBException {
    try (var options = new IngestExternalFileOptions()) {
      options.setMoveFiles(true).setWriteGlobalSeqno(false);
      for (Map.Entry<String, List<Path>> state : tables.entrySet()) {
        List<String> files = state.getValue().stream().map(Path::toString).toList();
        if (!files.isEmpty()) {
          db.ingestExternalFile(familyOf(state.getKey()), files, options);
        }
      }
    }
  }

  private ColumnFamilyHandle familyOf(String state) {
    return requireNonNull(states.get(state), state);
  }
}
