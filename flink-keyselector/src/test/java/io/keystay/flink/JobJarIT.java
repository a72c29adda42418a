package io.keystay.flink;

import static org.assertj.core.api.Assertions.assertThat;

import com.dynatrace.hash4j.hashing.Hashing;
import io.keystay.flink.job.Backend;
import io.keystay.flink.job.CheckedJob;
import io.keystay.ring.SlotRing;
import io.keystay.testkit.flink.FlinkCluster;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.util.TemporaryClassLoaderContext;
import org.apache.flink.util.function.FunctionUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A cluster needs nothing of Keystay's: it all comes with the job, through the blob server. */
class JobJarIT {
  @TempDir Path directory;

  @Tag("both-versions")
  @ParameterizedTest
  @EnumSource(names = {"HEAP", "ROCKSDB_INCREMENTAL"})
  void rescale_onAClusterWithoutKeystay_isExact(Backend backend) throws Exception {
    List<Path> ofJob =
        Stream.of(Keystay.class, SlotRing.class, Hashing.class, JobJarIT.class)
            .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
            .map(FunctionUtils.uncheckedFunction(url -> Path.of(url.toURI())))
            .toList();
    // A job on the heap must not need RocksDB's classes either.
    List<Path> ofCluster =
        classPath()
            .filter(entry -> !ofJob.contains(entry))
            .filter(entry -> backend != Backend.HEAP || !entry.toString().contains("rocksdb"))
            .toList();
    List<Path> jars = new ArrayList<>();
    for (Path entry : ofJob) {
      jars.add(Files.isDirectory(entry) ? jarOf(entry, jars.size() + ".jar") : entry);
    }

    var flink = new URLClassLoader(urls(ofCluster), ClassLoader.getPlatformClassLoader());
    var client = new URLClassLoader(urls(jars), flink);
    assertThat(flink.getResource("io/keystay/flink/Keystay.class")).isNull();
    try (var context = TemporaryClassLoaderContext.of(flink)) {
      var driver = client.loadClass(Driver.class.getName()).getConstructors()[0];
      assertThat(((Callable<?>) driver.newInstance(backend.name(), jars)).call())
          .as("key groups gained")
          .isEqualTo(128L / 3);
    }
  }

  @Test
  void classPath_hasNoKafka() {
    assertThat(classPath())
        .isNotEmpty()
        .noneMatch(e -> e.getFileName().toString().contains("kafka"));
  }

  private static Stream<Path> classPath() {
    return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator)).map(Path::of);
  }

  private static URL[] urls(List<Path> entries) {
    return entries.stream()
        .map(FunctionUtils.uncheckedFunction(entry -> entry.toUri().toURL()))
        .toArray(URL[]::new);
  }

  private Path jarOf(Path classes, String name) {
    Path jar = directory.resolve(name);
    String[] arguments = {"-cf", jar.toString(), "-C", classes.toString(), "."};
    assertThat(ToolProvider.findFirst("jar").orElseThrow().run(System.out, System.err, arguments))
        .isZero();
    return jar;
  }

  /** Runs in the client's class loader, which the cluster's cannot see. */
  public record Driver(String backend, List<Path> jars) implements Callable<Long> {
    @Override
    public Long call() throws Exception {
      try (var cluster = FlinkCluster.start(3);
          var job = new CheckedJob(cluster, Backend.valueOf(backend))) {
        StreamGraph graph;
        try (var context = TemporaryClassLoaderContext.of(getClass().getClassLoader())) {
          graph = job.graph(2);
        }
        jars.forEach(jar -> graph.addJar(new org.apache.flink.core.fs.Path(jar.toUri())));
        long gained = job.start(graph).rescale(3).flink().total("keyGroupsGained");
        job.finish().assertExact();
        return gained;
      }
    }
  }
}
