package io.keystay.examples.ring;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Collections;
import org.junit.jupiter.api.Test;

class StickyBalancerTest {
  @Test
  void run_oneHotClient_leasesCapEveryBackEndAndClientsReturnHome() throws IOException {
    StickyBalancer.Result result = new StickyBalancer().run();

    assertThat(Collections.max(result.ringOnly().values())).isGreaterThan(32);
    assertThat(result.withLeases().values().stream().mapToLong(count -> count).sum()).isEqualTo(48);
    assertThat(Collections.max(result.withLeases().values())).isLessThanOrEqualTo(15);
    assertThat(result.homeAfterwards()).isEqualTo(16);
  }
}
