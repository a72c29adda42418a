package io.keystay.kafka.internal.producer;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class MetadataAgeTest {
  private final MetadataAge age = new MetadataAge(Duration.ofNanos(300), 0);

  @Test
  void countsFrom_refreshesOnTime_isTheLatest() {
    age.updated(301);
    age.updated(603);

    assertThat(age.countsFrom()).isEqualTo(603);
  }

  @Test
  void countsFrom_updateThatMayCoverOneTopic_doesNotAdvance() {
    age.updated(301);
    age.updated(500);

    assertThat(age.countsFrom()).isEqualTo(301);
  }

  @Test
  void countsFrom_overdueUpdate_isNotTrustedUntilTheNextOnTime() {
    age.updated(301);
    age.updated(5_000);
    assertThat(age.countsFrom()).isEqualTo(301);

    age.updated(5_301);
    assertThat(age.countsFrom()).isEqualTo(5_301);
  }
}
