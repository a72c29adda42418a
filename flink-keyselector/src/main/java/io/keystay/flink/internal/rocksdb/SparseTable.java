package io.keystay.flink.internal.rocksdb;

import io.keystay.flink.internal.compat.RocksDbInternals;
import io.keystay.flink.internal.restore.ByteRange;
import io.keystay.flink.internal.restore.Transfers;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.rocksdb.Options;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDBException;
import org.rocksdb.SstFileReader;
import org.rocksdb.SstFileReaderIterator;
import org.rocksdb.TableProperties;

/**
 * A local stand-in for a remote SST file: of the same length, but with holes wherever it has not
 * been needed. One thread at a time may use it.
 *
 * <p>A table is blocks of sorted keys and then a tail with their index, so a range of keys is one
 * range of bytes. RocksDB has no call that names that range. But it checks each block against a
 * checksum, and when a seek lands in a hole its error says where the block lies. That keeps the
 * table format out of this class, and makes a misread error cost a download and never a wrong
 * result: whatever is not understood fetches the whole file.
 */
final class SparseTable {
  private static final Pattern MISSING_BLOCK =
      Pattern.compile("checksum mismatch.* offset (\\d+) size (\\d+)");
  private static final int BLOCK_TRAILER_BYTES = 5;
  private static final int FIRST_TAIL_BYTES = 8 * 1024;
  // Up to here, more requests would cost more than the bytes that they save.
  private static final int SMALL_FILE_BYTES = 64 * 1024;
  private static final int REPAIRS_BEFORE_WHOLE_FILE = 4;

  private final StreamStateHandle source;
  private final Path file;
  private final Transfers transfers;
  private final long length;
  private long tailStart;
  private int repairs;

  SparseTable(StreamStateHandle source, Path file, Transfers transfers) throws IOException {
    this.source = source;
    this.file = file;
    this.transfers = transfers;
    this.length = source.getStateSize();
    this.tailStart = length;
    try (var holes = new RandomAccessFile(file.toFile(), "rw")) {
      holes.setLength(length);
    }
  }

  /** Fetches the tail, and the blocks that a scan of the ranges will read. */
  void fetch(List<KeyRange> ranges) throws IOException {
    if (length <= SMALL_FILE_BYTES) {
      fetchAll();
      return;
    }
    extendTailTo(length - FIRST_TAIL_BYTES);
    while (tailStart > 0) {
      try {
        fetchBeforeTail(locate(ranges));
        return;
      } catch (RocksDBException e) {
        extendTailTo(missingBlock(e).map(ByteRange::start).filter(at -> at < tailStart).orElse(0L));
      }
    }
  }

  void fetchAll() throws IOException {
    extendTailTo(0);
  }

  /** Fetches what the error misses in this file. Returns false if the file is whole already. */
  boolean repair(RocksDBException error, List<KeyRange> ranges) throws IOException {
    if (tailStart == 0) {
      return false;
    }
    Optional<ByteRange> block = missingBlock(error).map(SparseTable::withNextBlock);
    if (tailStart == length) {
      fetch(ranges);
    } else if (block.isPresent() && ++repairs <= REPAIRS_BEFORE_WHOLE_FILE) {
      fetchBeforeTail(List.of(block.get()));
    } else {
      fetchAll();
    }
    return true;
  }

  private List<ByteRange> locate(List<KeyRange> ranges) throws RocksDBException, IOException {
    try (var options = new Options();
        var reading = new ReadOptions().setFillCache(false)) {
      options.setMergeOperatorName(RocksDbInternals.MERGE_OPERATOR);
      try (var reader = new SstFileReader(options)) {
        reader.open(file.toString());
        TableProperties properties = reader.getTableProperties();
        // Filters come first in the tail, and are of no use to a scan.
        extendTailTo(properties.getDataSize() + properties.getFilterSize());
        if (blockOf(new byte[0], reader, reading).isEmpty()) {
          fetchAll(); // The table has no checksums, so a hole could pass for an empty block.
          return List.of();
        }
        ByteRange pastTheData = new ByteRange(properties.getDataSize(), properties.getDataSize());
        List<ByteRange> located = new ArrayList<>();
        for (KeyRange range : ranges) {
          long start = blockOf(range.start(), reader, reading).orElse(pastTheData).start();
          long end = withNextBlock(blockOf(range.end(), reader, reading).orElse(pastTheData)).end();
          located.add(new ByteRange(start, end));
        }
        return located;
      }
    }
  }

  /** Returns the missing block in which a seek for the key lands, if it lands in one. */
  private static Optional<ByteRange> blockOf(byte[] key, SstFileReader reader, ReadOptions reading)
      throws RocksDBException {
    try (SstFileReaderIterator iterator = reader.newIterator(reading)) {
      iterator.seek(key);
      iterator.status();
      return Optional.empty();
    } catch (RocksDBException e) {
      return Optional.of(missingBlock(e).orElseThrow(() -> e));
    }
  }

  private static Optional<ByteRange> missingBlock(RocksDBException error) {
    Matcher block = MISSING_BLOCK.matcher(String.valueOf(error.getMessage()));
    if (!block.find()) {
      return Optional.empty();
    }
    long start = Long.parseLong(block.group(1));
    long size = Long.parseLong(block.group(2));
    return Optional.of(new ByteRange(start, start + size + BLOCK_TRAILER_BYTES));
  }

  private void fetchBeforeTail(List<ByteRange> ranges) throws IOException {
    transfers.copy(
        source,
        file,
        ranges.stream().map(r -> new ByteRange(r.start(), Math.min(r.end(), tailStart))).toList());
  }

  /** An iterator reads one block past the last key that it needs. */
  private static ByteRange withNextBlock(ByteRange block) {
    return new ByteRange(block.start(), block.end() + 2 * (block.end() - block.start()));
  }

  private void extendTailTo(long start) throws IOException {
    if (start < tailStart) {
      transfers.copy(source, file, List.of(new ByteRange(start, tailStart)));
      tailStart = start;
    }
  }
}
