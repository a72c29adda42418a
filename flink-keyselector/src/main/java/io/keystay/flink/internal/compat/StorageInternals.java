package io.keystay.flink.internal.compat;

import java.io.IOException;
import org.apache.flink.core.fs.FSDataInputStream;

/** The streams of Flink's file systems. */
public final class StorageInternals {
  private StorageInternals() {}

  /**
   * Moves to a position without fetching what lies before it. The streams of Flink's S3 and Hadoop
   * plug-ins would read their way through any distance of up to a megabyte.
   */
  public static void jump(FSDataInputStream in, long position) throws IOException {
    // By name, since a plug-in has a class loader of its own.
    if (in.getClass().getSimpleName().equals("HadoopDataInputStream")) {
      try {
        in.getClass().getMethod("forceSeek", long.class).invoke(in, position);
      } catch (ReflectiveOperationException e) {
        throw new IOException("Could not seek to " + position, e);
      }
    } else {
      in.seek(position);
    }
  }
}
