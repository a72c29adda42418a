package io.keystay.flink.internal.restore;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.function.LongConsumer;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.runtime.state.PhysicalStateHandleID;
import org.apache.flink.runtime.state.StreamStateHandle;

/**
 * A file to restore from, which counts the bytes read and buffers them. Flink deserializes straight
 * from the stream, which on a local disk costs a system call for every few bytes.
 */
public record BufferedHandle(StreamStateHandle file, LongConsumer bytesRead)
    implements StreamStateHandle {
  private static final int BUFFER_BYTES = 8192;

  @Override
  public FSDataInputStream openInputStream() throws IOException {
    return new Input(
        file.openInputStream(), file.asBytesIfInMemory().isPresent() ? inline -> {} : bytesRead);
  }

  @Override
  public Optional<byte[]> asBytesIfInMemory() {
    return Optional.empty();
  }

  @Override
  public PhysicalStateHandleID getStreamStateHandleID() {
    return file.getStreamStateHandleID();
  }

  @Override
  public long getStateSize() {
    return file.getStateSize();
  }

  @Override
  public void discardState() {
    throw new UnsupportedOperationException("A restore does not own its files");
  }

  private static final class Input extends FSDataInputStream {
    private final FSDataInputStream in;
    private final LongConsumer bytesRead;
    private final ByteBuffer buffer = ByteBuffer.allocate(BUFFER_BYTES).limit(0);
    private long bufferStart;

    Input(FSDataInputStream in, LongConsumer bytesRead) {
      this.in = in;
      this.bytesRead = bytesRead;
    }

    @Override
    public int read() throws IOException {
      return fill() ? Byte.toUnsignedInt(buffer.get()) : -1;
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
      // Some serializers take a short read for the end of the file.
      int done = 0;
      while (done < length && fill()) {
        int count = Math.min(length - done, buffer.remaining());
        buffer.get(target, offset + done, count);
        done += count;
      }
      return done == 0 && length > 0 ? -1 : done;
    }

    @Override
    public void seek(long position) throws IOException {
      if (position >= bufferStart && position <= bufferStart + buffer.limit()) {
        buffer.position((int) (position - bufferStart));
      } else {
        in.seek(position);
        bufferStart = position;
        buffer.limit(0);
      }
    }

    @Override
    public long getPos() {
      return bufferStart + buffer.position();
    }

    @Override
    public void close() throws IOException {
      in.close();
    }

    private boolean fill() throws IOException {
      if (!buffer.hasRemaining()) {
        int count = in.readNBytes(buffer.array(), 0, BUFFER_BYTES);
        bytesRead.accept(count);
        bufferStart += buffer.limit();
        buffer.clear().limit(count);
      }
      return buffer.hasRemaining();
    }
  }
}
