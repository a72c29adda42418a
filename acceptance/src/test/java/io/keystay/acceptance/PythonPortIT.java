package io.keystay.acceptance;

import static io.keystay.acceptance.Program.PYTHON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import org.junit.jupiter.api.Test;

class PythonPortIT {
  @Test
  void port_writtenFromTheSpecification_reproducesItsVectors() throws IOException {
    assumeTrue(
        Program.succeeds(PYTHON, "-c", "import xxhash"),
        "Set PYTHON to a Python 3.10 or later that has the xxhash package");

    Program check =
        Program.run("", PYTHON, "../examples/python/check_vectors.py", "../docs/placement.md");

    assertThat(check.output()).isEqualToIgnoringNewLines("129 vectors match");
  }
}
