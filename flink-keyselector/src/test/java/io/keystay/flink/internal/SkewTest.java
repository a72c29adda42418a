package io.keystay.flink.internal;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class SkewTest {
  @Test
  void advice_128GroupsAtParallelism100_namesTheSkewAndTheSetting() {
    assertThat(new Skew(128, 100).fullestOverMean()).isEqualTo(1.5625);
    assertThat(new Skew(128, 100).advice().orElseThrow())
        .contains("1.56 times the mean", "Set pipeline.max-parallelism to 1000");
    assertThat(new Skew(1000, 100).advice()).isEmpty();
  }

  @Test
  void advice_slightSkew_isNone() {
    assertThat(new Skew(128, 5).advice()).isEmpty();
  }

  @Test
  void advice_hugeParallelism_staysWithinFlinksLimit() {
    assertThat(new Skew(8192, 5000).advice().orElseThrow()).contains("to 30000");
  }
}
