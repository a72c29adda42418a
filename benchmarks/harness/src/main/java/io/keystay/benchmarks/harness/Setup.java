package io.keystay.benchmarks.harness;

import io.keystay.testkit.KeyStreams;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the person who runs a comparison asked for.
 *
 * @param quick whether to use small inputs, which shows that a comparison works and little more
 * @param traceFolder a folder of recorded key streams, each named {@code NAME.txt.gz}
 * @param jdks the homes of the JDKs to time lookups on, the running one first
 */
public record Setup(boolean quick, @Nullable Path traceFolder, List<Path> jdks) {
  private static final String TRACE_SUFFIX = ".txt.gz";

  /** Returns the first value in a full run and the second in a quick one. */
  public <T> T pick(T inFull, T inQuick) {
    return quick ? inQuick : inFull;
  }

  /** Returns a setup for each JDK after the first, in which {@link Jmh} runs on that JDK. */
  public List<Setup> otherJdks() {
    return jdks.stream().skip(1).map(jdk -> new Setup(quick, traceFolder, List.of(jdk))).toList();
  }

  /** Returns the name of the JDK that {@link Jmh} runs on, such as "JDK 17". */
  public String jdkName() throws IOException {
    var release = new Properties();
    try (Reader reader = Files.newBufferedReader(jdks.get(0).resolve("release"))) {
      release.load(reader);
    }
    return "JDK "
        + Runtime.Version.parse(release.getProperty("JAVA_VERSION", "").replace("\"", ""))
            .feature();
  }

  /** Returns the recorded key streams by name; none if no folder was given. */
  public Map<String, List<String>> traces() throws IOException {
    Map<String, List<String>> traces = new TreeMap<>();
    traceFiles().forEach((name, file) -> traces.put(name, KeyStreams.read(file)));
    return traces;
  }

  /** Returns the files of the recorded key streams by name. */
  public Map<String, Path> traceFiles() throws IOException {
    Map<String, Path> traces = new TreeMap<>();
    if (traceFolder != null) {
      try (Stream<Path> files = Files.list(traceFolder)) {
        files
            .filter(file -> file.toString().endsWith(TRACE_SUFFIX))
            .forEach(
                file -> traces.put(file.getFileName().toString().replace(TRACE_SUFFIX, ""), file));
      }
    }
    return traces;
  }
}
