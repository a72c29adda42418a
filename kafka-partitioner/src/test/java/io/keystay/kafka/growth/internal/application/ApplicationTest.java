package io.keystay.kafka.growth.internal.application;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.control.ControlRecord;
import io.keystay.kafka.internal.control.ControlState;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.KeyLayout;
import io.keystay.kafka.internal.control.Manifest;
import io.keystay.kafka.internal.control.Manifest.Source;
import io.keystay.kafka.internal.control.Manifest.Store;
import io.keystay.kafka.internal.control.TopicRecord;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Test;

/** What the planner concludes from a manifest, partition counts and control records alone. */
class ApplicationTest {
  private static final String LOG = "app-counts-changelog";

  private final ControlState control = new ControlState();
  private final Map<String, TopicDescription> topics = new HashMap<>();
  private int startedOn;

  @Test
  void of_countsThatFit_canRunAndMovesEveryStore() {
    Application application = application(4, 4, 6);

    assertThat(application.from("in")).isEqualTo(4);
    assertThat(application.canRun()).isTrue();
    assertThat(application.storesToMove()).hasSize(1);
  }

  @Test
  void of_inputGrownByHand_takesTheChangelogsCountAndCannotRun() {
    Application application = application(6, 4, 6);

    assertThat(application.from("in")).isEqualTo(4);
    assertThat(application.canRun()).isFalse();
  }

  @Test
  void of_unusedPartitionsAddedUnderTheApplication_cannotRun() {
    adoptAt(4);

    assertThat(application(6, 4, 6).canRun()).isFalse();
  }

  @Test
  void of_startedOnUnusedPartitions_movesKeysThoughNoTopicLacksAny() {
    adoptAt(4);
    startedOn = 4;
    Application application = application(6, 6, 6);

    assertThat(application.lacksPartitions()).isFalse();
    assertThat(application.from("in")).isEqualTo(4);
    assertThat(application.canRun()).isTrue();
  }

  @Test
  void of_anotherApplicationHasPutThosePartitionsToUse_stillMovesUntilItHasGrown() {
    adoptAt(4);
    startedOn = 4;
    var hold = GrowthRecord.hold("in", Uuid.ZERO_UUID.toString(), "new", 4, 6);
    store(hold.withCut(List.of(0L, 0L, 0L, 0L), List.of()).toControlRecord());

    Application behind = application(6, 6, 6);
    store(behind.growth().end().toControlRecord());

    assertThat(behind.movesKeys()).isTrue();
    assertThat(behind.canRun()).isFalse();
    assertThat(application(6, 6, 6).movesKeys()).isFalse();
  }

  @Test
  void of_unfinishedGrowth_keepsItsCountsAndRefusesAnother() {
    store(application(4, 4, 6).growth().toControlRecord());
    Application resumed = application(6, 6, 8);

    assertThat(resumed.from("in")).isEqualTo(4);
    assertRefused(
        () -> TopologyChecks.requirePossibleCounts(resumed, 8), RefusalCode.UNFINISHED_GROWTH);
  }

  @Test
  void requirePossibleCounts_fewerThanATopicHas_isRefused() {
    Application application = application(4, 8, 6);

    assertRefused(
        () -> TopologyChecks.requirePossibleCounts(application, 6), RefusalCode.IMPOSSIBLE_COUNT);
  }

  private Application application(int input, int changelog, int to) {
    describe("in", input);
    describe(LOG, changelog);
    var manifest =
        new Manifest(
            "app",
            "read_uncommitted",
            List.of(new Source("in", false, "new", 0, startedOn)),
            List.of(new Store("counts", LOG, KeyLayout.PLAIN, List.of("in"), 0, 0, false)),
            List.of(),
            List.of("in"),
            List.of());
    return Application.of(Manifest.of(manifest.toControlRecord()), Map.copyOf(topics), control, to);
  }

  private void describe(String topic, int count) {
    var partitions =
        IntStream.range(0, count)
            .mapToObj(p -> new TopicPartitionInfo(p, null, List.of(), List.of()))
            .toList();
    topics.put(topic, new TopicDescription(topic, false, partitions));
  }

  private void adoptAt(int count) {
    store(new TopicRecord("in", Uuid.ZERO_UUID.toString(), "new", count).toControlRecord());
  }

  private void store(ControlRecord record) {
    control.append(control.revision(), record.key().getBytes(UTF_8), record.encode());
  }

  private static void assertRefused(Runnable check, RefusalCode code) {
    assertThatThrownBy(check::run)
        .isInstanceOfSatisfying(
            Refusal.class, refusal -> assertThat(refusal.code()).isEqualTo(code));
  }
}
