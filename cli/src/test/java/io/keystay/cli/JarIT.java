package io.keystay.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import io.keystay.testkit.Broker;
import io.keystay.testkit.KeyStreams;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the packaged jar in a small heap. */
class JarIT {
  @TempDir static Path folder;

  @Test
  void version_isThatOfTheBuild() throws Exception {
    assertThat(run("--version", 0).output().strip())
        .isEqualTo("keystay " + System.getProperty("keystay.version"));
  }

  @Test
  void plan_tenMillionDistinctKeys_fitsTheHeap() throws Exception {
    JsonNode plan =
        run("plan --from 12 --to 13 --keys - --json --html plan.html", 10_000_000).json();

    assertThat(plan.get("records").asInt()).isEqualTo(10_000_000);
    assertThat(plan.get("distinctKeys").asInt()).isCloseTo(10_000_000, within(50_000));
    assertThat(plan.at("/stock/movedKeys").asDouble()).isCloseTo(12.0 / 13, within(0.002));
    assertThat(plan.at("/keystay/movedKeys").asDouble()).isCloseTo(1.0 / 13, within(0.002));
    assertThat(plan.get("hottest")).isEmpty();
    assertThat(plan.get("estimates"))
        .map(JsonNode::asText)
        .contains("distinctKeys", "keystay.movedKeys")
        .doesNotContain("keystay.movedRecords");
    assertThat(folder.resolve("plan.html")).content(UTF_8).contains("No key stands out");
  }

  @Test
  void audit_everyCompression_isRead() throws Exception {
    String topic = Topics.create(3);
    for (String codec : List.of("gzip", "snappy", "lz4", "zstd")) {
      Topics.send(topic, Map.of("compression.type", codec), KeyStreams.uniform(100, 100, 1));
    }

    assertThat(audit(topic).get("records").asInt()).isEqualTo(400);
  }

  @Test
  void audit_valuesThatInflatePastTheHeap_areNotHeld() throws Exception {
    String topic = Topics.create(1);
    byte[] value = new byte[200_000];
    try (var producer = Broker.shared().producer(Map.of("compression.type", "zstd"))) {
      for (int i = 0; i < 2_000; i++) {
        var unused = producer.send(new ProducerRecord<>(topic, new byte[] {(byte) i}, value));
      }
    }

    assertThat(audit(topic).get("records").asInt()).isEqualTo(2_000);
  }

  private static JsonNode audit(String topic) throws Exception {
    String broker = Broker.shared().bootstrapServers();
    return run("audit --json --bootstrap-server " + broker + " --topic " + topic, 0).json();
  }

  private static Cli run(String arguments, int keysOnInput) throws Exception {
    return Cli.runJar(folder, Map.of(), keysOnInput, arguments.split(" "));
  }
}
