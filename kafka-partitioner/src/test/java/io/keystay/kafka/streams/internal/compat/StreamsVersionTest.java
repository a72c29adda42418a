package io.keystay.kafka.streams.internal.compat;

import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StreamsVersionTest {
  @ParameterizedTest
  @ValueSource(strings = {"3.9.0", "4.0.2", "4.4.7", "4.4.0-SNAPSHOT", "7.9.2-ccs", "8.1.0-ce"})
  void requireSupported_knownVersion_passes(String version) {
    assertThatNoException().isThrownBy(() -> StreamsVersion.requireSupported(version));
  }

  @ParameterizedTest
  @ValueSource(strings = {"3.8.1", "4.5.0", "4.10.0", "5.0.0", "7.8.0-ccs", "unknown"})
  void requireSupported_otherVersion_namesItAndThoseThatWork(String version) {
    assertThatThrownBy(() -> StreamsVersion.requireSupported(version))
        .hasMessageContainingAll("3.9 to 4.4", version);
  }
}
