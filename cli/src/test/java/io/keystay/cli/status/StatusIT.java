package io.keystay.cli.status;

import static io.keystay.cli.Topics.COORDINATED;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.keystay.cli.Cli;
import io.keystay.cli.KeystayCommand;
import io.keystay.cli.Topics;
import io.keystay.kafka.gate.GatedConsumer;
import io.keystay.kafka.growth.TopicStatus;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.ControlWriter;
import io.keystay.kafka.internal.control.RunRecord;
import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import io.keystay.testkit.JavaProcess;
import io.keystay.testkit.Member;
import io.keystay.testkit.Traffic;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StatusIT {
  private final Broker broker = Broker.shared();
  private final Map<String, Object> clientConfig = broker.clientConfig();
  private final String topic = Topics.create(4);

  @Test
  void status_adoptedAndThenEnlargedByHand_advisesTheGrowthThatEndsIt() {
    assertThat(text()).isEqualTo(topic + ": no recorded base, 4 partitions\n");
    assertThat(Topics.run("status", "absent", "").failure()).contains("no topic absent");
    Topics.run("adopt", topic, "--base 4").output();
    broker.addPartitions(topic, 6);

    assertThat(Cli.run("status", "--bootstrap-server", broker.bootstrapServers()).output())
        .contains(topic + ": base 4, 6 partitions, of which 4 in use\n", "grow --to 6");
    Topics.run("grow", topic, "--to 6 --wait-seconds 0 --execute").output();

    assertThat(text()).startsWith(topic + ": base 4, 6 partitions\n  Grew from 4 to 6");
    assertThat(json().get("activePartitions").asInt()).isEqualTo(6);
  }

  @Test
  void status_gateThatIsBehind_countsWhatItWaitsFor() {
    try (Member member = gatedMember()) {
      member.stall(partition -> partition < 4);
      Member.awaitBalance(List.of(member), 4);
      Topics.send(topic, Topics.STOCK, Traffic.keys(300));
      Await.until("the gate", () -> text().contains("has a gate"));
      Topics.run("grow", topic, "--base 4 --to 6 --wait-seconds 0 --max-pause 5 --execute")
          .output();

      Await.until(
          "the hold",
          () -> text().contains("holds partitions 4, 5 until it has committed 300 offsets more"));
      assertThat(json().at("/groups/0/behind")).hasSize(4);
      assertThat(isEveryGateOpen()).isFalse();

      member.stall(partition -> false);
      Await.until("the opening", this::isEveryGateOpen);
      assertThat(text()).contains("Group '" + topic + "' has a gate, which is open.");
    }
    assertThat(text()).contains("Group '" + topic + "' is not running.");
  }

  @Test
  void status_cutoverWhoseCommandIsKilled_tellsWhetherItLives(@TempDir Path folder) {
    Topics.run("adopt", topic, "--base 4").output();
    Map<String, Object> settings = broker.clientConfig();
    settings.putAll(COORDINATED);
    settings.putAll(Map.of("client.id", "ti\u001bll", "metadata.max.age.ms", 200));
    var traffic = new Traffic("till", settings, topic, Traffic.keys(10), Duration.ofMillis(50));
    String grow = "grow --topic %s --to 6 --wait-seconds 600 --execute --bootstrap-server %s";
    String[] arguments = grow.formatted(topic, broker.bootstrapServers()).split(" ");

    try (var producer = traffic.start(sent -> {});
        Member member = gatedMember()) {
      Await.until("the commits", () -> committed() > 0);
      try (var command =
          JavaProcess.start(folder.resolve("log"), KeystayCommand.class, arguments)) {
        Await.until(
            "a registration and a hold",
            () -> {
              assertThat(command.isAlive()).as(command.output()).isTrue();
              return text()
                  .matches(
                      "(?s).*of which 4 in use.*Growing from 4 to 6, by cutover.*is running"
                          + ".*Registered: 1 producer in the process of 'ti\\\\u\\{1b}ll'"
                          + ".*holds partitions 4, 5 until the producers switch.*");
            });
      }
      assertThat(json().at("/underWay/command").asText()).isIn("silent", "stopped");

      ageHeartbeat();
      assertThat(text()).contains("Its command has stopped. Run it again");
    }
  }

  private boolean isEveryGateOpen() {
    TopicStatus status = TopicStatus.read(clientConfig, topic);
    boolean everyGateOpen = status.groups().stream().allMatch(g -> g.heldPartitions().isEmpty());
    return everyGateOpen;
  }

  /** Stands in for the half minute after which a silent command counts as dead. */
  private void ageHeartbeat() {
    try (var kafka = Connection.open(clientConfig)) {
      String run = ControlTopic.history(kafka, topic).latest().orElseThrow().run();
      Instant then = Instant.now().minus(RunRecord.LAPSE);
      ControlWriter.put(kafka, new RunRecord(run, "Wait.", then).toControlRecord());
    }
  }

  private Member gatedMember() {
    Map<String, Object> settings = broker.clientConfig();
    settings.putAll(Map.of("group.id", topic, "auto.offset.reset", "earliest"));
    settings.putAll(Map.of("auto.commit.interval.ms", 100, "metadata.max.age.ms", 200));
    var bytes = new ByteArrayDeserializer();
    return Member.start(new GatedConsumer<>(settings, bytes, bytes), topic, record -> {});
  }

  private long committed() {
    var commits = broker.admin().listConsumerGroupOffsets(topic).partitionsToOffsetAndMetadata();
    return Broker.join(commits).values().stream().mapToLong(commit -> commit.offset()).sum();
  }

  private String text() {
    return Topics.run("status", topic, "").output();
  }

  private JsonNode json() {
    return Topics.run("status", topic, "--json").json().at("/topics/0");
  }
}
