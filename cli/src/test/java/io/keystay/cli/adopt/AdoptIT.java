package io.keystay.cli.adopt;

import static io.keystay.cli.Topics.STOCK;
import static io.keystay.cli.Topics.keystay;
import static io.keystay.cli.Topics.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.keystay.cli.Topics;
import io.keystay.kafka.Base;
import io.keystay.kafka.growth.GrowthRefusedException;
import io.keystay.kafka.growth.TopicAdoption;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.testkit.Await;
import io.keystay.testkit.Broker;
import io.keystay.testkit.KeyStreams;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AdoptIT {
  private static final List<String> KEYS = KeyStreams.uniform(500, 1_000, 1);

  private final Broker broker = Broker.shared();

  @Test
  void adopt_severalTopics_recordsTheBaseThatEachShows() {
    String stock = Topics.create(6);
    String fresh = Topics.create(4);
    send(stock, STOCK, KEYS);
    send(fresh, keystay("new"), KEYS);

    assertThat(Topics.run("adopt", stock, "--topic " + fresh).output())
        .containsIgnoringWhitespaces(stock + " is now recorded with base 6, on 6 partitions")
        .contains(stock + ":6," + fresh + ":new,*:default")
        .endsWith(
            """
              partitioner.class=io.keystay.kafka.KeystayPartitioner
              interceptor.classes=io.keystay.kafka.KeystayInterceptor
            """);

    Topics.expire(fresh);
    assertThat(Topics.run("adopt", fresh, "").output()).contains("already recorded with base new");
  }

  @ParameterizedTest
  @CsvSource({
    "--base new, does not follow base new",
    "--base 4, does not follow base 4",
    "--base 7, its base cannot be 7",
    "--base default, give its partition count",
    "--topic absent, no topic 'absent'"
  })
  void adopt_whatTheTopicContradicts_recordsNothing(String options, String cause) {
    String topic = Topics.create(6);
    send(topic, STOCK, KEYS);

    assertThat(Topics.run("adopt", topic, options).failure()).contains(cause);
    assertThat(isRecorded(topic)).isFalse();
  }

  @Test
  void adopt_tooFewKeys_asksForTheBaseAndThenKeepsIt() {
    String topic = Topics.create(6);
    assertThat(Topics.run("adopt", topic, "").failure()).contains("too few keys", "--base");

    Topics.run("adopt", topic, "--base new").output();

    assertThat(Topics.run("adopt", topic, "--base 6").failure()).contains("recorded with base new");
  }

  @Test
  void adopt_mixOfPlacements_isRefusedUntilTheOthersHaveExpired() {
    String topic = Topics.create(6);
    send(topic, keystay("new"), KEYS);
    send(topic, STOCK, KEYS);
    assertThat(Topics.run("adopt", topic, "").failure()).contains("No base", "keystay audit");

    Topics.expire(topic);
    send(topic, STOCK, KEYS);

    assertThat(Topics.run("adopt", topic, "").output()).contains("with base 6");
  }

  @Test
  void adopt_topicMadeAnew_replacesTheRecordAsTheAuditAdvises() {
    String topic = Topics.create(6);
    Topics.run("adopt", topic, "--base new").output();
    makeAnew(topic, 4);
    send(topic, STOCK, KEYS);

    String report = Topics.run("audit", topic, "").output();
    assertThat(report).containsIgnoringWhitespaces("Base new is recorded for another topic");
    assertThat(isRecorded(topic)).isFalse();
    Topics.followAdvice(report);

    assertThat(Topics.run("audit", topic, "").output()).contains("recorded with base 4");
  }

  @Test
  void adopt_copyOfATopicWithUnusedPartitions_leavesThemUnused() {
    String topic = Topics.create(4);
    Topics.run("adopt", topic, "--base 4").output();
    makeAnew(topic, 4);
    send(topic, STOCK, KEYS);
    broker.addPartitions(topic, 6);

    assertThat(Topics.run("adopt", topic, "--base 4").output()).contains("on 4 of its 6");
  }

  @Test
  void execute_javaApi_recordsOrGivesTheRefusalsCode() {
    Map<String, Object> clientConfig = broker.clientConfig();
    broker.createTopic("payments", 12);

    TopicAdoption.of("payments").withBase(Base.of(12)).execute(clientConfig);

    assertThat(TopicAdoption.of("payments").execute(clientConfig))
        .containsExactly(new TopicAdoption.Result("payments", Base.of(12), 12, 12, false));
    assertThatExceptionOfType(GrowthRefusedException.class)
        .isThrownBy(() -> TopicAdoption.of("payments").withBase(Base.NEW).execute(clientConfig))
        .extracting(GrowthRefusedException::code)
        .isEqualTo(RefusalCode.WRONG_BASE);
  }

  private static boolean isRecorded(String topic) {
    return Topics.run("audit", topic, "--json").json().get("recorded").asBoolean();
  }

  private void makeAnew(String topic, int partitions) {
    Broker.join(broker.admin().deleteTopics(List.of(topic)).all());
    Await.until(
        "the deletion", () -> !Broker.join(broker.admin().listTopics().names()).contains(topic));
    broker.createTopic(topic, partitions);
  }
}
