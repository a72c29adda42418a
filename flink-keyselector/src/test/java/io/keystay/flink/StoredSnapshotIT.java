package io.keystay.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.keystay.flink.job.Backend;
import io.keystay.flink.job.CheckedJob;
import io.keystay.flink.job.RunningFlink;
import io.keystay.flink.job.SharedCluster;
import io.keystay.testkit.flink.FlinkCluster;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.Locale;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Native savepoints from earlier releases of Keystay and of Flink, which every later one must
 * restore.
 */
@ExtendWith(SharedCluster.class)
class StoredSnapshotIT {
  private static final Path FIXTURES = Path.of("src/test/snapshots");
  private static final int KEYS = 40;
  private static final int ROUNDS = 3;

  private final FlinkCluster cluster;
  @TempDir Path directory;

  StoredSnapshotIT(FlinkCluster cluster) {
    this.cluster = cluster;
  }

  @Tag("core")
  @ParameterizedTest
  @CsvSource({
    "0.1.0, HEAP, 3",
    "0.1.0, HEAP, 2",
    "0.1.0, ROCKSDB_INCREMENTAL, 3",
    "0.1.0, ROCKSDB_INCREMENTAL, 2",
    "flink-1.20, HEAP, 3",
    "flink-1.20, ROCKSDB_INCREMENTAL, 3",
    "flink-1.20, ROCKSDB_INCREMENTAL, 2"
  })
  void restore_savepointOfARelease_isExact(String release, Backend backend, int parallelism)
      throws Exception {
    var savepoint = unpack(release, backend);
    try (var job = job(backend).restore(savepoint.toString(), ROUNDS, parallelism).feed()) {
      assertThat(job.restores()).isOne();
      job.finish().assertExact();
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"HEAP", "ROCKSDB_INCREMENTAL"})
  void export_savepointOfARelease_isExactInStockFlink(Backend backend) throws Exception {
    var savepoint = unpack("0.1.0", backend);
    String exported = directory.resolve("exported").toString();
    ExportSavepoint.main(new String[] {savepoint.toString(), exported});
    try (var job = job(backend).keystay(false).restore(exported, ROUNDS, 3).feed()) {
      job.finish().assertExact();
    }
  }

  /** Adds fixtures, for a release that changes the format: -Dfixtures.release=VERSION. */
  @EnabledIfSystemProperty(named = "fixtures.release", matches = ".+")
  @ParameterizedTest
  @EnumSource(names = {"HEAP", "ROCKSDB_INCREMENTAL"})
  void write(Backend backend) throws Exception {
    Path fixture = fixture(System.getProperty("fixtures.release"), backend);
    assertThat(fixture).doesNotExist();
    try (var job = job(backend).start(2).rescale(3)) {
      String savepoint = job.flink().savepoint(SavepointFormatType.NATIVE);
      FileUtils.compressDirectory(flink(Path.of(URI.create(savepoint).getPath())), flink(fixture));
    }
  }

  /** Flink does not read the metadata of its later releases, and 0.1.0 ran on 2.2. */
  private org.apache.flink.core.fs.Path unpack(String release, Backend backend) throws IOException {
    assumeTrue(release.equals("flink-1.20") || RunningFlink.isAtLeast("2.2"));
    return FileUtils.expandDirectory(flink(fixture(release, backend)), flink(directory));
  }

  private CheckedJob job(Backend backend) throws Exception {
    return new CheckedJob(cluster, backend).keys(KEYS).withoutPayload();
  }

  private static Path fixture(String release, Backend backend) {
    return FIXTURES.resolve(release + "-" + backend.name().toLowerCase(Locale.ROOT) + ".zip");
  }

  private static org.apache.flink.core.fs.Path flink(Path path) {
    return new org.apache.flink.core.fs.Path(path.toString());
  }
}
