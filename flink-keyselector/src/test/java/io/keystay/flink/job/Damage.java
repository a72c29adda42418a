package io.keystay.flink.job;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** What a disk may do to the local copies of a job's checkpoint. */
public enum Damage {
  DATA_CUT_SHORT,
  DATA_MISSING,
  DATA_ZEROED,
  INDEX_CUT_SHORT;

  /** Harms all copies that there are. */
  public void apply(CheckedJob job) throws IOException {
    List<Path> files = job.localCopies().stream().filter(this::hits).toList();
    assertThat(files).isNotEmpty();
    for (Path file : files) {
      byte[] bytes = Files.readAllBytes(file);
      // A table is a hard link into the live database, which is to stay whole.
      Files.delete(file);
      switch (this) {
        case DATA_CUT_SHORT, INDEX_CUT_SHORT ->
            Files.write(file, Arrays.copyOf(bytes, bytes.length / 2));
        case DATA_ZEROED -> Files.write(file, new byte[bytes.length]);
        case DATA_MISSING -> {}
      }
    }
  }

  private boolean hits(Path file) {
    return file.endsWith("_task_state_snapshot") == (this == INDEX_CUT_SHORT);
  }
}
