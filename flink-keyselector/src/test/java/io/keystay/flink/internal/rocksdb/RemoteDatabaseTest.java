package io.keystay.flink.internal.rocksdb;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.keystay.flink.internal.restore.Transfers;
import io.keystay.flink.internal.restore.Workers;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.apache.flink.state.rocksdb.RocksDBKeyedStateBackend;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.rocksdb.AbstractRocksIterator;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.Checkpoint;
import org.rocksdb.ChecksumType;
import org.rocksdb.ColumnFamilyDescriptor;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.CompactionOptions;
import org.rocksdb.CompressionType;
import org.rocksdb.FlushOptions;
import org.rocksdb.IndexType;
import org.rocksdb.Options;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.SstFileMetaData;
import org.rocksdb.SstFileReader;
import org.rocksdb.WriteOptions;

/**
 * Reading around holes gives what RocksDB reads from the whole database. Each database has several
 * levels, in which puts, merges, deletions and range deletions hide one another.
 */
@Tag("core")
class RemoteDatabaseTest {
  private static final String STATE = "state";
  private static final int GROUPS = 32;
  private static final int FLUSHES = 6;
  private static final int WRITES_PER_FLUSH = 4000;

  /** What a user's RocksDB options can do to a table. */
  enum Layout {
    DEFAULT(table -> table),
    FILTERS(table -> table.setFilterPolicy(new BloomFilter(10))),
    PARTITIONED_INDEX(
        table ->
            table
                .setFilterPolicy(new BloomFilter(10))
                .setPartitionFilters(true)
                .setMetadataBlockSize(256)
                .setIndexType(IndexType.kTwoLevelIndexSearch)),
    SMALL_BLOCKS(table -> table.setBlockSize(256).setChecksumType(ChecksumType.kCRC32c)),
    UNCOMPRESSED(table -> table),
    NO_CHECKSUMS(table -> table.setChecksumType(ChecksumType.kNoChecksum));

    @SuppressWarnings("ImmutableEnumChecker")
    private final UnaryOperator<BlockBasedTableConfig> change;

    Layout(UnaryOperator<BlockBasedTableConfig> change) {
      this.change = change;
    }
  }

  private record Entry(int group, String key, int valueHash) {}

  @TempDir Path directory;
  private final LongAdder fetched = new LongAdder();
  private final List<HandleAndLocalPath> files = new ArrayList<>();
  private final List<Entry> entries = new ArrayList<>();

  @BeforeAll
  static void loadRocksDb() {
    RocksDB.loadLibrary();
  }

  @ParameterizedTest
  @EnumSource
  void export_anyGroups_givesExactlyTheirEntries(Layout layout) throws Exception {
    var random = new Random(layout.name().hashCode() + Long.getLong("soak.seed", 0));
    write(layout, random);
    for (int trial = 0; trial < 12; trial++) {
      BitSet groups = new BitSet();
      for (int runs = 1 + random.nextInt(3); runs > 0; runs--) {
        int first = random.nextInt(GROUPS);
        groups.set(first, Math.min(GROUPS, first + 1 + random.nextInt(6)));
      }
      assertThat(export(groups))
          .as("groups %s", groups)
          .isEqualTo(entries.stream().filter(entry -> groups.get(entry.group())).toList());
    }
  }

  @ParameterizedTest
  @EnumSource(names = "NO_CHECKSUMS", mode = EnumSource.Mode.EXCLUDE)
  void export_anEighthOfTheGroups_fetchesLessThanAThird(Layout layout) throws Exception {
    write(layout, new Random(1));
    BitSet groups = new BitSet();
    groups.set(12, 12 + GROUPS / 8);

    assertThat(export(groups)).isNotEmpty();
    assertThat(fetched.sum())
        .isLessThan(files.stream().mapToLong(HandleAndLocalPath::getStateSize).sum() / 3);
  }

  @Test
  void export_remoteTablesCorrupt_fails() throws Exception {
    write(Layout.DEFAULT, new Random(1));
    damageTables(
        bytes -> {
          bytes[bytes.length / 3] ^= 1;
          return bytes;
        });
    assertThatExceptionOfType(RocksDBException.class).isThrownBy(() -> export(allGroups()));
  }

  @Test
  void export_remoteTablesCutShort_fails() throws Exception {
    write(Layout.DEFAULT, new Random(1));
    damageTables(bytes -> Arrays.copyOf(bytes, bytes.length - 1));
    assertThatExceptionOfType(EOFException.class).isThrownBy(() -> export(allGroups()));
  }

  private void write(Layout layout, Random random) throws Exception {
    Path snapshot = directory.resolve("snapshot");
    try (var options = new Options().setCreateIfMissing(true);
        var family = new ColumnFamilyOptions();
        var writing = new WriteOptions().setDisableWAL(true);
        var flushing = new FlushOptions();
        var db = RocksDB.open(options, directory.resolve("live").toString())) {
      family
          .setMergeOperatorName(RocksDBKeyedStateBackend.MERGE_OPERATOR_NAME)
          .setTableFormatConfig(layout.change.apply(new BlockBasedTableConfig()))
          .setDisableAutoCompactions(true);
      if (layout == Layout.UNCOMPRESSED) {
        family.setCompressionType(CompressionType.NO_COMPRESSION);
      }
      try (var state =
          db.createColumnFamily(new ColumnFamilyDescriptor(STATE.getBytes(UTF_8), family))) {
        for (int flush = 0; flush < FLUSHES; flush++) {
          writeSome(db, state, writing, random);
          db.flush(flushing, state);
          // The oldest flushes go to the lowest levels, and the last two stay on level 0.
          if (flush < FLUSHES - 2) {
            moveLevelZero(db, state, FLUSHES - flush);
          }
        }
        try (var checkpoint = Checkpoint.create(db);
            var all = db.newIterator(state)) {
          checkpoint.createCheckpoint(snapshot.toString());
          read(all, entries, all::key, all::value);
        }
      }
    }
    try (Stream<Path> paths = Files.list(snapshot)) {
      for (Path path : paths.toList()) {
        var file =
            new FileStateHandle(new org.apache.flink.core.fs.Path(path.toUri()), Files.size(path));
        files.add(HandleAndLocalPath.of(file, path.getFileName().toString()));
      }
    }
  }

  private static void writeSome(
      RocksDB db, ColumnFamilyHandle state, WriteOptions writing, Random random)
      throws RocksDBException {
    for (int i = 0; i < WRITES_PER_FLUSH; i++) {
      byte[] key = {(byte) random.nextInt(GROUPS), (byte) random.nextInt(256)};
      byte[] value = new byte[random.nextInt(400)];
      random.nextBytes(value);
      switch (random.nextInt(5)) {
        case 0 -> db.delete(state, writing, key);
        case 1, 2 -> db.merge(state, writing, key, value);
        default -> db.put(state, writing, key, value);
      }
      if (random.nextInt(WRITES_PER_FLUSH) == 0) {
        db.deleteRange(state, writing, key, new byte[] {(byte) (key[0] + 1 + random.nextInt(4))});
      }
    }
  }

  private static void moveLevelZero(RocksDB db, ColumnFamilyHandle state, int level)
      throws RocksDBException {
    List<String> tables =
        db.getColumnFamilyMetaData(state).levels().get(0).files().stream()
            .map(SstFileMetaData::fileName)
            .toList();
    try (var compaction = new CompactionOptions().setOutputFileSizeLimit(200_000)) {
      db.compactFiles(compaction, state, tables, level, 0, null);
    }
  }

  private List<Entry> export(BitSet groups) throws Exception {
    List<Entry> exported = new ArrayList<>();
    try (var transfers = new Transfers(1, new CloseableRegistry(), fetched::add);
        var downloads = new Workers(2);
        var options = new Options();
        var reading = new ReadOptions()) {
      var database =
          new RemoteDatabase(
              files,
              KeyRange.of(groups, GROUPS),
              Files.createTempDirectory(directory, "export"),
              transfers,
              downloads);
      for (Path table : database.export(state -> new Options()).get(STATE)) {
        try (var reader = new SstFileReader(options)) {
          reader.open(table.toString());
          try (var all = reader.newIterator(reading)) {
            read(all, exported, all::key, all::value);
          }
        }
      }
    }
    return exported;
  }

  private static void read(
      AbstractRocksIterator<?> all, List<Entry> into, Supplier<byte[]> key, Supplier<byte[]> value)
      throws RocksDBException {
    for (all.seekToFirst(); all.isValid(); all.next()) {
      into.add(
          new Entry(
              key.get()[0], HexFormat.of().formatHex(key.get()), Arrays.hashCode(value.get())));
    }
    all.status();
  }

  private void damageTables(UnaryOperator<byte[]> damage) throws IOException {
    for (HandleAndLocalPath file : files) {
      Path path = directory.resolve("snapshot").resolve(file.getLocalPath());
      if (file.getLocalPath().endsWith(".sst")) {
        Files.write(path, damage.apply(Files.readAllBytes(path)));
      }
    }
  }

  private static BitSet allGroups() {
    BitSet groups = new BitSet();
    groups.set(0, GROUPS);
    return groups;
  }
}
