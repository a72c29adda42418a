package io.keystay.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.dynatrace.hash4j.hashing.Hashing;
import io.keystay.flink.job.Backend;
import io.keystay.flink.job.CheckedJob;
import io.keystay.flink.job.RunningFlink;
import io.keystay.ring.SlotRing;
import io.keystay.testkit.flink.FlinkCluster;
import io.keystay.testkit.flink.FlinkJob;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.TemporaryClassLoaderContext;
import org.apache.flink.util.function.FunctionUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Keystay may come with the job, through the blob server, or lie in the cluster's lib folder. */
class JobJarIT {
  @TempDir Path directory;

  @Tag("core")
  @ParameterizedTest
  @EnumSource(names = {"HEAP", "ROCKSDB_INCREMENTAL"})
  void rescale_onAClusterWithoutKeystay_isExact(Backend backend) throws Exception {
    // The older RocksDB crashes a JVM in which two class loaders have used it.
    assumeTrue(backend == Backend.HEAP || RunningFlink.isAtLeast("2.0"));
    List<Path> ofJob = homesOf(Keystay.class, SlotRing.class, Hashing.class, JobJarIT.class);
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

  /** As in the SQL client, the job is text and brings no jar. */
  @Test
  void rescale_sqlOnAClusterWithTheLibJar_keepsItsState() throws Exception {
    String lib = System.getProperty("lib.jar");
    assumeTrue(lib != null, "The jar is built by mvn verify");
    List<Path> replaced = homesOf(Keystay.class, SlotRing.class, Hashing.class);
    String ofCluster =
        Stream.concat(classPath().filter(e -> !replaced.contains(e)), Stream.of(lib))
            .map(Object::toString)
            .collect(Collectors.joining(File.pathSeparator));

    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    Process process =
        new ProcessBuilder(
                java, "-XX:TieredStopAtLevel=1", "-cp", ofCluster, SqlDriver.class.getName())
            .redirectErrorStream(true)
            .start();
    assertThat(process.inputReader().lines().toList()).contains("gained " + 128 / 3);
  }

  @Test
  void classPath_hasNoKafka() {
    assertThat(classPath())
        .isNotEmpty()
        .noneMatch(e -> e.getFileName().toString().contains("kafka"));
  }

  private static List<Path> homesOf(Class<?>... types) {
    return Stream.of(types)
        .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
        .map(FunctionUtils.uncheckedFunction(url -> Path.of(url.toURI())))
        .toList();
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

  /** Names Keystay only in the configuration of the cluster. */
  static final class SqlDriver {
    private SqlDriver() {}

    public static void main(String[] unused) {
      try (var cluster =
          FlinkCluster.start(3, "state.backend.type=io.keystay.flink.KeystayBackendFactory")) {
        var env =
            StreamExecutionEnvironment.getExecutionEnvironment(
                cluster.jobConfig("parallelism.default=2"));
        var sql = StreamTableEnvironment.create(env);
        sql.executeSql("CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen')");
        sql.executeSql("CREATE TABLE counts (n INT, c BIGINT) WITH ('connector' = 'blackhole')");
        sql.createStatementSet()
            .addInsertSql("INSERT INTO counts SELECT n, COUNT(*) FROM numbers GROUP BY n")
            .attachAsDataStream();
        try (FlinkJob job = cluster.submit(env)) {
          job.checkpoint();
          job.rescale(3);
          System.out.println("gained " + job.total("keyGroupsGained"));
        }
      } catch (Exception | AssertionError e) {
        System.out.println(ExceptionUtils.stringifyException(e));
      }
      System.exit(0);
    }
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
        job.start(graph, jars.toArray(Path[]::new));
        long gained = job.rescale(3).flink().total("keyGroupsGained");
        job.finish().assertExact();
        return gained;
      }
    }
  }
}
