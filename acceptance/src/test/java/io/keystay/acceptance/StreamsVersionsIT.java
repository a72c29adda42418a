package io.keystay.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import io.keystay.kafka.growth.ApplicationGrowth;
import io.keystay.kafka.growth.GrowthListener;
import io.keystay.kafka.growth.GrowthRefusedException;
import io.keystay.kafka.growth.TopicGrowth;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import io.keystay.testkit.JavaProcess;
import io.keystay.testkit.Traffic;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs and grows one application on each older Kafka Streams that the build has fetched. */
class StreamsVersionsIT {
  private static final Path JARS = Path.of("target/streams-versions");
  private static final List<String> KEYS = Traffic.keys(100);
  private static final List<String> OUTPUTS =
      List.of("counts", "parts", "replayed", "joined", "routed");
  private static final Map<String, String> KEYSTAY =
      Map.of(
          "partitioner.class", "io.keystay.kafka.KeystayPartitioner",
          "keystay.base.partitions", "new");

  private final Broker broker = Broker.shared();
  private final String id = broker.uniqueName("versions");
  @TempDir Path directory;

  static Stream<Arguments> versions() throws IOException {
    try (Stream<Path> jars = Files.list(JARS)) {
      return jars
          .map(jar -> jar.getFileName().toString())
          .filter(name -> name.startsWith("kafka-streams-"))
          .map(name -> name.replaceAll("kafka-streams-|\\.jar", ""))
          .sorted()
          .toList()
          .stream()
          .flatMap(
              version ->
                  Stream.of("classic", "streams")
                      .filter(
                          protocol -> protocol.equals("classic") || version.compareTo("4.2") > 0)
                      .map(protocol -> Arguments.of(version, protocol)));
    }
  }

  @ParameterizedTest
  @MethodSource("versions")
  void create_olderStreams_replaysGrowsAndGuards(String version, String protocol) {
    Stream.concat(Stream.of("clicks", "history", "windows"), OUTPUTS.stream())
        .forEach(topic -> broker.createTopic(topic + "." + id, 2));
    send("history", KEYS, KEYSTAY);
    TopicGrowth.of("history." + id, Base.NEW, 3)
        .waitingFor(Duration.ZERO)
        .plan(broker.clientConfig())
        .execute(GrowthListener.NONE);
    send("clicks", KEYS, KEYSTAY);
    try (JavaProcess program = start(version, protocol)) {
      awaitTotals(program, OUTPUTS, 1);
      assertThat(program.output()).contains("kafka-streams-" + version + ".jar");
    }
    var everyone = new RemoveMembersFromConsumerGroupOptions();
    if (protocol.equals("classic")) {
      Broker.join(broker.admin().removeMembersFromConsumerGroup(id, everyone).all());
    }
    Await.until("an empty group", this::grow);

    send("history", KEYS, KEYSTAY);
    try (JavaProcess program = start(version, protocol)) {
      awaitTotals(program, List.of("joined", "routed"), 2);
      int home = send("clicks", KEYS, KEYSTAY).get("key-1");
      awaitTotals(program, OUTPUTS, 2);
      if (protocol.equals("classic")) {
        assertThat(program.output()).contains("Home of key-1: " + home);
      }
      Placement windows = Placement.of(Base.NEW, 2);
      assertThat(broker.readAll("windows." + id))
          .hasSize(2 * KEYS.size())
          .allMatch(
              row ->
                  windows.partitionOf(Arrays.copyOf(row.key(), row.key().length - Long.BYTES))
                      == row.partition());

      send("clicks", KEYS, Map.of());
      Await.until("the guard", () -> program.output().contains("is misplaced"));
    }
  }

  private boolean grow() {
    try {
      ApplicationGrowth.of(id, 4).plan(broker.clientConfig()).execute(GrowthListener.NONE);
      return true;
    } catch (GrowthRefusedException refusal) {
      assertThat(refusal.code())
          .as(refusal.getMessage())
          .isEqualTo(RefusalCode.APPLICATION_RUNNING);
      return false;
    }
  }

  private Map<String, Integer> send(String topic, List<String> keys, Map<String, String> settings) {
    return broker.send(topic + "." + id, settings, keys);
  }

  private void awaitTotals(JavaProcess program, List<String> outputs, long total) {
    for (String output : outputs) {
      Await.until(
          total + " for each key of " + output,
          () -> {
            assertThat(program.output()).doesNotContain("Exception in", "Error:", "to ERROR");
            assertThat(program.isAlive()).as(program.output()).isTrue();
            Map<String, Long> totals = new HashMap<>();
            broker.readAll(output + "." + id).stream()
                .filter(row -> row.value() != null)
                .forEach(
                    row ->
                        totals.put(
                            new String(row.key(), UTF_8), ByteBuffer.wrap(row.value()).getLong()));
            return totals.size() == KEYS.size()
                && Set.copyOf(totals.values()).equals(Set.of(total));
          });
    }
  }

  private JavaProcess start(String version, String protocol) {
    List<String> path = new ArrayList<>();
    for (String artifact : List.of("kafka-streams-", "kafka-clients-")) {
      path.add(JARS.resolve(artifact + version + ".jar").toAbsolutePath().toString());
    }
    Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
        .filter(entry -> !entry.contains("org/apache/kafka".replace('/', File.separatorChar)))
        .forEach(path::add);
    return JavaProcess.start(
        directory.resolve(broker.uniqueName("log")),
        String.join(File.pathSeparator, path),
        StreamsProgram.class,
        broker.bootstrapServers(),
        id,
        directory.resolve("state").toString(),
        protocol);
  }
}
