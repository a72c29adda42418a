package io.keystay.kafka.growth;

import static io.keystay.kafka.growth.LiveTopic.KEYS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.keystay.kafka.Base;
import io.keystay.kafka.gate.GatedConsumer;
import io.keystay.kafka.growth.plan.GrowthOption;
import io.keystay.kafka.growth.plan.GrowthStep.Kind;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.testkit.Await;
import io.keystay.testkit.Member;
import io.keystay.testkit.Worker;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** What a cutover refuses, and that following each remedy ends well. */
class CutoverRefusalIT extends CutoverFixture {
  @Test
  @Execution(CONCURRENT)
  void plan_producerOnKafkasDefault_isFoundBeforeAnythingChanges() {
    topic.broker.send(topic.name, Map.of(), List.of("forgotten"));

    var refusal = refusal(() -> topic.plan(TopicGrowth.of(topic.name, TO)));

    assertThat(refusal.code()).isEqualTo(RefusalCode.UNCOORDINATED_PRODUCER);
    assertThat(refusal.reason())
        .contains(
            "key forgotten to partition " + topic.home("forgotten", FROM), "offset 0 and time 20");
    assertThat(refusal.options())
        .containsExactly(GrowthOption.WAIT, GrowthOption.ALLOW_UNCOORDINATED);
    assertThat(kafka.topics().partitionCount(topic.name)).isEqualTo(FROM);

    grow(growth().waitingFor(Duration.ZERO));
    assertThat(activeCount()).isEqualTo(TO);
  }

  @Test
  @Execution(CONCURRENT)
  void plan_uncoordinatedRecordOlderThanTheWait_isReported() {
    try (var stock = topic.broker.producer(Map.of())) {
      long anHourAgo = System.currentTimeMillis() - 3_600_000;
      var unused =
          stock.send(
              new ProducerRecord<>(
                  topic.name, null, anHourAgo, "old".getBytes(UTF_8), new byte[0]));
    }

    assertThat(topic.plan(TopicGrowth.of(topic.name, TO)).findings())
        .anyMatch(finding -> finding.contains("not coordinated last wrote key old"));
  }

  @Test
  @Execution(CONCURRENT)
  void plan_uncoordinatedProducerWithOldEventTimes_isFoundByItsNewOffsets() {
    var stock = closing(topic.broker.producer(Map.of()));
    Runnable write =
        () ->
            Blocking.await(
                stock.send(
                    new ProducerRecord<>(
                        topic.name, null, 1_000L, "backfill".getBytes(UTF_8), new byte[0])));
    write.run();
    closing(
        Worker.start(
            "backfill",
            running -> {
              while (running.getAsBoolean()) {
                write.run();
              }
            }));

    assertThat(refusal(() -> topic.plan(TopicGrowth.of(topic.name, TO))).reason())
        .contains("key backfill");
  }

  @Test
  @Execution(CONCURRENT)
  void plan_producerThatAwaitsNoAcknowledgement_countsAsUncoordinated() {
    topic.broker.send(topic.name, coordinated(Map.of("acks", "0")), List.of("blind"));
    Await.until("the record", () -> !topic.broker.readAll(topic.name).isEmpty());

    assertThat(refusal(() -> topic.plan(TopicGrowth.of(topic.name, TO))))
        .hasMessageContainingAll("key blind", "acks=0");
  }

  @Test
  @Execution(CONCURRENT)
  void plan_groupWithNoCommitInAQuietPartition_isRefusedUntilItHasOne() {
    topic.broker.send(topic.name, coordinated(Map.of()), KEYS);
    var ends = kafka.topics().endOffsets(Topics.partitions(topic.name, FROM));
    Map<TopicPartition, OffsetAndMetadata> commits = new HashMap<>();
    ends.forEach((partition, end) -> commits.put(partition, new OffsetAndMetadata(end)));
    var quiet = new TopicPartition(topic.name, 1);
    var missing = Map.of(quiet, commits.remove(quiet));
    kafka.groups().commit(topic.group, commits);
    Member member = plainMember(Map.of("enable.auto.commit", false));

    assertThat(refusal(() -> topic.plan(growth())).reason()).contains("no commit in " + quiet);

    member.close();
    kafka.groups().commit(topic.group, missing);
    grow(growth());
    assertThat(activeCount()).isEqualTo(TO);
  }

  @Test
  @Execution(CONCURRENT)
  void plan_stampForwardedFromAnotherTopicOrPartitionNamed_provesNothing() {
    String source = topic.broker.createTopic(topic.broker.uniqueName("source"), 1);
    topic.broker.send(source, coordinated(Map.of()), List.of("forwarded"));
    var stamped = topic.broker.readAll(source).get(0);
    try (var stock = topic.broker.producer(Map.of())) {
      var unused =
          stock.send(
              new ProducerRecord<>(
                  topic.name, null, stamped.key(), stamped.value(), stamped.headers()));
    }
    Blocking.await(
        producer(Map.of())
            .send(
                new ProducerRecord<>(
                    source, 0, stamped.key(), stamped.value(), stamped.headers())));

    assertThat(refusal(() -> topic.plan(TopicGrowth.of(topic.name, TO))).reason())
        .contains("key forwarded");
    assertThat(refusal(() -> topic.plan(TopicGrowth.of(source, TO))).reason()).contains("offset 1");
  }

  @Test
  @Execution(CONCURRENT)
  void execute_uncoordinatedProducerWakesMidway_stopsBeforeTheSwitch() {
    Worker relay = relay();

    var refusal =
        refusal(
            () ->
                grow(
                    growth(),
                    Kind.SWITCH,
                    () -> topic.broker.send(topic.name, Map.of(), List.of("late"))));

    assertThat(refusal.reason()).contains("key late");
    assertThat(activeCount()).isEqualTo(FROM);
    awaitRounds(relay);
  }

  @Test
  @Execution(CONCURRENT)
  void execute_saidToBeClosedButWriting_isRefusedBeforeAnythingChanges() {
    Worker relay = relay();

    var refusal =
        refusal(
            () -> grow(growth().waitingFor(Duration.ZERO), Kind.CHECK, () -> awaitRounds(relay)));

    assertThat(refusal.code()).isEqualTo(RefusalCode.ACTIVE_PRODUCER);
    assertThat(kafka.topics().partitionCount(topic.name)).isEqualTo(FROM);
  }

  @Test
  @Execution(CONCURRENT)
  void execute_groupTooFarBehind_isNamedWithoutAPauseAndGrowsOnceItHasCaughtUp() {
    Member member = plainMember(Map.of());
    Worker relay = relay();
    member.stall(partition -> partition == 2);

    var refusal = refusal(() -> grow(growth().pausingAtMost(Duration.ofSeconds(3))));

    assertThat(refusal.code()).isEqualTo(RefusalCode.GROUP_BEHIND);
    assertThat(refusal).hasMessageContainingAll(topic.group, topic.name + "-2", "GatedConsumer");
    assertThat(results).noneMatch(result -> result.contains("pause"));

    member.stall(partition -> false);
    grow(growth());
    assertWholeAndInOrder(relay);
  }

  @Test
  @Execution(CONCURRENT)
  void execute_recordStuckInAProducerThatSendsNoMore_stopsTheSwitchUntilItHasLanded() {
    var producer =
        producer(
            Map.of(
                "client.id",
                "stuck",
                "linger.ms",
                600_000,
                "delivery.timeout.ms",
                Integer.MAX_VALUE));
    var stuck =
        producer.send(new ProducerRecord<>(topic.name, KEYS.get(0).getBytes(UTF_8), new byte[0]));

    var refusal =
        refusal(
            () ->
                grow(
                    growth()
                        .waitingFor(WAIT.multipliedBy(2))
                        .pausingAtMost(Duration.ofSeconds(3))));

    assertThat(refusal.code()).isEqualTo(RefusalCode.PRODUCER_NOT_DRAINED);
    assertThat(refusal.reason()).contains("Producer 'stuck'");
    producer.flush();
    grow(growth());
    var growth = ControlTopic.history(kafka, topic.name).latest().orElseThrow();
    assertThat(growth.hasCut() && growth.precedesCut(Blocking.await(stuck).partition(), 0))
        .isTrue();
  }

  @Test
  @Execution(CONCURRENT)
  void plan_stoppedGroupWithRecordsToRead_isRefusedUntilNamed() {
    topic.broker.send(topic.name, coordinated(Map.of()), KEYS);
    kafka
        .groups()
        .commit(topic.group, Map.of(new TopicPartition(topic.name, 0), new OffsetAndMetadata(0)));

    assertThat(refusal(() -> topic.plan(growth())).reason())
        .contains(topic.group, "no member running");

    grow(growth().allowingUngated(Set.of(topic.group)));
    assertThat(
            kafka
                .groups()
                .committed(topic.group)
                .get(new TopicPartition(topic.name, TO - 1))
                .offset())
        .isZero();
  }

  @Test
  @Execution(CONCURRENT)
  void plan_gatedGroupThatNeverCommits_isRefused() {
    Member member =
        member(new GatedConsumer<>(consumerConfig(Map.of("enable.auto.commit", false))));
    Member.awaitBalance(List.of(member), FROM);
    relay();

    for (TopicGrowth growth : List.of(growth(), growth().allowingUncoordinated())) {
      assertThat(refusal(() -> topic.plan(growth.waitingFor(Duration.ofMillis(1)))).reason())
          .contains(topic.group, "commits no offsets");
    }
  }

  @Test
  @Execution(CONCURRENT)
  void plan_timedGrowthThatWouldOutlastRetention_isRefused() {
    var brief = new LiveTopic(Base.of(FROM), FROM, Map.of("retention.ms", "20000"));
    Member member =
        closing(
            Member.start(new GatedConsumer<>(consumerConfig(Map.of())), brief.name, record -> {}));
    Member.awaitBalance(List.of(member), FROM);
    TopicGrowth timed = brief.growth(TO).waitingFor(Duration.ofSeconds(30));

    assertThat(refusal(() -> brief.plan(timed)).code()).isEqualTo(RefusalCode.SHORT_RETENTION);
    assertThat(brief.plan(TopicGrowth.of(brief.name, brief.base, TO)).steps()).isNotEmpty();
  }

  @Test
  @Execution(CONCURRENT)
  void plan_noBaseGiven_takesTheStampsOrRefuses() {
    var unrecorded = new LiveTopic(Base.NEW, FROM);
    TopicGrowth growth = TopicGrowth.of(unrecorded.name, TO);
    assertThat(refusal(() -> unrecorded.plan(growth)).code()).isEqualTo(RefusalCode.UNKNOWN_BASE);

    topic.broker.send(unrecorded.name, coordinated(Map.of("keystay.base.partitions", "new")), KEYS);

    assertThat(unrecorded.plan(growth).summary()).contains("with base new");
  }

  @Test
  @Execution(CONCURRENT)
  void plan_unrecordedTopicGrownByHand_saysWhatHappened() {
    var byHand = new LiveTopic(Base.of(FROM), FROM);
    byHand.broker.addPartitions(byHand.name, TO);

    assertThat(byHand.plan(byHand.growth(TO)).toString())
        .contains("added to '" + byHand.name + "' by hand", "out of order");
  }
}
