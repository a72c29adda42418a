package io.keystay.cli.grow;

import static io.keystay.cli.grow.SecuredCluster.SECRET;
import static io.keystay.testkit.Broker.join;
import static org.apache.kafka.common.acl.AclOperation.ALTER;
import static org.apache.kafka.common.acl.AclOperation.CREATE;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE_CONFIGS;
import static org.apache.kafka.common.acl.AclOperation.READ;
import static org.apache.kafka.common.acl.AclOperation.WRITE;
import static org.apache.kafka.common.resource.ResourceType.CLUSTER;
import static org.apache.kafka.common.resource.ResourceType.GROUP;
import static org.apache.kafka.common.resource.ResourceType.TOPIC;
import static org.apache.kafka.common.resource.ResourceType.TRANSACTIONAL_ID;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keystay.cli.Cli;
import io.keystay.kafka.gate.GatedConsumer;
import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.control.ApplicationRecord;
import io.keystay.testkit.Await;
import io.keystay.testkit.Ledger;
import io.keystay.testkit.Ledger.Entry;
import io.keystay.testkit.Member;
import io.keystay.testkit.Relay;
import io.keystay.testkit.Traffic;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The commands and the gate under SASL, with no more than the permissions in the runbook. */
@DisabledIfSystemProperty(
    named = "keystay.broker",
    matches = "container",
    disabledReason = "The container has its own listeners")
class SecuredClusterIT {
  private static final String PLAN = "plan --to 4";
  private static final String AUDIT = "audit";
  private static final String GROW = "grow --base 3 --to 4 --execute";

  private static final List<String> KEYS = Traffic.keys(200);

  private static SecuredCluster cluster;

  @TempDir private Path directory;
  private final String topic = cluster.broker().uniqueName("payments");
  private final Ledger ledger = new Ledger();
  private int writers;

  @BeforeAll
  static void start() {
    cluster = new SecuredCluster("operator", "reader", "stranger", "outsider", "writer", "narrow");
    for (String user : List.of("operator", "outsider")) {
      cluster.grant(user, TOPIC, "payments*", READ, DESCRIBE_CONFIGS);
      cluster.grant(user, TOPIC, ControlTopic.NAME, READ, WRITE, DESCRIBE_CONFIGS, CREATE);
    }
    cluster.grant("operator", TOPIC, "payments*", ALTER);
    cluster.grant("operator", TRANSACTIONAL_ID, "keystay-grow-*", WRITE);
    cluster.grant("operator", CLUSTER, "kafka-cluster", DESCRIBE);
    cluster.grant("operator", GROUP, "payments*", DESCRIBE);
    for (String user : List.of("reader", "stranger")) {
      cluster.grant(user, TOPIC, "payments*", READ);
      cluster.grant(user, GROUP, "payments*", READ);
    }
    cluster.grant("reader", TOPIC, ControlTopic.NAME, READ);
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {PLAN, AUDIT})
  void command_mayOnlyReadTheTopic_reportsOnIt(String command) throws IOException {
    createTopic(Map.of());

    assertThat(run(cluster.config("stranger"), command).output()).contains(topic);
  }

  @Test
  void adoptAndStatus_withoutTheControlTopic_nameIt() throws IOException {
    createTopic(Map.of());

    assertThat(run(cluster.config("stranger"), AUDIT).output())
        .containsIgnoringWhitespaces("You may not read " + ControlTopic.NAME);
    assertThat(run(cluster.config("stranger"), "status").failure()).contains(ControlTopic.NAME);
    assertThat(run(cluster.config("reader"), "adopt --base 3").failure())
        .contains("Write", ControlTopic.NAME);

    run(cluster.config("outsider"), "adopt --base 3").output();
    assertThat(run(cluster.config("reader"), "status").output()).contains("base 3");
  }

  @Test
  void grow_withTheDocumentedPermissions_keepsAGatedGroupInOrder() throws IOException {
    createTopic(Map.of());
    try (var member =
        Member.start(gated("reader"), topic, r -> ledger.delivered(Entry.parse(r.value())))) {
      Member.awaitBalance(List.of(member), 3);

      assertThat(
              run(cluster.config("operator"), GROW + " --allow-uncoordinated --wait-seconds 1")
                  .output())
          .contains("Group '" + topic + "' has a gate.", "Done.");
      write();

      Member.awaitBalance(List.of(member), 4);
      Await.until("every record", () -> ledger.missing().isEmpty());
    }
    assertThat(ledger.reorderedKeys()).isEmpty();
  }

  @Test
  void grow_cutover_namesEachMissingPermissionAndThenKeepsOrder() throws IOException {
    join(cluster.root().createTopics(List.of(new NewTopic(topic, 3, (short) 1))).all());
    run(cluster.config("operator"), "adopt --base new").output();
    Map<String, Object> writer = cluster.config("writer");
    writer.putAll(Relay.COORDINATED);
    writer.put("metadata.max.age.ms", 1_000);
    var relay = new Relay(List.of(writer, writer), List.of(topic), KEYS, Duration.ofMillis(100));
    cluster.grant("writer", TOPIC, topic, WRITE);
    assertThatThrownBy(() -> relay.start(entry -> {}).await())
        .hasMessageContaining("Read on the topic " + ControlTopic.NAME);
    cluster.grant("writer", TOPIC, ControlTopic.NAME, READ);
    assertThatThrownBy(() -> relay.start(entry -> {}).await())
        .hasMessageContaining("Read on groups that start with keystay-producer-");
    cluster.grant("writer", GROUP, "keystay-producer-*", READ);
    Map<String, Object> reader = cluster.config("stranger");
    reader.putAll(
        Map.of("group.id", topic, "auto.commit.interval.ms", 100, "metadata.max.age.ms", 500));
    var bytes = new ByteArrayDeserializer();
    String grow = "grow --to 4 --wait-seconds 3 --execute";

    try (var member =
        Member.start(
            new KafkaConsumer<>(reader, bytes, bytes),
            topic,
            r -> ledger.delivered(Entry.parse(r.value())))) {
      Member.awaitBalance(List.of(member), 3);
      try (var writing = relay.start(ledger::acknowledged)) {
        assertThat(run(cluster.config("operator"), grow).failure())
            .contains("Describe on groups that start with keystay-producer-");
        cluster.grant("operator", GROUP, "keystay-producer-*", DESCRIBE);
        assertThat(run(cluster.config("operator"), grow).failure())
            .contains("Read on each group without a gate");
        assertThat(cluster.partitionCount(topic)).isEqualTo(3);
        cluster.grant("operator", GROUP, topic, READ);
        assertThat(run(cluster.config("operator"), grow).output()).contains("Switched");
      }
      Await.until("every record", () -> ledger.missing().isEmpty());
    }
    assertThat(ledger.reorderedKeys()).isEmpty();
  }

  @Test
  void grow_movingValuesWithTheDocumentedPermissions_moves() throws IOException {
    createTopic(Map.of("cleanup.policy", "compact"));
    cluster.grant("operator", TOPIC, topic, WRITE);

    assertThat(run(cluster.config("operator"), GROW + " --move-values").output())
        .containsPattern("Moved [1-9]\\d rows")
        .contains("Done.");
  }

  @Test
  void grow_application_isRefusedUntilPermittedAndThenKeepsEveryCount() throws IOException {
    createTopic(Map.of());
    String id = topic + "-counter";
    var application = new CountingApplication(cluster.config("root"), id, topic, directory);
    application.process(KEYS.size());
    String grow = "grow --to 4 --execute --application-id " + id;
    assertThat(run(cluster.config("operator"), grow).failure()).contains("permission Write");
    cluster.grant("operator", TOPIC, id + "-*", WRITE);
    assertThat(run(cluster.config("operator"), grow.replace(" --execute", "")).failure())
        .contains("permission Read");
    try (var kafka = Connection.open(cluster.config("root"))) {
      assertThat(ApplicationRecord.unfinished(ControlTopic.read(kafka), id)).isEmpty();
    }
    cluster.grant("operator", GROUP, id, READ);

    run(cluster.config("operator"), grow).output();

    write();
    assertThat(cluster.partitionCount(topic)).isEqualTo(4);
    assertThat(application.process(KEYS.size()).values()).hasSize(KEYS.size()).containsOnly(2L);
  }

  @Test
  void grow_mayNotWriteTheValuesToMove_isRefusedBeforeAnyChange() throws IOException {
    createTopic(Map.of("cleanup.policy", "compact"));

    assertThat(run(cluster.config("operator"), GROW + " --move-values").failure())
        .contains("permission Write");
    assertThat(cluster.partitionCount(topic)).isEqualTo(3);
  }

  @Test
  void grow_mayNotAlterTheTopic_isRefused() throws IOException {
    createTopic(Map.of());

    assertThat(run(cluster.config("outsider"), GROW).failure()).contains("permission Alter");
    cluster.grant("outsider", TOPIC, topic, ALTER);
    assertThat(run(cluster.config("outsider"), GROW).failure()).contains("Describe on the cluster");
  }

  @Test
  void grow_groupThatItMayNotDescribe_isRefused() throws IOException {
    createTopic(Map.of());
    var commit = Map.of(new TopicPartition(topic, 0), new OffsetAndMetadata(0));
    Blocking.retrying(() -> join(cluster.root().alterConsumerGroupOffsets("x", commit).all()));
    try {
      assertThat(run(cluster.config("operator"), GROW).failure())
          .contains("Group 'x' may read the topic, but you may not describe it.");
    } finally {
      join(cluster.root().deleteConsumerGroups(List.of("x")).all());
    }
  }

  @Test
  void poll_mayNotCommitToItsSideGroup_readsOnAndShowsNoGate() throws IOException {
    createTopic(Map.of());
    cluster.grant("narrow", TOPIC, topic, READ);
    cluster.grant("narrow", TOPIC, ControlTopic.NAME, READ);
    cluster.grant("narrow", GROUP, topic, READ);
    try (var member =
        Member.start(gated("narrow"), topic, r -> ledger.delivered(Entry.parse(r.value())))) {
      Await.until("every record", () -> ledger.missing().isEmpty());

      assertThat(run(cluster.config("operator"), GROW + " --allow-uncoordinated").failure())
          .contains("Group '" + topic + "' has a member without a gate.");
    }
  }

  @Test
  void poll_mayNotReadTheControlTopic_failsAndNamesIt() {
    createTopic(Map.of());
    try (var consumer = gated("stranger")) {
      consumer.subscribe(List.of(topic));

      assertThatThrownBy(() -> consumer.poll(Duration.ofMinutes(1)))
          .isInstanceOf(TopicAuthorizationException.class)
          .hasMessageContaining(ControlTopic.NAME);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {PLAN, AUDIT, GROW})
  void command_badSecuritySettings_failsWithoutPrintingTheSecret(String command)
      throws IOException {
    List<Map<String, String>> mistakes =
        List.of(
            Map.of("sasl.jaas.config", SecuredCluster.login("nobody", SECRET)),
            Map.of("sasl.jaas.config", "Login required password=a " + SECRET + ";"),
            Map.of("sasl.jaas.config", SECRET + " required;"),
            Map.of("security.protocol", SECRET),
            Map.of("security.protocol", "SASL_SSL", "ssl.truststore.location", SECRET));
    for (Map<String, String> mistake : mistakes) {
      Map<String, Object> config = cluster.config("operator");
      config.putAll(mistake);

      assertThat(run(config, command).failure()).containsAnyOf("Authentication", "settings");
    }
  }

  private void createTopic(Map<String, String> settings) {
    join(
        cluster
            .root()
            .createTopics(List.of(new NewTopic(topic, 3, (short) 1).configs(settings)))
            .all());
    write();
  }

  /** Writes every key once, from a producer that knows of all partitions. */
  private void write() {
    Map<String, Object> config = cluster.config("root");
    config.put("partitioner.class", "io.keystay.kafka.KeystayPartitioner");
    config.put("keystay.base.partitions", "3");
    var once = List.of(true, false).iterator();
    new Traffic("writer-" + ++writers, config, topic, KEYS, Duration.ZERO)
        .run(once::next, ledger::acknowledged);
  }

  private GatedConsumer<byte[], byte[]> gated(String user) {
    Map<String, Object> config = new HashMap<>(cluster.config(user));
    config.put("group.id", topic);
    config.put("auto.offset.reset", "earliest");
    config.put("auto.commit.interval.ms", 100);
    return new GatedConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  /** Runs a command, by default on the topic, and asserts that it did not print the password. */
  private Cli run(Map<String, Object> config, String command) throws IOException {
    var settings = new Properties();
    settings.putAll(config);
    Object servers = settings.remove("bootstrap.servers");
    Path file = directory.resolve("client.properties");
    try (Writer writer = Files.newBufferedWriter(file)) {
      settings.store(writer, null);
    }
    String line = command.contains("--application-id") ? command : command + " --topic " + topic;
    Stream<Object> options = Stream.of("--bootstrap-server", servers, "--command-config", file);
    Cli result = Cli.run(Stream.concat(Stream.of(line.split(" ")), options).toArray());
    assertThat(result.out() + result.err()).doesNotContain(SECRET);
    return result;
  }
}
