package io.keystay.kafka.internal.producer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class UnreplicatedRecordsTest {
  @Test
  void haveCaughtUp_watermarkBehindAnAcknowledgedRecord_isFalseUntilItPasses() {
    var partition = new TopicPartition("orders", 3);
    var records = new UnreplicatedRecords("orders");
    records.add(3, 41);

    assertThat(records.haveCaughtUp(asked -> Map.of(partition, 41L))).isFalse();
    assertThat(records.haveCaughtUp(asked -> Map.of(partition, 42L))).isTrue();
  }
}
