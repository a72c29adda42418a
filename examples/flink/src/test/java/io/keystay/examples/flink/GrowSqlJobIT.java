package io.keystay.examples.flink;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class GrowSqlJobIT {
  @Test
  void run_topicAndJobGrow_movesAFifthAndKeepsEveryHistory() throws Exception {
    assertThat(GrowSqlJob.run()).isEqualTo(new GrowSqlJob.Outcome(6, 128 - 25, 25, 500));
  }
}
