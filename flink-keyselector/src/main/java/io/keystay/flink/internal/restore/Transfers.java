package io.keystay.flink.internal.restore;

import io.keystay.flink.internal.compat.StorageInternals;
import java.io.EOFException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.List;
import java.util.function.LongConsumer;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.StreamStateHandle;
import org.apache.flink.util.ExceptionUtils;

/**
 * Ranged reads from checkpoint storage, for the length of one restore. Any thread may use it.
 *
 * <p>An object store answers each request late and each stream slowly. So ranges that lie close
 * together are read as one, a file's small ranges share a stream, and large ones take several.
 */
public final class Transfers implements AutoCloseable {
  private static final int BUFFER_BYTES = 64 * 1024;
  // Hadoop's S3 client reads through a gap of this size too, but would not tell.
  private static final long WIDEST_GAP_BYTES = 64 * 1024;
  private static final long BYTES_PER_STREAM = 8L << 20;

  /** The whole job waits for the few subtasks that gain key groups; the others fetch nothing. */
  public static final int STREAMS_PER_THREAD = 4;

  private final CloseableRegistry cancellation;
  private final LongConsumer bytesRead;
  private final Workers streams;

  /**
   * Starts threads as work comes.
   *
   * @param threads how many each subtask of stock Flink would use
   * @param cancellation closes the streams in use when the task is cancelled
   * @param bytesRead is told of every byte that is asked of the storage, from any thread
   */
  public Transfers(int threads, CloseableRegistry cancellation, LongConsumer bytesRead) {
    this.cancellation = cancellation;
    this.bytesRead = bytesRead;
    this.streams = new Workers(STREAMS_PER_THREAD * threads);
  }

  /** Copies a whole file of a database into the directory. */
  public void copy(HandleAndLocalPath file, Path directory) throws IOException {
    Path target = directory.resolve(file.getLocalPath());
    copy(file.getHandle(), target, List.of(new ByteRange(0, file.getStateSize())));
  }

  /** Copies the ranges, and maybe the gaps between them, to the same places in the target. */
  public void copy(StreamStateHandle source, Path target, List<ByteRange> ranges)
      throws IOException {
    new RandomAccessFile(target.toFile(), "rw").close(); // Even an empty file must exist.
    var shares = ByteRange.deal(ByteRange.coalesce(ranges, WIDEST_GAP_BYTES), BYTES_PER_STREAM);
    try {
      streams.forEach(shares, share -> stream(source, target, share));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IOException("The restore was interrupted", e);
    } catch (Exception e) {
      ExceptionUtils.rethrowIOException(e);
    }
  }

  private void stream(StreamStateHandle source, Path target, List<ByteRange> ranges)
      throws IOException {
    // A small file comes inside the checkpoint's metadata.
    boolean inline = source.asBytesIfInMemory().isPresent();
    byte[] buffer = new byte[BUFFER_BYTES];
    FSDataInputStream in = source.openInputStream();
    cancellation.registerCloseable(in);
    try (in;
        var out = new RandomAccessFile(target.toFile(), "rw")) {
      for (ByteRange range : ranges) {
        StorageInternals.jump(in, range.start());
        out.seek(range.start());
        for (long left = range.length(); left > 0; ) {
          int count = in.read(buffer, 0, (int) Math.min(buffer.length, left));
          if (count < 0) {
            throw new EOFException(source + " is shorter than its checkpoint says");
          }
          bytesRead.accept(inline ? 0 : count);
          out.write(buffer, 0, count);
          left -= count;
        }
      }
    } finally {
      cancellation.unregisterCloseable(in);
    }
  }

  @Override
  public void close() {
    streams.close();
  }
}
