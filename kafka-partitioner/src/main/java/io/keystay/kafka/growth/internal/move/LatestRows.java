package io.keystay.kafka.growth.internal.move;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.keystay.ring.internal.Hashes;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.utils.Utils;

/**
 * Keeps the last version of each key of each partition, in bounded memory. For one thread.
 *
 * <p>Past its budget it deals the rows by hash into temporary files. All versions of a key land in
 * one file, in order, so each file is then a smaller case of the same problem.
 */
final class LatestRows implements AutoCloseable {
  private static final int FILES = 64;
  private static final long MAX_BUDGET = 256 << 20;

  private record Id(int partition, ByteBuffer key) {}

  private final long budget;
  private final int depth;
  private final Map<Id, RowVersion> rows = new LinkedHashMap<>();
  private final List<Spool> spools = new ArrayList<>();
  private long bytes;

  LatestRows() {
    this(Math.min(MAX_BUDGET, Runtime.getRuntime().maxMemory() / 8));
  }

  LatestRows(long budget) {
    this(budget, 0);
  }

  private LatestRows(long budget, int depth) {
    this.budget = budget;
    this.depth = depth;
  }

  void put(RowVersion row) {
    var id = new Id(row.partition(), ByteBuffer.wrap(row.key()));
    RowVersion earlier = rows.remove(id);
    bytes -= earlier == null ? 0 : earlier.bytes();
    // A cancellation is kept only if a file may hold what it cancels.
    if (row.pending() || !spools.isEmpty()) {
      rows.put(id, row);
      bytes += row.bytes();
    }
    if (bytes > budget && rows.size() > 1) {
      spool();
    }
  }

  /** Returns how many rows {@link #drain} hands over at most. */
  long sizeLimit() {
    return rows.size() + spools.stream().mapToLong(spool -> spool.count).sum();
  }

  /** Hands over each row whose last version is pending. Call it once. */
  void drain(Consumer<RowVersion> action) {
    if (spools.isEmpty()) {
      rows.values().forEach(action);
      return;
    }
    spool();
    for (Spool spool : spools) {
      try (var part = new LatestRows(budget, depth + 1)) {
        spool.replay(part::put);
        part.drain(action);
      }
    }
  }

  @Override
  public void close() {
    spools.forEach(spool -> Utils.closeQuietly(spool.file, "a temporary file"));
  }

  private void spool() {
    try {
      while (spools.size() < FILES) {
        spools.add(new Spool());
      }
      for (RowVersion row : rows.values()) {
        spools.get(Math.floorMod(hash(row), FILES)).add(row);
      }
    } catch (IOException e) {
      throw new KafkaException(
          "Could not keep the moving rows in %s: %s. Make room there, or set java.io.tmpdir."
              .formatted(System.getProperty("java.io.tmpdir"), e.getMessage()),
          e);
    }
    rows.clear();
    bytes = 0;
  }

  /** At first a window's sequence number is left out, so that its duplicates keep their order. */
  private long hash(RowVersion row) {
    int length = depth == 0 ? Math.max(0, row.key().length - Integer.BYTES) : row.key().length;
    long key = Hashes.of(Arrays.copyOf(row.key(), length));
    return Hashes.mix(Hashes.mix(key + row.partition()) + depth);
  }

  /** A file that only its owner can read, and that does not outlive the process. */
  private static final class Spool {
    private final FileChannel file;
    private final DataOutputStream out;
    private long count;

    Spool() throws IOException {
      file = FileChannel.open(Files.createTempFile("keystay", ""), READ, WRITE, DELETE_ON_CLOSE);
      out = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(file)));
    }

    void add(RowVersion row) throws IOException {
      row.writeTo(out);
      count++;
    }

    void replay(Consumer<RowVersion> action) {
      try (file) {
        out.flush();
        file.position(0);
        var in = new DataInputStream(new BufferedInputStream(Channels.newInputStream(file)));
        for (long i = 0; i < count; i++) {
          action.accept(RowVersion.readFrom(in));
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
