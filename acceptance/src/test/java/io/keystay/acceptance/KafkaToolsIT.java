package io.keystay.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import io.keystay.testkit.ConnectWorker;
import io.keystay.testkit.KeyStreams;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The drop-in jar in Kafka's own programs, each in a JVM of its own. */
class KafkaToolsIT {
  private static final List<String> KEYS = KeyStreams.uniform(1_000, 200, 1);

  private final Broker broker = Broker.shared();
  private final String topic = broker.createTopic(broker.uniqueName("orders"), 12);

  @TempDir Path folder;

  @Test
  void consoleProducer_withTheTwoSettings_placesByKeystay() throws IOException {
    Program console =
        Program.run(
            KEYS.stream().map(key -> key + "\tvalue\n").collect(Collectors.joining()),
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "--class-path=" + System.getProperty("java.class.path"),
            "org.apache.kafka.tools.ConsoleProducer",
            "--bootstrap-server=" + broker.bootstrapServers(),
            "--topic=" + topic,
            "--reader-property=parse.key=true",
            "--command-property=partitioner.class=io.keystay.kafka.KeystayPartitioner",
            "--command-property=keystay.base.partitions=new");

    assertThat(console.exitCode()).as(console.output()).isZero();
    assertPlacedByKeystay();
  }

  @Test
  void connectWorker_withTheOverridesOnAConnector_placesByKeystay() throws IOException {
    List<String> connector =
        List.of(
            "name=keys",
            "connector.class=" + KeysConnector.class.getName(),
            "keys=" + String.join(",", KEYS),
            "topic=" + topic,
            "producer.override.partitioner.class=io.keystay.kafka.KeystayPartitioner",
            "producer.override.keystay.base.partitions=new");

    try (var process = ConnectWorker.start(broker, folder, List.of(), connector)) {
      Await.until(
          "the worker's records",
          () -> {
            assertThat(process.isAlive()).as(process.output()).isTrue();
            return broker.readAll(topic).size() >= KEYS.size();
          });
    }
    assertPlacedByKeystay();
  }

  private void assertPlacedByKeystay() {
    var placement = Placement.of(Base.NEW, 12);
    assertThat(broker.readAll(topic))
        .hasSameSizeAs(KEYS)
        .allMatch(record -> record.partition() == placement.partitionOf(record.key()));
  }
}
