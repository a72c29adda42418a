package io.keystay.flink.internal.restore;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import org.apache.flink.core.fs.CloseableRegistry;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.runtime.state.filesystem.FileStateHandle;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TransfersTest {
  private final LongAdder counted = new LongAdder();
  private final AtomicInteger opened = new AtomicInteger();
  @TempDir Path directory;

  @Test
  void copy_smallRanges_shareAStreamAndCountTheGapsThatItReads() throws IOException {
    copyAndCheck(
        3_000_000,
        new ByteRange(2_000_000, 2_000_100),
        new ByteRange(0, 100),
        new ByteRange(50, 80),
        new ByteRange(900, 1000));

    assertThat(opened).hasValue(1);
    assertThat(counted.sum()).isEqualTo(1000 + 100);
  }

  @Test
  void copy_largeRange_takesSeveralStreams() throws IOException {
    copyAndCheck(20_000_000, new ByteRange(7, 20_000_000));

    assertThat(opened).hasValue(3);
    assertThat(counted.sum()).isEqualTo(20_000_000 - 7);
  }

  private void copyAndCheck(int size, ByteRange... ranges) throws IOException {
    byte[] bytes = new byte[size];
    new Random(1).nextBytes(bytes);
    Path remote = Files.write(directory.resolve("remote"), bytes);
    @SuppressWarnings("serial")
    var source =
        new FileStateHandle(new org.apache.flink.core.fs.Path(remote.toUri()), size) {
          @Override
          public FSDataInputStream openInputStream() throws IOException {
            opened.incrementAndGet();
            return super.openInputStream();
          }
        };
    try (var transfers = new Transfers(1, new CloseableRegistry(), counted::add)) {
      transfers.copy(source, directory.resolve("local"), List.of(ranges));
    }

    byte[] local = Files.readAllBytes(directory.resolve("local"));
    for (ByteRange range : ranges) {
      int start = (int) range.start();
      int end = (int) range.end();
      assertThat(Arrays.mismatch(local, start, end, bytes, start, end)).isEqualTo(-1);
    }
  }
}
