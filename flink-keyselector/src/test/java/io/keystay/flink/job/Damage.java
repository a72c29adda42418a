package io.keystay.flink.job;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** What a disk may do to a file of a local copy. */
public enum Damage {
  CUT_SHORT,
  MISSING,
  ZEROED,
  ONE_BIT_FLIPPED,
  /** A table so harmed still opens, since it begins with a block of data. */
  FIRST_BIT_FLIPPED;

  /** Harms the files of the job's local copies whose names match. */
  public void apply(CheckedJob job, String names) throws Exception {
    List<Path> files =
        job.localCopies().stream().filter(f -> f.getFileName().toString().matches(names)).toList();
    assertThat(files).isNotEmpty();
    for (Path file : files) {
      byte[] bytes = Files.readAllBytes(file);
      // A table is a hard link into the live database, which is to stay whole.
      Files.delete(file);
      switch (this) {
        case CUT_SHORT -> Files.write(file, Arrays.copyOf(bytes, bytes.length / 2));
        case MISSING -> {}
        case ZEROED -> Files.write(file, new byte[bytes.length]);
        case ONE_BIT_FLIPPED, FIRST_BIT_FLIPPED -> {
          bytes[this == FIRST_BIT_FLIPPED ? 0 : bytes.length / 2] ^= 1;
          Files.write(file, bytes);
        }
      }
    }
  }
}
