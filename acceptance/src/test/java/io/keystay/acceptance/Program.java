package io.keystay.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;

/** A program that has run to its end. */
record Program(int exitCode, String output) {
  static final String PYTHON = System.getenv().getOrDefault("PYTHON", "python3");

  /** Returns whether the program is installed, and ends well. */
  static boolean succeeds(String... command) {
    try {
      return run("", command).exitCode() == 0;
    } catch (IOException notInstalled) {
      return false;
    }
  }

  static Program run(String input, String... command) throws IOException {
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    try (var standardInput = process.getOutputStream()) {
      standardInput.write(input.getBytes(UTF_8));
    }
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    return new Program(process.onExit().join().exitValue(), output);
  }
}
