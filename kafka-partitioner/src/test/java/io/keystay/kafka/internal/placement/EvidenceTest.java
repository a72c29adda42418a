package io.keystay.kafka.internal.placement;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EvidenceTest {
  @ParameterizedTest
  @CsvSource({"2, 20", "12, 6", "2000, 2"})
  void isEnough_keysAtHome_fromOddsOfAMillion(int partitions, long keys) {
    assertThat(Evidence.ofKeysAtHome(keys, partitions).isEnough()).isTrue();
    assertThat(Evidence.ofKeysAtHome(keys - 1, partitions).isEnough()).isFalse();
  }

  @Test
  void isEnough_onePartitionOrNoBetterThanLuck_never() {
    assertThat(Evidence.ofKeysAtHome(1_000_000, 1).isEnough()).isFalse();
    assertThat(Evidence.ofHits(500_100, 500_000, 1_000_000).isEnough()).isFalse();
  }
}
