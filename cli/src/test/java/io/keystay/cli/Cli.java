package io.keystay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Arrays;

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
