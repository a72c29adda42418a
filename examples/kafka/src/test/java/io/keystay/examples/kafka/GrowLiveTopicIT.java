package io.keystay.examples.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.testkit.Broker;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.Test;

class GrowLiveTopicIT {
  @Test
  void run_onARealBroker_losesAndReordersNothing() {
    var output = new ByteArrayOutputStream();

    GrowLiveTopic.run(Broker.shared(), new PrintStream(output, true, UTF_8));

    assertThat(output.toString(UTF_8))
        .contains("from 12 to 13 partitions", "Coordinated producers wrote all")
        .containsPattern("[1-3]\\d of 260 keys moved")
        .contains(
            "'shipping' missed 0, and got 0 keys out", "'billing' missed 0, and got 0 keys out");
  }
}
