package io.keystay.kafka.streams.internal.twophase;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class CostGaugeTest {
  private static final long CHEAP = 200;
  private static final long EXPENSIVE = 1_000_000;

  private final CostGauge gauge = new CostGauge();

  @Test
  void sample_steadyCost_timesUnderOneRecordInAHundred() {
    assertThat(samples(10_000, EXPENSIVE)).isLessThan(100);
    assertThat(gauge.isExpensive()).isTrue();
  }

  @Test
  void sample_onePauseOfACheapFunction_changesNothing() {
    samples(100, CHEAP);

    gauge.sample(EXPENSIVE);

    assertThat(gauge.isExpensive()).isFalse();
  }

  @Test
  void sample_costChanges_followsWithinTwoHundredRecords() {
    samples(10_000, EXPENSIVE);
    samples(200, CHEAP);
    assertThat(gauge.isExpensive()).isFalse();

    samples(200, EXPENSIVE);
    assertThat(gauge.isExpensive()).isTrue();
  }

  private int samples(int records, long nanos) {
    int samples = 0;
    for (int i = 0; i < records; i++) {
      if (gauge.wantsSample()) {
        gauge.sample(nanos);
        samples++;
      }
    }
    return samples;
  }
}
