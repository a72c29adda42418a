package io.keystay.kafka.growth.internal.topic;

import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The rule, on what real brokers report. {@code OldBrokersIT} runs those brokers. */
class MinimumBrokerTest {
  @Test
  void require_earlyKRaft_namesTheMinimum() {
    assertThatThrownBy(() -> MinimumBroker.require(Set.of(), Optional.empty()))
        .hasMessageContainingAll("3.3", "2.7");
  }

  @Test
  void require_zooKeeperOrLaterKRaft_passes() {
    assertThatNoException().isThrownBy(() -> MinimumBroker.require(Set.of(), Optional.of(0L)));
    assertThatNoException()
        .isThrownBy(() -> MinimumBroker.require(Set.of("metadata.version"), Optional.empty()));
  }
}
