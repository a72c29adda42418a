package io.keystay.kafka.internal.control;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.junit.jupiter.api.Test;

class GrowthRecordTest {
  private static final String KEY = "growth/orders/4";
  private static final GrowthRecord HOLD =
      GrowthRecord.hold("orders", "3KVvGZo1QvK5nzQpXyDq0w", "4", 4, 6);
  private static final GrowthRecord CUT =
      HOLD.withCut(
          List.of(120L, 0L, 9_007_199_254_740_993L, 77L), List.of("billing", "café = a,b\nc"));

  /** Release 0.1.0 wrote the fixture. Every later one must read it, so never edit it. */
  private static String fixture() throws IOException {
    try (InputStream in =
        GrowthRecordTest.class.getResourceAsStream("growth-record-v1.properties")) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  private static GrowthRecord read(String value) {
    return GrowthRecord.of(ControlRecord.decode(KEY, value.getBytes(UTF_8)));
  }

  @Test
  void of_recordOfTheFirstRelease_readsEveryField() throws IOException {
    assertThat(read(fixture())).isEqualTo(CUT);
  }

  @Test
  void toControlRecord_cut_writesTheFixture() throws IOException {
    assertThat(CUT.toControlRecord().key()).isEqualTo(KEY);
    assertThat(new String(CUT.toControlRecord().encode(), UTF_8)).isEqualTo(fixture());
  }

  @Test
  void of_hold_hasNoCut() {
    assertThat(read(new String(HOLD.toControlRecord().encode(), UTF_8))).isEqualTo(HOLD);
    assertThat(HOLD.hasCut()).isFalse();
  }

  @Test
  void of_unknownField_isIgnored() throws IOException {
    assertThat(read(fixture() + "colour=blue\n")).isEqualTo(CUT);
  }

  @Test
  void of_laterVersion_saysToUpgrade() {
    assertThatThrownBy(() -> read(fixture().replace("version=1", "version=2")))
        .hasMessageContainingAll(KEY, "version 2", "Upgrade Keystay");
  }
}
