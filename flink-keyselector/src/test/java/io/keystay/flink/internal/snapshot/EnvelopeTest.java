package io.keystay.flink.internal.snapshot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.keystay.flink.internal.assignment.Ownership;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.concurrent.FutureTask;
import org.apache.flink.runtime.state.IncrementalRemoteKeyedStateHandle;
import org.apache.flink.runtime.state.KeyGroupRangeOffsets;
import org.apache.flink.runtime.state.KeyGroupsStateHandle;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SnapshotResult;
import org.apache.flink.runtime.state.StateUtil;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EnvelopeTest {
  private static final Ownership WRITER =
      new Ownership(128, 5, 4, BitSet.valueOf(new long[] {0b1010}));

  @TempDir Path directory;

  @Test
  void seal_heapSnapshot_writesTheDocumentedHeader() throws IOException {
    assertThat(HexFormat.of().formatHex(headerOf(sealed())))
        .isEqualTo(
            "4b535459 0001 48 00000080 00000005 00000004 0000 00000002".replace(" ", "")
                + "0001 000000000000000a 0003 000000000000001e".replace(" ", ""));
  }

  @Test
  void open_laterFormat_isRefused() throws IOException {
    KeyedStateHandle envelope = sealed();
    headerOf(envelope)[5] = 2;

    assertThatIOException()
        .isThrownBy(() -> Envelope.open(envelope))
        .withMessageContaining("has Keystay's format 2, and this release reads format 1");
  }

  @Test
  void abort_afterTheSnapshotIsWritten_deletesItsFile() throws Exception {
    SnapshotResult<KeyedStateHandle> written = heapSnapshot();
    var future = new SealingFuture(new FutureTask<>(() -> written), 7, WRITER);
    future.run();

    StateUtil.discardStateFuture(future);

    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void abort_beforeTheSnapshotIsWritten_cancelsIt() throws Exception {
    var snapshot = new FutureTask<>(this::heapSnapshot);

    StateUtil.discardStateFuture(new SealingFuture(snapshot, 7, WRITER));

    assertThat(snapshot).isCancelled();
  }

  private KeyedStateHandle sealed() throws IOException {
    return Envelope.seal(heapSnapshot(), 7, WRITER).getJobManagerOwnedSnapshot();
  }

  private SnapshotResult<KeyedStateHandle> heapSnapshot() throws IOException {
    Path file = Files.write(directory.resolve("heap"), new byte[40]);
    return SnapshotResult.of(
        new KeyGroupsStateHandle(
            new KeyGroupRangeOffsets(1, 3, new long[] {10, 20, 30}),
            new FileStateHandle(new org.apache.flink.core.fs.Path(file.toUri()), 40)));
  }

  private static byte[] headerOf(KeyedStateHandle envelope) {
    var carrier = (IncrementalRemoteKeyedStateHandle) envelope;
    return carrier.getMetaDataStateHandle().asBytesIfInMemory().orElseThrow();
  }
}
