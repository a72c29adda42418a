package io.keystay.flink.internal.restore;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Arrays;
import java.util.Random;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.runtime.state.memory.ByteStreamStateHandle;
import org.junit.jupiter.api.Test;

class BufferedHandleTest {
  @Test
  void read_afterRandomSeeks_givesTheFilesBytes() throws IOException {
    var random = new Random(1);
    byte[] file = new byte[50_000];
    random.nextBytes(file);
    var handle = new BufferedHandle(new ByteStreamStateHandle("file", file), bytes -> {});

    try (FSDataInputStream in = handle.openInputStream()) {
      int position = 0;
      for (int step = 0; step < 3000; step++) {
        assertThat(in.getPos()).isEqualTo(position);
        switch (random.nextInt(3)) {
          case 0 -> {
            position = Math.floorMod(position + random.nextInt(-9000, 9000), file.length + 1);
            in.seek(position);
          }
          case 1 ->
              assertThat(in.read())
                  .isEqualTo(position < file.length ? Byte.toUnsignedInt(file[position++]) : -1);
          default -> {
            int length = random.nextInt(12_000);
            int end = Math.min(position + length, file.length);
            assertThat(in.readNBytes(length)).isEqualTo(Arrays.copyOfRange(file, position, end));
            position = end;
          }
        }
      }
    }
  }
}
