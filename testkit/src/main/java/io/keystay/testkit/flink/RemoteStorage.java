package io.keystay.testkit.flink;

import java.io.BufferedInputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.time.Duration;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.local.LocalFileSystem;

/**
 * Checkpoint storage on local disk, whose reads are counted and can be slowed to those of an object
 * store. Flink shares one file system in a JVM, so the count and the speed are global.
 */
public final class RemoteStorage extends LocalFileSystem {
  private static final String SCHEME = "remote";
  private static final LongAdder BYTES_READ = new LongAdder();
  private static volatile Speed speed = Speed.DISK;

  /**
   * How fast one stream reads.
   *
   * @param latency the wait for the first byte, and again after each seek
   */
  public record Speed(Duration latency, double bytesPerSecond) {
    public static final Speed DISK = new Speed(Duration.ZERO, Double.POSITIVE_INFINITY);
  }

  private RemoteStorage() {}

  /** Returns the address in this storage of a local file or folder. */
  public static String uriOf(java.nio.file.Path path) {
    return SCHEME + "://" + path.toAbsolutePath();
  }

  /** Returns how many bytes this JVM has read so far. */
  public static long bytesRead() {
    return BYTES_READ.sum();
  }

  /** Sets the speed of the streams that are opened from now on. */
  public static void setSpeed(Speed newSpeed) {
    speed = newSpeed;
  }

  @Override
  public URI getUri() {
    return URI.create(SCHEME + ":///");
  }

  @Override
  public FSDataInputStream open(Path path) throws IOException {
    return new Input(pathToFile(path), speed);
  }

  /** Buffered, as the streams of object stores are. */
  private static final class Input extends FSDataInputStream {
    private final FileInputStream file;
    private final Speed speed;
    private InputStream buffered;
    private long position;
    private long requestStart;
    private long requestBytes;

    Input(File path, Speed speed) throws IOException {
      this.file = new FileInputStream(path);
      this.speed = speed;
      this.buffered = request();
    }

    @Override
    public int read() throws IOException {
      int value = buffered.read();
      advance(value < 0 ? 0 : 1);
      return value;
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
      int count = buffered.read(target, offset, length);
      advance(Math.max(count, 0));
      return count;
    }

    @Override
    public void seek(long target) throws IOException {
      if (target != position) {
        file.getChannel().position(target);
        position = target;
        buffered = request();
      }
    }

    @Override
    public long getPos() {
      return position;
    }

    @Override
    public void close() throws IOException {
      file.close();
    }

    private void advance(int bytes) {
      position += bytes;
      BYTES_READ.add(bytes);
    }

    private InputStream request() {
      requestStart = System.nanoTime() + speed.latency().toNanos();
      requestBytes = 0;
      return new BufferedInputStream(
          new FilterInputStream(file) {
            @Override
            public int read(byte[] target, int offset, int length) throws IOException {
              int count = super.read(target, offset, length);
              requestBytes += Math.max(count, 0);
              long due = requestStart + (long) (1e9 * requestBytes / speed.bytesPerSecond());
              LockSupport.parkNanos(due - System.nanoTime());
              return count;
            }
          });
    }
  }

  /** Flink finds this as a service. */
  public static final class Factory implements FileSystemFactory {
    @Override
    public String getScheme() {
      return SCHEME;
    }

    @Override
    public FileSystem create(URI uri) {
      return new RemoteStorage();
    }
  }
}
