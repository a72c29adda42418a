package io.keystay.cli.grow;

import static io.keystay.testkit.Broker.join;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.keystay.cli.Cli;
import io.keystay.cli.Topics;
import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.testkit.Broker;
import io.keystay.testkit.Traffic;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class GrowTopicIT {
  private final Broker broker = Broker.shared();
  private final String topic = broker.createTopic(broker.uniqueName("payments"), 3);

  @BeforeEach
  void writeWithKafkasDefault() {
    broker.send(topic, Map.of(), Traffic.keys(100));
  }

  @Test
  void grow_withoutExecute_printsThePlanAndChangesNothing() {
    assertThat(grow("--base", 3, "--allow-uncoordinated").output())
        .contains("from 3 to 4 partitions", "follow base 3", "3. Wait 420 s", "Add --execute");
    assertThat(broker.partitionCount(topic)).isEqualTo(3);
  }

  @Test
  void grow_executedTwice_growsOnce() {
    assertThat(
            grow("--base", 3, "--allow-uncoordinated", "--wait-seconds", 1, "--execute").output())
        .containsSubsequence("[2/4] Add partition 3", "[3/4] Wait 1 s", "[4/4]", "Done.");
    assertThat(grow("--base", 3, "--execute").output()).contains("Nothing is left to do.");

    assertThat(broker.partitionCount(topic)).isEqualTo(4);
    try (var kafka = Connection.open(broker.clientConfig())) {
      var cut = ControlTopic.history(kafka, topic).latest().orElseThrow().cut();
      assertThat(cut.stream().mapToLong(Long::longValue).sum()).isEqualTo(100);
    }
  }

  @Test
  void grow_json_givesTypedRefusalsAndSteps() throws Exception {
    Cli refused = grow("--base", 3, "--json");
    Cli planned = grow("--base", 3, "--json", "--wait-seconds", 0);

    assertThat(refused.failure())
        .contains("not coordinated", "See --wait-seconds and --allow-uncoordinated.");
    JsonNode refusal = new ObjectMapper().readTree(refused.out()).get("refusal");
    assertThat(refusal.get("code").asText()).isEqualTo("UNCOORDINATED_PRODUCER");
    assertThat(refusal.get("options"))
        .map(JsonNode::asText)
        .containsExactly("--wait-seconds", "--allow-uncoordinated");
    JsonNode plan = new ObjectMapper().readTree(planned.out());
    assertThat(plan.get("outcome").asText()).isEqualTo("PLANNED");
    assertThat(plan.findValuesAsText("kind"))
        .containsExactly("CHECK", "RECORD", "ADD_PARTITIONS", "SWITCH");
  }

  @Test
  void grow_twoAdoptedTopics_needsNoBaseAndShowsAnEndTimeInALog() {
    String first = Topics.create(3);
    String second = Topics.create(3);
    Topics.run("adopt", first, "--base new --topic " + second).output();

    assertThat(
            Topics.run("grow", first, "--to 4 --wait-seconds 4 --execute --topic " + second)
                .output())
        .containsPattern("\\d of 4 seconds; ends at about \\d\\d:\\d\\d:\\d\\d")
        .containsSubsequence("with base new", "Switched", "Done.");
    assertThat(List.of(first, second)).map(broker::partitionCount).containsOnly(4);
  }

  @Test
  void grow_wrongBase_isRefused() {
    assertThat(grow("--base", "new", "--execute").failure()).contains("does not follow base new");
    assertThat(broker.partitionCount(topic)).isEqualTo(3);
  }

  @Test
  void grow_groupWithoutAGate_isNamedAsTextAndCanBeAllowed() {
    String group = topic + ",\033[2J";
    var commit = Map.of(new TopicPartition(topic, 0), new OffsetAndMetadata(0));
    Blocking.retrying(() -> join(broker.admin().alterConsumerGroupOffsets(group, commit).all()));

    assertThat(grow("--base", 3, "--allow-uncoordinated").failure())
        .contains(topic + ",\\u{1b}[2J", "--allow-ungated");
    assertThat(grow("--base", 3, "--allow-uncoordinated", "--allow-ungated", group).output())
        .doesNotContain("\033");
  }

  @Test
  void grow_wrongCommandLine_namesTheOption() {
    assertThat(grow().failure()).contains("no recorded base", "See --base.");
    assertThat(grow("--max-pause", 0).failure()).contains("--max-pause", "1 to 900");
    assertThat(grow("--base", 3, "--wait-seconds", -1).failure()).contains("--wait-seconds");
    assertThat(Cli.run("grow", "--to", 4).failure()).contains("--topic");
    assertThat(grow("--application-id", "a").failure()).contains("either --topic or");
    assertThat(grow("--base", 3, "--resend-misplaced").failure()).contains("no meaning");
    assertThat(grow("--base", 3, "--move-values", "--wait-seconds", 1).failure())
        .contains("--wait-seconds has no meaning with --move-values");
    assertThat(Cli.run("grow", "--application-id", "a", "--to", 4, "--base", 3).failure())
        .contains("--base has no meaning with --application-id");
  }

  private Cli grow(Object... options) {
    Stream<Object> always =
        Stream.of(
            "grow", "--bootstrap-server", broker.bootstrapServers(), "--topic", topic, "--to", 4);
    return Cli.run(Stream.concat(always, Stream.of(options)).toArray());
  }
}
