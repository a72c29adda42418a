package io.keystay.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import org.junit.jupiter.api.Test;

class PythonPortIT {
  private static final String PYTHON = System.getenv().getOrDefault("PYTHON", "python3");

  @Test
  void port_writtenFromTheSpecification_reproducesItsVectors() throws IOException {
    assumeTrue(hasXxhash(), "Set PYTHON to a Python 3.10 or later that has the xxhash package");

    Program check =
        Program.run("", PYTHON, "../examples/python/check_vectors.py", "../docs/placement.md");

    assertThat(check.output()).isEqualToIgnoringNewLines("129 vectors match");
  }

  private static boolean hasXxhash() {
    try {
      return Program.run("", PYTHON, "-c", "import xxhash").exitCode() == 0;
    } catch (IOException noPython) {
      return false;
    }
  }
}
