package io.keystay.kafka.internal.control;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ControlStateTest {
  private static final GrowthRecord GROWTH =
      GrowthRecord.hold("orders", "id", "2", 2, 3).byCutover("run");
  private static final GrowthRecord CUT = GROWTH.withCut(List.of(5L, 7L), List.of());

  private final ControlState state = new ControlState();

  @BeforeEach
  void pauseAndSwitch() {
    append(0, GROWTH.toControlRecord());
    append(1, new PauseRecord("run", List.of("orders"), Duration.ZERO).toControlRecord());
    append(2, CUT.toSwitch(true));
  }

  @Test
  void switch_transactionOpen_holdsThatTopicOnTheOldCount() {
    assertThat(PauseRecord.inForce(state, "orders")).containsOnlyKeys(1L);
    assertThat(PauseRecord.inForce(state, "order")).isEmpty();
    assertThat(activeCount()).isEqualTo(2);
  }

  @Test
  void switch_committed_counts() {
    state.settle(4, Set.of(1L, 2L));

    assertThat(state.pending()).isEmpty();
    assertThat(activeCount()).isEqualTo(3);
  }

  @Test
  void switch_aborted_neverCounted() {
    state.settle(4, Set.of());

    assertThat(state.pending()).isEmpty();
    assertThat(activeCount()).isEqualTo(2);
  }

  @Test
  void switch_hiddenByAnotherTransactionAfterItsPauseHasEnded_stillHolds() {
    state.settle(2, Set.of(1L));

    assertThat(PauseRecord.inForce(state, "orders")).isEmpty();
    assertThat(PauseRecord.isSwitchPending(state, "orders")).isTrue();
  }

  @Test
  void switch_writtenAgainAsPlainRecords_countsAndOutlivesALateHold() {
    append(4, CUT.toSwitch(false));
    state.append(5, PauseRecord.key("run").getBytes(UTF_8), null);
    append(6, GROWTH.byCutover("late").toControlRecord());

    assertThat(state.pending()).isEmpty();
    assertThat(activeCount()).isEqualTo(3);
  }

  @Test
  void records_ofOthersThatCannotBeRead_areSkipped() {
    state.append(3, null, new byte[1]);
    append(4, ControlRecord.of("growth/orders-eu/2", 9, Map.of()));
    append(5, ControlRecord.of("shrink/orders", 9, Map.of()));

    assertThat(activeCount()).isEqualTo(2);
  }

  private int activeCount() {
    return TopicHistory.of(state, "orders", "id").activeCount(3);
  }

  private void append(long offset, ControlRecord record) {
    state.append(offset, record.key().getBytes(UTF_8), record.encode());
  }
}
