package io.keystay.kafka.gate;

import static io.keystay.testkit.Broker.join;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.keystay.kafka.Base;
import io.keystay.kafka.growth.GrowthPlan;
import io.keystay.kafka.growth.LiveTopic;
import io.keystay.kafka.growth.internal.topic.Readers;
import io.keystay.kafka.growth.internal.topic.Readers.Gating;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.GatePresence;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.GateEntry;
import io.keystay.testkit.Await;
import io.keystay.testkit.Member;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a growth sees of a group's gates. */
@Execution(CONCURRENT)
class GatePresenceIT {
  private final LiveTopic topic = new LiveTopic(Base.NEW, 2);
  private final List<TopicPartition> partitions = Topics.partitions(topic.name, 2);
  private final Map<String, Object> config = topic.broker.clientConfig();
  private final Connection kafka = Connection.open(topic.broker.clientConfig());
  private final List<Member> members = new ArrayList<>();

  GatePresenceIT() {
    config.put("group.id", topic.group);
    config.put("key.deserializer", ByteArrayDeserializer.class);
    config.put("value.deserializer", ByteArrayDeserializer.class);
    config.put("fetch.max.wait.ms", 20);
  }

  @AfterEach
  void close() {
    stopMembers();
    kafka.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "consumer"})
  void gating_subscriber_isGatedUnderItsOwnClientId(String protocol) {
    config.put("group.protocol", protocol);
    config.put("client.id", "billing-" + protocol);

    start(new GatedConsumer<>(config));

    awaitGating(Gating.GATED);
    assertThat(described()).map(MemberDescription::clientId).containsExactly("billing-" + protocol);
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "consumer"})
  void gating_memberWithNoPartition_countsToo(String protocol) {
    config.put("group.protocol", protocol);
    if (protocol.equals("classic")) {
      config.put("heartbeat.interval.ms", 200);
    }
    for (int i = 0; i < 3; i++) {
      members.add(Member.start(new GatedConsumer<>(config), topic.name, record -> {}));
    }
    Await.until("three members", () -> described().size() == 3);
    awaitGating(Gating.GATED);

    start(new KafkaConsumer<>(config));
    Await.until("four members", () -> described().size() == 4);
    assertThat(gating()).isEqualTo(Gating.UNGATED);

    stopMembers();
    assertThat(join(kafka.admin().listGroups().all()))
        .map(GroupListing::groupId)
        .filteredOn(group -> group.startsWith(topic.group + "."))
        .containsExactly(GatePresence.sideGroup(topic.group));
  }

  @Test
  void gating_staticMemberGoesBackToAPlainConsumer_isUngated() {
    config.put("group.instance.id", "billing-1");
    config.put("partition.assignment.strategy", KeystayAssignor.class.getName());
    start(new GatedConsumer<>(config));
    awaitGating(Gating.GATED);
    stopMembers();

    start(new KafkaConsumer<>(config));

    assertThat(gating()).isEqualTo(Gating.UNGATED);
  }

  @Test
  void gating_gateOfTheFirstRelease_isGated() {
    config.put("client.id", "billing.keystay-gate");

    start(new KafkaConsumer<>(config));

    assertThat(gating()).isEqualTo(Gating.GATED);
  }

  @Test
  void gating_groupHasStopped_showsNoGate() {
    start(new GatedConsumer<>(config));
    awaitGating(Gating.GATED);

    stopMembers();

    assertThat(gating()).isEqualTo(Gating.STOPPED);
  }

  @Test
  void gating_wrappedConsumersThatAssign_areGatedWhileTheyCoverTheTopic() {
    partitions.forEach(
        p -> kafka.groups().commit(topic.group, Map.of(p, new OffsetAndMetadata(0))));
    try (var first = GatedConsumer.wrap(new KafkaConsumer<>(config), config)) {
      first.assign(partitions.subList(0, 1));
      assertThat(gating()).isEqualTo(Gating.STOPPED);
      try (var second = GatedConsumer.wrap(new KafkaConsumer<>(config), config)) {
        second.assign(partitions.subList(1, 2));
        awaitGating(Gating.GATED);
      }
      assertThat(gating()).isEqualTo(Gating.STOPPED);
    }
  }

  @Test
  void gating_consumerThatAssignedWasKilledLongAgo_showsNoGate() {
    kafka.groups().commit(topic.group, Map.of(partitions.get(0), new OffsetAndMetadata(0)));
    long then = System.currentTimeMillis() - 2 * GatePresence.LIFETIME.toMillis();
    var entry = new OffsetAndMetadata(0, new GateEntry("", false, 0, 2, then).encode());
    kafka.groups().commit(GatePresence.sideGroup(topic.group), Map.of(partitions.get(0), entry));

    assertThat(gating()).isEqualTo(Gating.STOPPED);
  }

  @Test
  void current_growthAwaitsItsCut_showsTheNewPartitionHeldUntilThen() {
    start(new GatedConsumer<>(config));
    GrowthPlan plan = topic.plan(topic.growth(3));
    LiveTopic.killBefore(LiveTopic.cutStep(plan), plan);

    Await.until("the hold", () -> held().equals(Set.of(2)));
    topic.grow(3);
    Await.until("its end", () -> held().isEmpty());
  }

  private Set<Integer> held() {
    var entries = GatePresence.current(kafka, topic.group, described());
    entries.values().removeIf(entry -> !entry.held());
    return Set.copyOf(entries.keySet().stream().map(TopicPartition::partition).toList());
  }

  private void start(Consumer<byte[], byte[]> consumer) {
    members.add(Member.start(consumer, topic.name, record -> {}));
    Member.awaitBalance(members, 2);
  }

  private void stopMembers() {
    members.parallelStream().forEach(Member::close);
    members.clear();
  }

  private List<MemberDescription> described() {
    return kafka
        .groups()
        .describe(topic.group)
        .map(g -> List.copyOf(g.members()))
        .orElse(List.of());
  }

  private void awaitGating(Gating expected) {
    Await.until("the group to be " + expected, () -> gating() == expected);
  }

  /** Returns null while the group shows as no reader, and fails if a side group does. */
  private Gating gating() {
    var readers = Readers.of(kafka, topic.name);
    assertThat(readers).allMatch(reader -> reader.group().equals(topic.group));
    return readers.isEmpty() ? null : readers.get(0).gating();
  }
}
