package io.keystay.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.kafka.gate.GatedConsumer;
import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import io.keystay.testkit.Ledger;
import io.keystay.testkit.Member;
import io.keystay.testkit.Traffic;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@EnabledIfSystemProperty(
    named = "keystay.old.brokers",
    matches = "true",
    disabledReason = "It downloads old brokers. Run it with -Pold-brokers.")
class OldBrokersIT {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"3.1.2", "3.2.0"})
  void grow_kraftThatIgnoresValidateOnly_isRefusedAndChangesNothing(String version) {
    try (var broker = Broker.startRelease(version, true, folder)) {
      broker.createTopic("orders", 4);

      assertThat(run(broker, "grow --topic orders --base 4 --to 6").failure()).contains("3.3");

      assertThat(broker.partitionCount("orders")).isEqualTo(4);
      assertThat(Broker.join(broker.admin().listTopics().names())).containsExactly("orders");
    }
  }

  @ParameterizedTest
  @CsvSource({"2.7.2, false", "3.1.2, false", "3.3.2, true"})
  void grow_underTrafficAndAGateThatIsBehind_keepsEveryKeysOrder(String version, boolean kraft) {
    try (var broker = Broker.startRelease(version, kraft, folder)) {
      growLive(broker, "timed", Topics.keystay("4"), "--wait-seconds 3 --allow-uncoordinated");
      growLive(broker, "cutover", Topics.COORDINATED, "--wait-seconds 1 --max-pause 10");
    }
  }

  private static void growLive(
      Broker broker, String topic, Map<String, ?> producer, String options) {
    broker.createTopic(topic, 4);
    run(broker, "adopt --base 4 --topic " + topic).output();
    Map<String, Object> writing = broker.clientConfig();
    writing.putAll(producer);
    writing.put("metadata.max.age.ms", 200);
    Map<String, Object> reading = broker.clientConfig();
    reading.putAll(Map.of("group.id", topic, "auto.offset.reset", "earliest"));
    reading.putAll(Map.of("metadata.max.age.ms", 200, "auto.commit.interval.ms", 100));
    var bytes = new ByteArrayDeserializer();
    var ledger = new Ledger();
    var traffic = new Traffic("only", writing, topic, Traffic.keys(100), Duration.ofMillis(20));
    String grow = "grow --topic %s --base 4 --to 6 %s".formatted(topic, options);

    try (var member =
        Member.start(
            new GatedConsumer<>(reading, bytes, bytes),
            topic,
            record -> ledger.delivered(Ledger.Entry.parse(record.value())))) {
      try (var writer = traffic.start(ledger::acknowledged)) {
        Member.awaitBalance(List.of(member), 4);
        Await.until("a plan that passes", () -> run(broker, grow).exitCode() == 0);
        assertThat(broker.partitionCount(topic)).as("partitions after a plan").isEqualTo(4);

        member.stall(partition -> partition < 4);
        run(broker, grow + " --execute").output();
        Await.until(
            "moved keys", () -> broker.readAll(topic).stream().anyMatch(r -> r.partition() > 3));
        Member.awaitBalance(List.of(member), 6);
        Await.until(
            "the hold",
            () ->
                run(broker, "status --topic " + topic).output().contains("holds partitions 4, 5"));
      }
      member.stall(partition -> false);
      Await.until("every record", () -> ledger.missing().isEmpty());
    }

    assertThat(ledger.reorderedKeys()).isEmpty();
  }

  private static Cli run(Broker broker, String command) {
    return Cli.run(
        (Object[]) (command + " --bootstrap-server " + broker.bootstrapServers()).split(" "));
  }
}
