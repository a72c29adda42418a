package io.keystay.flink.internal.compat;

import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatNoException;

import org.apache.flink.configuration.IllegalConfigurationException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FlinkVersionTest {
  @ParameterizedTest
  @ValueSource(
      strings = {"1.20.3", "2.0.2", "2.1.1", "2.2.1", "2.3.0", "2.3-SNAPSHOT", "2.2.1-vendor.4"})
  void check_testedLine_passes(String version) {
    assertThatNoException().isThrownBy(() -> FlinkVersion.check(version));
  }

  @ParameterizedTest
  @ValueSource(strings = {"1.19.3", "1.2.0", "2.4.0", "2.20.0", "12.2.0", "<unknown>"})
  void check_untested_isRefused(String version) {
    assertThatExceptionOfType(IllegalConfigurationException.class)
        .isThrownBy(() -> FlinkVersion.check(version))
        .withMessageContaining("Flink 1.20 and 2.0 to 2.3, and this is Flink " + version);
  }
}
