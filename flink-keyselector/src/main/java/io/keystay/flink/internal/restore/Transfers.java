package io.keystay.flink.internal.restore;

import java.io.EOFException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.function.LongConsumer;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.runtime.state.IncrementalKeyedStateHandle.HandleAndLocalPath;
import org.apache.flink.runtime.state.StreamStateHandle;

/**
 * Ranged reads from checkpoint storage.
 *
 * @param cancellation closes a stream in use when the task is cancelled
 * @param bytesRead is told of every byte, from any thread
 */
public record Transfers(CloseableRegistry cancellation, LongConsumer bytesRead) {
  private static final int BUFFER_BYTES = 64 * 1024;

  /** Copies a whole file of a database into the directory. */
  public void copy(HandleAndLocalPath file, Path directory) throws IOException {
    copy(file.getHandle(), directory.resolve(file.getLocalPath()), 0, file.getStateSize());
  }

  /** Copies the bytes from {@code start} up to {@code end} to the same place in the target. */
  public void copy(StreamStateHandle source, Path target, long start, long end) throws IOException {
    try (var out = new RandomAccessFile(target.toFile(), "rw")) {
      if (start >= end) {
        return;
      }
      // A small file comes inside the checkpoint's metadata.
      boolean inline = source.asBytesIfInMemory().isPresent();
      FSDataInputStream in = source.openInputStream();
      cancellation.registerCloseable(in);
      try (in) {
        in.seek(start);
        out.seek(start);
        byte[] buffer = new byte[BUFFER_BYTES];
        for (long left = end - start; left > 0; ) {
          int count = in.read(buffer, 0, (int) Math.min(buffer.length, left));
          if (count < 0) {
            throw new EOFException(source + " is shorter than its checkpoint says");
          }
          bytesRead.accept(inline ? 0 : count);
          out.write(buffer, 0, count);
          left -= count;
        }
      } finally {
        cancellation.unregisterCloseable(in);
      }
    }
  }
}
