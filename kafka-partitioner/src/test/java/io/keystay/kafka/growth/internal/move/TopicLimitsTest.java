package io.keystay.kafka.growth.internal.move;

import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TopicLimitsTest {
  private static final long NOW = Duration.ofDays(100).toMillis();
  private static final long DAY = Duration.ofDays(1).toMillis();
  private static final String DIFFERENCE = "message.timestamp.difference.max.ms";

  private final Map<String, String> settings =
      new HashMap<>(
          Map.of(
              "max.message.bytes", "10000",
              "compression.type", "producer",
              "message.timestamp.type", "CreateTime",
              "message.timestamp.before.max.ms", "" + Long.MAX_VALUE,
              "message.timestamp.after.max.ms", "" + Long.MAX_VALUE));

  @ParameterizedTest
  @ValueSource(longs = {-1, 1})
  void inspect_differenceLimitOfAnOlderBroker_appliesInBothDirections(long days) {
    settings.put(DIFFERENCE, "3600000");

    assertThatThrownBy(() -> check(NOW + days * DAY, 1)).hasMessageContaining(DIFFERENCE + "=");
  }

  @Test
  void inspect_topicStampsItsOwnTime_takesAnyTimestamp() {
    settings.put(DIFFERENCE, "3600000");
    settings.put("message.timestamp.type", "LogAppendTime");

    assertThatNoException().isThrownBy(() -> check(NOW - DAY, 1));
  }

  @Test
  void inspect_rowThatWouldAgeOutDuringTheMove_isRefused() {
    settings.put("message.timestamp.before.max.ms", "" + DAY);

    assertThatThrownBy(() -> check(NOW - DAY + 60_000, 1)).hasMessageContaining("before.max.ms=");
  }

  @Test
  void inspect_valueThatFitsOnlyInGzip_needsATopicThatKeepsGzip() {
    assertThatNoException().isThrownBy(() -> check(NOW, 50_000));

    settings.put("compression.type", "uncompressed");
    assertThatThrownBy(() -> check(NOW, 50_000)).hasMessageContaining("max.message.bytes=50");
  }

  private void check(long timestamp, int valueBytes) {
    var config =
        new Config(
            settings.entrySet().stream()
                .map(e -> new ConfigEntry(e.getKey(), e.getValue()))
                .toList());
    var limits = new TopicLimits("rows", config, NOW);
    limits.inspect(new ProducerRecord<>("rows", 0, timestamp, new byte[1], new byte[valueBytes]));
    limits.requireAllAccepted();
  }
}
