package io.keystay.kafka.streams.internal.twophase;

import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatNoException;

import java.util.Locale;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.errors.StreamsException;
import org.apache.kafka.streams.kstream.Merger;
import org.junit.jupiter.api.Test;

class AggregationTest {
  @Test
  void add_aggregatorDeletes_refused() {
    var aggregation = latest((key, a, b) -> a + b);

    assertThatExceptionOfType(StreamsException.class)
        .isThrownBy(() -> aggregation.add("key", null, "part"))
        .withMessageContainingAll("latest cannot be exact", "a delete depends on the order");
  }

  @Test
  void merge_mergerReturnsNull_refused() {
    var aggregation = latest((key, a, b) -> null);

    assertThatExceptionOfType(StreamsException.class)
        .isThrownBy(() -> aggregation.merge("key", "part", "total"))
        .withMessageContaining("its merger returned null");
  }

  @Test
  void checkInitializer_mergerOnlyNormalizes_passes() {
    var aggregation = latest((key, a, b) -> (a + b).toUpperCase(Locale.ROOT));

    assertThatNoException().isThrownBy(() -> aggregation.checkInitializer("key", "part", "topic"));
  }

  @Test
  void checkInitializer_mergerCannotTakeTheInitialValue_passes() {
    var aggregation = latest((key, a, b) -> a.charAt(0) > b.charAt(0) ? a : b);

    assertThatNoException().isThrownBy(() -> aggregation.checkInitializer("key", "part", "topic"));
  }

  private static Aggregation<String, String, String> latest(Merger<String, String> merger) {
    return new Aggregation<>(
        "latest", () -> "", (key, value, old) -> value, merger, Serdes.String());
  }
}
