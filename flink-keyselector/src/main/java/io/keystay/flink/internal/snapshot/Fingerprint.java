package io.keystay.flink.internal.snapshot;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.apache.flink.runtime.state.IncrementalLocalKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells whether a local copy is still the one that was written with a snapshot. Flink checks
 * nothing, and would restore a changed byte of a heap snapshot as changed state.
 *
 * <p>RocksDB's tables and blobs are left out: they are large, and have checksums of their own.
 */
final class Fingerprint {
  private static final Logger LOG = LoggerFactory.getLogger(Fingerprint.class);

  private Fingerprint() {}

  /** Returns the copy's id and a checksum of its files, or nothing if they cannot be read. */
  static Optional<String> of(KeyedStateHandle copy) {
    var sum = new CRC32C();
    try {
      if (copy instanceof IncrementalLocalKeyedStateHandle database) {
        add(database.getMetaDataStateHandle().openInputStream(), sum);
        try (Stream<Path> files = Files.list(database.getDirectoryStateHandle().getDirectory())) {
          for (Path file : files.filter(Fingerprint::isSmall).sorted().toList()) {
            add(Files.newInputStream(file), sum);
          }
        }
      } else {
        add(((KeyGroupsStateHandle) copy).openInputStream(), sum);
      }
    } catch (IOException e) {
      LOG.warn("Could not read the local copy {}, so it will not be used", copy, e);
      return Optional.empty();
    }
    return Optional.of(copy.getStateHandleId().getKeyString() + ":" + sum.getValue());
  }

  private static void add(InputStream file, CRC32C sum) throws IOException {
    try (file) {
      // Eight times as large as that of transferTo, since a restart waits for this.
      byte[] buffer = new byte[64 * 1024];
      for (int count; (count = file.read(buffer)) > 0; ) {
        sum.update(buffer, 0, count);
      }
    }
  }

  private static boolean isSmall(Path file) {
    return !file.toString().endsWith(".sst") && !file.toString().endsWith(".blob");
  }
}
