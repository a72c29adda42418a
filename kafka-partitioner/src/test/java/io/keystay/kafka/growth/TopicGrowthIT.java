package io.keystay.kafka.growth;

import static io.keystay.kafka.growth.LiveTopic.KEYS;
import static io.keystay.testkit.Broker.join;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keystay.kafka.Base;
import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.testkit.Await;
import io.keystay.testkit.Member;
import io.keystay.testkit.Traffic;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The timed growth, and the checks that every growth of a topic has. */
class TopicGrowthIT {
  private final LiveTopic topic = new LiveTopic(Base.of(3), 3);
  private final Connection kafka = Connection.open(topic.broker.clientConfig());

  @AfterEach
  void close() {
    kafka.close();
  }

  @Test
  void plan_notExecuted_describesTheGrowthAndWritesNothing() {
    topic.write(3);

    GrowthPlan plan = topic.plan(TopicGrowth.of(topic.name, topic.base, 4).allowingUncoordinated());

    assertThat(plan.toString())
        .contains("from 3 to 4 partitions", "25.0%", "The 100 keyed records", "Wait 420 s");
    assertUntouched();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3, 4})
  void execute_killedBeforeAStepAndRunAgain_endsAsAnUndisturbedRun(int step) {
    topic.write(3);
    commitAsStoppedGroup(topic.group);
    TopicGrowth growth = topic.growth(5).allowingUngated(Set.of(topic.group));
    assertThat(topic.plan(growth).steps()).hasSize(5);

    LiveTopic.killBefore(step, topic.plan(growth));
    topic.plan(growth).execute(GrowthListener.NONE);

    List<Long> ends =
        Topics.partitions(topic.name, 3).stream()
            .map(p -> KEYS.stream().filter(key -> topic.home(key, 3) == p.partition()).count())
            .toList();
    assertThat(history()).hasSize(1);
    assertThat(history().get(0).cut()).isEqualTo(ends);
    assertThat(history().get(0).groups()).as("the group has commits instead").isEmpty();
    assertThat(kafka.topics().partitionCount(topic.name)).isEqualTo(5);
    assertThat(
            kafka.groups().committed(topic.group).get(new TopicPartition(topic.name, 4)).offset())
        .isZero();
    assertThat(topic.plan(growth).steps()).isEmpty();
  }

  @Test
  void plan_unfinishedGrowthAndAnotherCount_saysToFinishFirst() {
    LiveTopic.killBefore(2, topic.plan(topic.growth(4)));

    assertRefused(topic.growth(5), "from 3 to 4", "growing to 4");
  }

  @Test
  void execute_holdWhosePartitionsWereNeverAdded_isReplaced() {
    LiveTopic.killBefore(1, topic.plan(topic.growth(4)));

    topic.grow(6);

    assertThat(history()).singleElement().matches(growth -> growth.to() == 6 && growth.hasCut());
  }

  @Test
  void execute_grownFurtherByHandMeanwhile_stopsAndCanBeFinished() {
    GrowthPlan plan = topic.plan(topic.growth(4));
    var meddler = LiveTopic.before(2, () -> topic.broker.addPartitions(topic.name, 5));

    assertThatThrownBy(() -> plan.execute(meddler)).hasMessageContaining("Run a growth to 5");
    topic.grow(5);

    assertThat(history())
        .allMatch(GrowthRecord::hasCut)
        .map(GrowthRecord::to)
        .containsExactly(5, 4);
  }

  @Test
  void execute_producerSlowerThanTheWait_recordsNoCutUntilItIsGone() {
    TopicGrowth growth = topic.growth(4).waitingFor(Duration.ofSeconds(1));
    var traffic =
        new Traffic("slow", topic.producerConfig(Map.of()), topic.name, KEYS, Duration.ZERO);
    try (var producer = traffic.start(topic.ledger::acknowledged)) {
      Await.until("the producer", () -> topic.ledger.acknowledgedCount() > 0);
      GrowthPlan plan = topic.plan(growth);
      // Each look at the old partitions is sure to see a round, however busy the machine is.
      var pacer =
          new GrowthListener() {
            @Override
            public void onProgress(long done, long total, String unit) {
              long target = topic.ledger.acknowledgedCount() + 2L * KEYS.size();
              Await.until("a round", () -> topic.ledger.acknowledgedCount() >= target);
            }
          };

      assertThatThrownBy(() -> plan.execute(pacer))
          .isInstanceOf(GrowthRefusedException.class)
          .hasMessageContainingAll("still writes key", "its home is 3", "stay held");
    }
    assertThat(history().get(0).hasCut()).isFalse();

    topic.grow(4);
    assertThat(history().get(0).hasCut()).isTrue();
  }

  @Test
  void plan_groupsWithoutAGate_areListedUntilAllowed() {
    String stopped = topic.broker.uniqueName("stopped");
    commitAsStoppedGroup(stopped);
    var consumer = topic.broker.consumer(Map.of("group.id", topic.group));
    try (var member = Member.start(consumer, topic.name, record -> {})) {
      Member.awaitBalance(List.of(member), 3);

      assertRefused(
          topic.growth(4),
          topic.group + "' has a member without a gate",
          stopped + "' has no members",
          "accept the risk");
      assertRefused(topic.growth(4).allowingUngated(Set.of(stopped)), topic.group);
      assertThat(topic.plan(topic.growth(4).allowingUngated(Set.of(stopped, topic.group))).steps())
          .isNotEmpty();
    }
    assertUntouched();
  }

  @Test
  void plan_dataFollowsAnotherBase_isRefused() {
    topic.write(3);

    assertRefused(TopicGrowth.of(topic.name, Base.NEW, 4), "does not follow base new");
    assertUntouched();
  }

  @Test
  void plan_baseDiffersFromAnEarlierGrowth_isRefused() {
    topic.grow(4);

    assertRefused(TopicGrowth.of(topic.name, Base.of(4), 5), "with base 3");
  }

  @Test
  void plan_impossibleRequests_areRefused() {
    assertRefused(topic.growth(2), "cannot remove");
    assertRefused(topic.growth(40_000), "at most 32768");
    assertRefused(TopicGrowth.of(topic.name, Base.of(4), 5), "base cannot be 4");
    assertRefused(TopicGrowth.of("absent", Base.NEW, 5), "no topic 'absent'");
    assertRefused(topic.growth(4).movingValues(), "not compacted");
    assertUntouched();
  }

  @Test
  void plan_internalTopics_areRefused() {
    commitAsStoppedGroup(topic.group);
    String changelog = topic.broker.createTopic(topic.group + "-counts-changelog", 1);

    assertRefused(TopicGrowth.of(changelog, Base.NEW, 2), "Grow that application");
    assertRefused(TopicGrowth.of("__consumer_offsets", Base.NEW, 99), "internal");
  }

  private void commitAsStoppedGroup(String group) {
    var commit = Map.of(new TopicPartition(topic.name, 0), new OffsetAndMetadata(0));
    Blocking.retrying(() -> join(kafka.admin().alterConsumerGroupOffsets(group, commit).all()));
  }

  private List<GrowthRecord> history() {
    return ControlTopic.history(kafka, topic.name).growths();
  }

  private void assertRefused(TopicGrowth growth, String... phrases) {
    assertThatThrownBy(() -> topic.plan(growth))
        .isInstanceOf(GrowthRefusedException.class)
        .hasMessageContainingAll(phrases);
  }

  private void assertUntouched() {
    assertThat(kafka.topics().partitionCount(topic.name)).isEqualTo(3);
    assertThat(history()).isEmpty();
  }
}
