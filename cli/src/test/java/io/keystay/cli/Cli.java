package io.keystay.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** What one run of the command, in this process, printed and exited with. */
public record Cli(int exitCode, String out, String err) {
  /** Runs the command. Each argument is given as its {@code toString()}. */
  public static Cli run(Object... args) {
    var out = new StringWriter();
    var err = new StringWriter();
    String[] words = Arrays.stream(args).map(Object::toString).toArray(String[]::new);
    int exitCode = KeystayCommand.run(new PrintWriter(out), new PrintWriter(err), words);
    return new Cli(exitCode, out.toString(), err.toString());
  }

  /** Runs a copy of the packaged jar in a folder, in a small heap, with so many keys piped in. */
  public static Cli runJar(
      Path folder, Map<String, String> environment, int keysOnInput, String... arguments)
      throws IOException, InterruptedException {
    Path jar = Files.createTempDirectory(folder, "bin").resolve("keystay.jar");
    Files.copy(Path.of(System.getProperty("keystay.jar")), jar);
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    List<String> command = new ArrayList<>(List.of(java, "-Xmx256m", "-jar", jar.toString()));
    command.addAll(List.of(arguments));
    Path out = folder.resolve("out");
    Path err = folder.resolve("err");
    var builder = new ProcessBuilder(command).directory(folder.toFile());
    // Java announces these on standard error.
    builder.environment().keySet().removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"));
    builder.environment().putAll(environment);
    Process process = builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
    try {
      try (Writer input = process.outputWriter(UTF_8)) {
        for (int i = 0; i < keysOnInput; i++) {
          input.write("user-" + i + "\n");
        }
      }
      return new Cli(process.waitFor(), Files.readString(out), Files.readString(err));
    } finally {
      process.destroy();
    }
  }

  /** Asserts that the command succeeded in silence on standard error, and returns its output. */
  public String output() {
    assertThat(err).isEmpty();
    assertThat(exitCode).isZero();
    return out;
  }

  /** Returns the {@link #output} of a command that was given {@code --json}. */
  public JsonNode json() {
    try {
      return new ObjectMapper().readTree(output());
    } catch (JsonProcessingException e) {
      throw new AssertionError("Not JSON: " + out, e);
    }
  }

  /** Asserts that the command failed with one line on standard error, and returns that line. */
  public String failure() {
    assertThat(exitCode).as("exit code, after printing: %s", out).isNotZero();
    assertThat(err).startsWith("keystay: ").hasLineCount(1).doesNotContain("Exception");
    return err.strip();
  }
}
