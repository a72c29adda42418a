package io.keystay.examples.ring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import org.junit.jupiter.api.Test;

class CacheFleetIT {
  @Test
  void run_tenServersGrowToTwelve_ringKeepsFiveSixthsAndModNOneSixth() throws Exception {
    assumeTrue(Memcached.isInstalled(), "memcached is not on the PATH; .ci/run installs it");

    CacheFleet.HitRates rates = CacheFleet.run();

    assertThat(rates.modN()).isCloseTo(1 / 6.0, within(0.02));
    assertThat(rates.ring()).isCloseTo(5 / 6.0, within(0.02));
  }
}
