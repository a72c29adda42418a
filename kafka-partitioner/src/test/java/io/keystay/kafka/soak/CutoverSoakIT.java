package io.keystay.kafka.soak;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keystay.kafka.soak.CutoverSoak.Victim;
import io.keystay.testkit.BrokerCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Cutovers on three brokers, while the command, producers, consumers and the control topic's leader
 * are killed or frozen at each step. {@code -Dsoak.seed} picks whom a fault strikes and for how
 * long, and {@code -Dsoak.protocol} the group protocol. Every process logs under {@code target}.
 */
@Tag("soak")
class CutoverSoakIT {
  private static final long SEED = Long.getLong("soak.seed", 1);
  private static final String PROTOCOL = System.getProperty("soak.protocol", "classic");

  private static Path directory;
  private static BrokerCluster cluster;

  @BeforeAll
  static void startCluster() throws IOException {
    directory = Files.createTempDirectory(Path.of("target").toAbsolutePath(), "soak-");
    cluster = BrokerCluster.start(directory);
  }

  @AfterAll
  static void stopCluster() {
    cluster.close();
  }

  @Test
  void grow_faultAtEveryStep_losesAndReordersNothing() throws IOException {
    try (CutoverSoak soak = soak("coordinated", true)) {
      for (Victim victim : EnumSet.complementOf(EnumSet.of(Victim.NOBODY))) {
        soak.grow(victim, /* kill= */ true);
        soak.grow(victim, /* kill= */ false);
      }
      soak.check();
    }
  }

  @Test
  void grow_producersThatSwitchOnTheirOwn_failsTheCheck() throws IOException {
    try (CutoverSoak soak = soak("uncoordinated", false)) {
      soak.grow(Victim.NOBODY, false);

      assertThatThrownBy(soak::check).hasMessageContaining("keys out of order");
    }
  }

  private static CutoverSoak soak(String topic, boolean coordinated) throws IOException {
    Path own = Files.createDirectory(directory.resolve(topic));
    return new CutoverSoak(
        cluster,
        new CutoverSite(cluster.bootstrapServers(), topic, coordinated, PROTOCOL, own),
        SEED);
  }
}
