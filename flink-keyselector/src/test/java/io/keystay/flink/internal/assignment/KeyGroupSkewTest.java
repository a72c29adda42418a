package io.keystay.flink.internal.assignment;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class KeyGroupSkewTest {
  @Test
  void advice_128GroupsAtParallelism100_namesTheSkewAndTheSetting() {
    assertThat(new KeyGroupSkew(128, 100).fullestOverMean()).isEqualTo(1.5625);
    assertThat(new KeyGroupSkew(128, 100).advice().orElseThrow())
        .contains("1.56 times the mean", "Set pipeline.max-parallelism to 1000");
    assertThat(new KeyGroupSkew(1000, 100).advice()).isEmpty();
  }

  @Test
  void advice_slightSkew_isNone() {
    assertThat(new KeyGroupSkew(128, 5).advice()).isEmpty();
  }

  @Test
  void advice_hugeParallelism_staysWithinFlinksLimit() {
    assertThat(new KeyGroupSkew(8192, 5000).advice().orElseThrow()).contains("to 30000");
  }
}
