package io.keystay.flink.internal.compat;

import java.io.File;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.StateBackend;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.RocksDB;

/** Flink's RocksDB backend, whose classes moved to another package in Flink 2.0. */
public final class RocksDbInternals {
  /** The operator with which Flink appends to a list state. */
  public static final String MERGE_OPERATOR = "stringappendtest";

  private RocksDbInternals() {}

  /** Loads the native library in Flink's way, which Flink does only once it makes a backend. */
  public static void loadLibrary(StateBackend rocksDb, File temporary) {
    Reflection.call(rocksDb, "ensureRocksDBIsLoaded", temporary.toString());
  }

  /** Returns the configured number of threads for downloads, which may be below one. */
  public static int transferThreads(StateBackend rocksDb) {
    return (int) Reflection.call(rocksDb, "getNumberOfTransferThreads");
  }

  /** Returns the folders that are configured for databases, if any. */
  public static List<String> storagePaths(StateBackend rocksDb) {
    String[] paths = (String[]) Reflection.call(rocksDb, "getDbStoragePaths");
    return paths == null ? List.of() : List.of(paths);
  }

  /** Returns the open database of a keyed backend. */
  public static RocksDB databaseOf(AbstractKeyedStateBackend<?> backend) {
    return (RocksDB) Reflection.get(backend, "db");
  }

  /** Returns the column family of each state, by the state's name. */
  public static Map<String, ColumnFamilyHandle> familiesOf(AbstractKeyedStateBackend<?> backend) {
    Map<String, ColumnFamilyHandle> families = new HashMap<>();
    ((Map<?, ?>) Reflection.get(backend, "kvStateInformation"))
        .forEach(
            (name, state) ->
                families.put(
                    (String) name,
                    (ColumnFamilyHandle) Reflection.get(state, "columnFamilyHandle")));
    return families;
  }
}
