package io.keystay.kafka.streams.internal.guard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.MoveMarker;
import io.keystay.kafka.internal.control.Stamp;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PlacementGuardTest {
  private static final Placement PLACEMENT = Placement.of(Base.NEW, 6);
  private static final byte[] KEY = "key".getBytes(UTF_8);
  private static final byte[] VALUE = {1};
  private static final int HOME = PLACEMENT.partitionOf(KEY);
  private static final int ELSEWHERE = HOME == 0 ? 1 : 0;
  private static final GrowthRecord GROWTH =
      GrowthRecord.hold("guarded", "id", "new", 4, 6)
          .withCut(Collections.nCopies(4, 10L), List.of());

  private final PlacementGuard guard = new PlacementGuard();

  @BeforeEach
  void configure() {
    var rule = new PlacementGuard.Rule(PLACEMENT, List.of(), List.of(GROWTH));
    guard.configure(
        Map.of(
            PlacementGuard.RULES_CONFIG, new PlacementGuard.Rules("app", Map.of("guarded", rule))));
  }

  @ParameterizedTest
  @ValueSource(strings = {"guarded", "other"})
  void onConsume_tombstoneOfAMove_isDropped(String topic) {
    assertThat(consume(record(topic, ELSEWHERE, 20, null, new MoveMarker(topic, 6)))).isEmpty();
  }

  @Test
  void onConsume_markerForwardedFromAnotherTopic_deletesTheKey() {
    assertThat(consume(record("other", HOME, 20, null, new MoveMarker("guarded", 6)))).hasSize(1);
  }

  @Test
  void onConsume_recordThatSpilledFromABoundedTopic_stops() {
    var stamp = new RecordHeader(Stamp.HEADER, new Stamp(0, 6, true, 0).encode("guarded"));

    assertThatThrownBy(consume(record("guarded", ELSEWHERE, 20, VALUE, stamp))::count)
        .hasMessageContaining("is misplaced");
  }

  @Test
  void onConsume_recordFromBeforeTheCut_advisesNoResend() {
    assertThatThrownBy(consume(record("guarded", ELSEWHERE, 9, VALUE))::count)
        .hasMessageContaining("from before the topic grew")
        .hasMessageNotContaining("resent");
    assertThatThrownBy(consume(record("guarded", ELSEWHERE, 10, VALUE))::count)
        .hasMessageContaining("resent");
  }

  private ConsumerRecords<byte[], byte[]> consume(ConsumerRecord<byte[], byte[]> record) {
    var partition = new TopicPartition(record.topic(), record.partition());
    return guard.onConsume(new ConsumerRecords<>(Map.of(partition, List.of(record)), Map.of()));
  }

  private static ConsumerRecord<byte[], byte[]> record(
      String topic, int partition, long offset, byte[] value, Header... headers) {
    var record = new ConsumerRecord<>(topic, partition, offset, KEY, value);
    Stream.of(headers).forEach(record.headers()::add);
    return record;
  }
}
