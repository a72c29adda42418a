package io.keystay.examples.flink;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class LiveRescaleIT {
  @Test
  void run_fourTaskManagersGrowToFive_movesAFifthAndKeepsEveryTotal() throws Exception {
    LiveRescale.Outcome outcome = LiveRescale.run();

    assertThat(outcome.restore().groupsMoved()).isEqualTo(128 / 5);
    assertThat(outcome.restore().groupsKept()).isEqualTo(128 - 128 / 5);
    assertThat(outcome.restore().remoteBytes()).isLessThan(outcome.restore().localBytes() / 3);
    assertThat(outcome.orders()).isGreaterThan(50_000);
    assertThat(outcome.updates()).as("exactly once").isEqualTo(outcome.orders());
    assertThat(outcome.wrongTotals()).isZero();
    assertThat(outcome.misplaced()).isZero();
  }
}
