package io.keystay.examples.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.testkit.Broker;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GrowStreamsApplicationIT {
  @Test
  void run_onARealBroker_keepsEveryCount(@TempDir Path stateDirectory) {
    var output = new ByteArrayOutputStream();

    GrowStreamsApplication.run(
        Broker.shared(), stateDirectory, new PrintStream(output, true, UTF_8));

    assertThat(output.toString(UTF_8))
        .contains("from 12 to 13 partitions")
        .containsPattern("Store 'counts' has [78]\\d\\d rows to move")
        .containsPattern("10.000 of 10.000 pages");
  }
}
