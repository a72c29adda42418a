package io.keystay.flink.internal.rocksdb;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keystay.flink.internal.compat.RocksDbInternals;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.rocksdb.ColumnFamilyDescriptor;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.DBOptions;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;

/** A scratch database with one column family for each of Flink's states. */
final class Database implements AutoCloseable {
  private static final String UNUSED_FAMILY = "default";
  private static final int OPEN_FILES = 64;

  private final DBOptions options = new DBOptions();
  private final ColumnFamilyOptions familyOptions = new ColumnFamilyOptions();
  private final List<String> names = new ArrayList<>(List.of(UNUSED_FAMILY));
  private final List<ColumnFamilyHandle> families = new ArrayList<>();
  private final RocksDB db;

  private Database(Path directory, List<String> states, boolean create) throws RocksDBException {
    names.addAll(states);
    familyOptions.setMergeOperatorName(RocksDbInternals.MERGE_OPERATOR);
    List<ColumnFamilyDescriptor> descriptors =
        names.stream()
            .map(name -> new ColumnFamilyDescriptor(name.getBytes(UTF_8), familyOptions))
            .toList();
    try {
      if (create) {
        options.setCreateIfMissing(true).setCreateMissingColumnFamilies(true);
        db = RocksDB.open(options, directory.toString(), descriptors, families);
      } else {
        // A table that cannot be read must fail the read that needs it, and not the opening.
        options.setParanoidChecks(false).setSkipStatsUpdateOnDbOpen(true);
        options.setMaxOpenFiles(OPEN_FILES).setMaxFileOpeningThreads(1);
        db = RocksDB.openReadOnly(options, directory.toString(), descriptors, families);
      }
    } catch (RocksDBException e) {
      familyOptions.close();
      options.close();
      throw e;
    }
  }

  static Database openReadOnly(Path directory, List<String> states) throws RocksDBException {
    return new Database(directory, states, false);
  }

  static void createEmpty(Path directory, List<String> states) throws RocksDBException {
    new Database(directory, states, true).close();
  }

  /** Lists the states of a database, for which its manifest is enough. */
  static List<String> statesOf(Path directory) throws RocksDBException {
    try (var options = new Options()) {
      List<byte[]> families = RocksDB.listColumnFamilies(options, directory.toString());
      if (families.isEmpty()) {
        throw new RocksDBException("Could not read the manifest in " + directory);
      }
      return families.stream()
          .map(name -> new String(name, UTF_8))
          .filter(name -> !name.equals(UNUSED_FAMILY))
          .toList();
    }
  }

  RocksDB db() {
    return db;
  }

  ColumnFamilyHandle familyOf(String state) {
    return families.get(names.indexOf(state));
  }

  @Override
  public void close() {
    families.forEach(ColumnFamilyHandle::close);
    db.close();
    familyOptions.close();
    options.close();
  }
}
