package io.keystay.kafka.internal.control;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GateEntryTest {
  private static final String VERSION_1 =
      """
      first.count=12
      held=true
      member=billing-1-9c2e
      start=0
      time=1798761600000
      version=1
      """;

  private static final GateEntry ENTRY =
      new GateEntry("billing-1-9c2e", true, 0, 12, 1_798_761_600_000L);

  @Test
  void encode_always_isTheSpecifiedForm() {
    assertThat(ENTRY.encode()).isEqualTo(VERSION_1);
  }

  @Test
  void decode_unknownField_isIgnored() {
    assertThat(GateEntry.decode(VERSION_1 + "colour=red\n")).contains(ENTRY);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "a note", "version=one", "\\u12", VERSION_1 + "version=2"})
  void decode_somethingElse_isNoEntry(String metadata) {
    assertThat(GateEntry.decode(metadata)).isEmpty();
  }
}
