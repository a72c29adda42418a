package io.keystay.benchmarks.harness;

import io.keystay.testkit.KeyStreams;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the person who runs a comparison asked for.
 *
 * @param quick whether to use small inputs, which shows that a comparison works and little more
 * @param traceFolder a folder of recorded key streams, each named {@code NAME.txt.gz}
 */
public record Setup(boolean quick, @Nullable Path traceFolder) {
  private static final String TRACE_SUFFIX = ".txt.gz";

  /** Returns the first value in a full run and the second in a quick one. */
  public <T> T pick(T inFull, T inQuick) {
    return quick ? inQuick : inFull;
  }

  /** Returns the recorded key streams by name; none if no folder was given. */
  public Map<String, List<String>> traces() throws IOException {
    Map<String, List<String>> traces = new TreeMap<>();
    if (traceFolder != null) {
      try (Stream<Path> files = Files.list(traceFolder)) {
        for (Path file : files.filter(f -> f.toString().endsWith(TRACE_SUFFIX)).toList()) {
          traces.put(
              file.getFileName().toString().replace(TRACE_SUFFIX, ""), KeyStreams.read(file));
        }
      }
    }
    return traces;
  }
}
