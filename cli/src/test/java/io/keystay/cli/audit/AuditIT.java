package io.keystay.cli.audit;

import static io.keystay.cli.Topics.STOCK;
import static io.keystay.cli.Topics.keystay;
import static io.keystay.cli.Topics.send;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.keystay.cli.Cli;
import io.keystay.cli.Topics;
import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import io.keystay.testkit.Broker;
import io.keystay.testkit.KeyStreams;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AuditIT {
  private static final List<String> KEYS = KeyStreams.zipf(1.2, 2_000, 4_000, 1);

  private final Broker broker = Broker.shared();

  @Test
  void audit_stockTopic_endsWithSettingsThatMoveNoKey() {
    String topic = Topics.create(6);
    int[] placed = send(topic, STOCK, KEYS);

    String report = Topics.run("audit", topic, "").output();

    assertThat(report)
        .contains("Kafka's default (murmur2) on 6 partitions", "several partitions: none")
        .contains("adopts the topic without moving a key", "--topic " + topic + " --base 6\n")
        .endsWith("interceptor.classes=io.keystay.kafka.KeystayInterceptor\n");
    Map<String, String> settings = Topics.followAdvice(report);
    assertThat(send(topic, settings, KEYS)).isEqualTo(placed);
    String other = Topics.create(9);
    assertThat(send(other, settings, KEYS)).isEqualTo(send(other, STOCK, KEYS));
  }

  @Test
  void audit_settingOfTheBase_leavesOtherTopicsOnTheDefault() {
    String topic = Topics.create(6);
    String other = Topics.create(9);
    int[] placed = send(topic, STOCK, KEYS);

    JsonNode settings = Topics.run("audit", topic, "--json").json().get("settings");

    Map<String, String> pasted = keystay(settings.get("keystay.base.partitions").asText());
    assertThat(send(topic, pasted, KEYS)).isEqualTo(placed);
    assertThat(send(other, pasted, KEYS)).isEqualTo(send(other, STOCK, KEYS));
  }

  @Test
  void auditAndPlan_grownTopicThatRetentionHasEmptied_giveTheRecordedBase() {
    String topic = Topics.create(6);
    send(topic, STOCK, KEYS);
    Topics.run("grow", topic, "--base 6 --to 8 --wait-seconds 0 --execute").output();
    Topics.expire(topic);

    JsonNode audit = Topics.run("audit", topic, "--json").json();
    JsonNode plan = Topics.run("plan", topic, "--to 9 --json").json();

    assertThat(audit.get("records").asInt()).isZero();
    assertThat(audit.get("base").asText()).isEqualTo("6");
    assertThat(plan.get("base").asText()).isEqualTo("6");
    assertThat(Topics.run("plan", topic, "--to 9 --base 8").output())
        .containsIgnoringWhitespaces("plan with --base 6", topic + ":6,*:default")
        .doesNotContain(topic + ":8");
  }

  @Test
  void auditAndPlan_partitionsAddedByHandAfterAdoption_countOnlyThoseInUse() {
    String topic = Topics.create(6);
    send(topic, STOCK, KEYS);
    Topics.run("adopt", topic, "").output();
    broker.addPartitions(topic, 9);

    JsonNode audit = Topics.run("audit", topic, "--json").json();

    assertThat(audit.get("base").asText()).isEqualTo("6");
    assertThat(audit.get("activePartitions").asInt()).isEqualTo(6);
    assertThat(audit.get("load")).hasSize(6);
    assertThat(audit.get("advice").asText()).contains("first 6 partitions").doesNotContain("Some");
    assertThat(Topics.run("plan", topic, "--to 9 --json").json().get("from").asInt()).isEqualTo(6);

    send(topic, STOCK, KEYS);
    assertThat(Topics.run("audit", topic, "").output())
        .containsIgnoringWhitespaces("(murmur2) on 9 partitions", "do not follow that base");
  }

  @Test
  void audit_adoptedAndGrown_findsTheBaseAndTheKeysThatMoved() {
    String topic = Topics.create(6);
    int[] before = send(topic, STOCK, KEYS);
    broker.addPartitions(topic, 8);
    assertThat(Topics.run("audit", topic, "").output())
        .containsIgnoringWhitespaces("No settings", "has grown to 8 partitions");

    int[] after = send(topic, keystay("6"), KEYS);
    JsonNode audit = Topics.run("audit", topic, "--json").json();

    Map<String, Boolean> moved = new HashMap<>();
    int[] load = new int[8];
    for (int i = 0; i < KEYS.size(); i++) {
      moved.put(KEYS.get(i), before[i] != after[i]);
      load[before[i]]++;
      load[after[i]]++;
    }
    assertThat(audit.get("placement").asText()).isEqualTo("keystay");
    assertThat(audit.get("base").asText()).isEqualTo("6");
    assertThat(audit.get("keysInSeveralPartitions").asLong())
        .isEqualTo(moved.values().stream().filter(yes -> yes).count());
    assertThat(audit.get("peakOverMean").asDouble())
        .isEqualTo(Arrays.stream(load).max().orElseThrow() / 1_000.0);
  }

  @ParameterizedTest
  @CsvSource({"6, 6", "default, 8"})
  void adopt_grownByHandSinceTheLastRecord_agreesWithTheProducersAsAdvised(
      String theirs, int base) {
    String topic = Topics.create(6);
    send(topic, keystay(theirs), KEYS);
    broker.addPartitions(topic, 8);
    assertThat(Topics.run("audit", topic, "").output())
        .containsIgnoringWhitespaces("adopt it with their base", "base 8 matches them");

    var settings = Topics.followAdvice(Topics.run("adopt", topic, "--base " + base).output());

    assertThat(send(topic, settings, KEYS)).isEqualTo(send(topic, keystay(theirs), KEYS));
  }

  @Test
  void audit_grownFromOnePartition_waitsForRecordsAndThenAdoptsIt() {
    String topic = Topics.create(1);
    send(topic, STOCK, KEYS);
    broker.addPartitions(topic, 6);
    assertThat(Topics.run("audit", topic, "").output())
        .containsIgnoringWhitespaces("No settings", "since the topic had only one");

    send(topic, STOCK, KEYS.subList(0, 50));

    assertThat(Topics.run("audit", topic, "").output())
        .doesNotContain("no known placement")
        .contains("--base 6\n");
  }

  @Test
  void audit_keyThatFitsTwoBases_saysToCheckTheProducers() {
    String topic = Topics.create(12);
    List<Placement> placements = List.of(Placement.of(Base.NEW, 12), Placement.of(Base.of(1), 12));
    String key =
        KEYS.stream()
            .filter(
                k ->
                    placements.stream()
                            .map(p -> p.partitionOf(k.getBytes(UTF_8)))
                            .distinct()
                            .count()
                        == 1)
            .findFirst()
            .orElseThrow();
    send(topic, keystay("1"), List.of(key));

    assertThat(Topics.run("audit", topic, "").output())
        .containsIgnoringWhitespaces("check that the producers use Keystay with this base");
  }

  @Test
  void audit_fewKeysThatFitOnePlacement_saysToCheckTheProducers() {
    String topic = Topics.create(12);
    send(topic, STOCK, KEYS.stream().distinct().limit(3).toList());

    JsonNode audit = Topics.run("audit", topic, "--json").json();

    assertThat(audit.get("alsoFits")).isEmpty();
    assertThat(audit.get("advice").asText()).contains("check that the producers use Kafka's");
  }

  @Test
  void audit_boundedTopic_isAdoptedOnceItIsStampedAsAdvised() {
    String topic = Topics.create(6);
    Map<String, String> bounded = new HashMap<>(keystay("new"));
    bounded.put("keystay.bounded.topics", topic);
    send(topic, bounded, KEYS);

    assertThat(Topics.run("audit", topic, "").output())
        .containsIgnoringWhitespaces(
            "Keystay with base new explains all but", "add Keystay's interceptor");
    assertThat(Topics.run("adopt", topic, "--base new").failure()).contains("misplaced");

    bounded.putAll(Topics.COORDINATED);
    send(topic, bounded, KEYS);
    String report = Topics.run("audit", topic, "").output();

    assertThat(report).containsIgnoringWhitespaces("the topic is bounded", "--base new");
    assertThat(Topics.run("adopt", topic, "--base 6").failure()).contains("stamped", "base new");
    Topics.followAdvice(report);
  }

  @ParameterizedTest
  @CsvSource({
    "10, 354afe16-939a-4ea8-8e17-8bb0840b6886, 9, librdkafka's CRC32",
    "12, 100:48069, 3, sarama's FNV-1a",
    "50, user-12345, 4, KafkaJS's legacy partitioner"
  })
  void audit_anotherClient_namesItsPlacement(int count, String key, int partition, String name) {
    String topic = Topics.create(count);
    try (var producer = broker.producer(STOCK)) {
      var unused = producer.send(new ProducerRecord<>(topic, partition, key.getBytes(UTF_8), null));
    }

    assertThat(Topics.run("audit", topic, "").output())
        .containsIgnoringWhitespaces("No settings", "written by " + name)
        .doesNotContain("keystay.base.partitions");
  }

  @Test
  void audit_transactions_seesOnlyWhatIsCommittedAndDoesNotWait() {
    String topic = Topics.create(1);
    assertThat(Topics.run("audit", topic, "").output()).contains("No sampled record has a key");
    try (var producer = broker.producer(Map.of("transactional.id", topic))) {
      producer.initTransactions();
      for (String key : List.of("committed", "aborted", "open")) {
        producer.beginTransaction();
        var unused = producer.send(new ProducerRecord<>(topic, key.getBytes(UTF_8), null));
        producer.flush();
        switch (key) {
          case "committed" -> producer.commitTransaction();
          case "aborted" -> producer.abortTransaction();
          default -> {}
        }
      }

      assertThat(Topics.run("audit", topic, "--json").json().findValuesAsText("key"))
          .containsExactly("committed");
    }
  }

  @Test
  void audit_groupInTheSettings_joinsNoneAndWritesNothing(@TempDir Path folder) throws IOException {
    String topic = Topics.create(2);
    send(topic, STOCK, KEYS);
    Path config = Files.writeString(folder.resolve("client"), "group.id=" + topic);
    Set<String> topics = Broker.join(broker.admin().listTopics().names());

    Topics.run("audit", topic, "--command-config " + config).output();
    assertThat(Topics.run("audit", "absent", "").failure()).contains("no topic absent");

    assertThat(Broker.join(broker.admin().listGroups().all()))
        .map(GroupListing::groupId)
        .doesNotContain(topic);
    assertThat(Broker.join(broker.admin().listTopics().names())).isEqualTo(topics);
    assertThat(broker.readAll(topic)).hasSameSizeAs(KEYS);
  }

  @Test
  void audit_badSecuritySettings_keepsThePasswordOut(@TempDir Path folder) throws IOException {
    Path config =
        Files.writeString(
            folder.resolve("client"),
            "security.protocol=SASL_PLAINTEXT\nsasl.jaas.config=Login required password=a hunter2;");

    assertThat(Topics.run("audit", "orders", "--command-config " + config).failure())
        .contains("sasl")
        .doesNotContain("hunter2");
  }

  @Test
  void audit_nobodyListens_failsInOneLine() throws IOException {
    try (var bound = new Socket()) {
      bound.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      String address = "127.0.0.1:" + bound.getLocalPort();

      assertThat(Cli.run("audit", "--bootstrap-server", address, "--topic", "orders").failure())
          .contains("Cannot reach a broker at " + address);
    }
  }
}
