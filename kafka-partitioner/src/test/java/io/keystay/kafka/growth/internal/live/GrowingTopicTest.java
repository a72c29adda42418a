package io.keystay.kafka.growth.internal.live;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.keystay.kafka.Base;
import io.keystay.kafka.growth.internal.live.GrowingTopic.Stage;
import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.TopicHistory;
import io.keystay.kafka.internal.control.TopicRecord;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class GrowingTopicTest {
  private static final Optional<TopicRecord> ADOPTED =
      Optional.of(new TopicRecord("t", "id", "4", 4));
  private static final GrowthRecord TIMED = hold(4, 6);
  private static final GrowthRecord ENDED = TIMED.withCut(List.of(0L, 0L, 0L, 0L), List.of());

  @Test
  void of_unrecordedTopic_growsFromItsCount() {
    assertLeft(topic(4, 6, Optional.empty()), Stage.FRESH, hold(4, 6));
    assertLeft(topic(6, 6, Optional.empty()), Stage.DONE);
  }

  @Test
  void of_adoptedAndGrownByHand_growsFromTheRecordedCount() {
    assertLeft(topic(6, 6, ADOPTED), Stage.FRESH, hold(4, 6));
    assertLeft(topic(6, 9, ADOPTED), Stage.FRESH, hold(4, 9));
  }

  @Test
  void of_cutoverThatNeverSwitched_beginsAgainToAnyCount() {
    assertLeft(topic(6, 8, ADOPTED, TIMED.byCutover("run")), Stage.FRESH, hold(4, 8));
  }

  @Test
  void of_timedGrowthWithoutItsCut_mustBeFinishedFirst() {
    assertLeft(topic(6, 6, ADOPTED, TIMED), Stage.FOLLOWED, TIMED);
    assertThatThrownBy(() -> topic(6, 8, ADOPTED, TIMED)).hasMessageContaining("by growing to 6");
  }

  @Test
  void of_timedGrowthWhosePartitionsWereNeverAdded_isReplaced() {
    assertLeft(topic(4, 5, Optional.empty(), TIMED), Stage.FRESH, hold(4, 5));
  }

  @Test
  void of_moreAddedByHandDuringATimedGrowth_getsACutForEachStage() {
    assertLeft(topic(8, 8, Optional.empty(), TIMED), Stage.FOLLOWED, TIMED, hold(6, 8));
    assertLeft(topic(8, 8, Optional.empty(), TIMED, hold(6, 8)), Stage.FOLLOWED, TIMED, hold(6, 8));
  }

  @Test
  void of_addedByHandAfterATimedGrowth_dependsOnWhetherProducersFollowed() {
    var history = new TopicHistory(Optional.empty(), List.of(ENDED));

    assertLeft(
        GrowingTopic.of("t", "id", 8, history, Base.of(4), 8, true), Stage.FOLLOWED, hold(6, 8));
    assertLeft(
        GrowingTopic.of("t", "id", 8, history, Base.of(4), 8, false), Stage.FRESH, hold(6, 8));
  }

  @Test
  void of_impossibleRequests_areRefusedWithTheirCodes() {
    assertThat(code(() -> topic(4, 3, ADOPTED))).isEqualTo(RefusalCode.IMPOSSIBLE_COUNT);
    assertThat(code(() -> topic(4, 40_000, ADOPTED))).isEqualTo(RefusalCode.IMPOSSIBLE_COUNT);
    assertThat(Stream.of(Base.DEFAULT, Base.of(5), Base.NEW))
        .map(
            base ->
                code(
                    () ->
                        GrowingTopic.of(
                            "t", "id", 4, new TopicHistory(ADOPTED, List.of()), base, 6, false)))
        .containsOnly(RefusalCode.WRONG_BASE);
  }

  private static RefusalCode code(Runnable call) {
    return catchThrowableOfType(Refusal.class, call::run).code();
  }

  private static GrowingTopic topic(
      int count, int to, Optional<TopicRecord> adoption, GrowthRecord... growths) {
    return GrowingTopic.of(
        "t", "id", count, new TopicHistory(adoption, List.of(growths)), Base.of(4), to, false);
  }

  private static GrowthRecord hold(int from, int to) {
    return GrowthRecord.hold("t", "id", "4", from, to);
  }

  private static void assertLeft(GrowingTopic topic, Stage stage, GrowthRecord... growths) {
    assertThat(topic.stage()).isEqualTo(stage);
    assertThat(topic.growths()).containsExactly(growths);
  }
}
