package io.keystay.kafka.growth.internal.cutover;

import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.kafka.internal.control.Registration;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ProducerRosterTest {
  private static final long PAUSE = 42;

  private final ProducerRoster roster = new ProducerRoster();

  @Test
  void undrained_acknowledgedAnEarlierPause_isStillAwaited() {
    read(0, 1, 1, PAUSE - 1);
    assertThat(roster.undrained(PAUSE)).isPresent();

    read(10, 1, 2, PAUSE);
    assertThat(roster.undrained(PAUSE)).isEmpty();
  }

  @Test
  void undrained_silent_isAwaitedUntilNothingOfItCanArrive() {
    read(0, 1, 1, Registration.NONE);

    read(60_000, 1, 1, Registration.NONE);
    assertThat(roster.silent()).isPresent();
    roster.update(135_000, 135_001, Map.of());
    assertThat(roster.undrained(PAUSE)).isPresent();

    read(135_002, 1, 1, Registration.NONE);
    assertThat(roster.silent()).isEmpty();
    assertThat(roster.undrained(PAUSE)).isEmpty();
  }

  @Test
  void undrained_wakesAfterItWasWaitedOut_isAwaitedAgain() {
    read(0, 1, 1, Registration.NONE);
    read(200_000, 1, 2, Registration.NONE);

    assertThat(roster.undrained(PAUSE)).isPresent();
  }

  @Test
  void undrained_closed_isNotAwaited() {
    read(0, 0, 1, Registration.NONE);

    assertThat(roster.undrained(PAUSE)).isEmpty();
  }

  private void read(long time, int producers, long beat, long drained) {
    roster.update(
        time,
        time + 1,
        Map.of(
            "group",
            new Registration("client", producers, beat, Duration.ofSeconds(135), drained, "")));
  }
}
