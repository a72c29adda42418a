package io.keystay.kafka.soak;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keystay.testkit.BrokerCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Topics grow again and again on three brokers, while brokers, producers, consumers and the growth
 * itself are killed. {@code -Dsoak.seed} picks the faults, and {@code -Dsoak.growths} their number.
 * Every process leaves its log under {@code target}.
 */
@Tag("soak")
class LiveGrowthSoakIT {
  private static final long SEED = Long.getLong("soak.seed", 1);
  private static final int GROWTHS = Integer.getInteger("soak.growths", 3);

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

  @ParameterizedTest
  @ValueSource(strings = {"classic", "consumer"})
  void grow_underFaults_losesAndReordersNothing(String protocol) throws IOException {
    try (Soak soak = soak("keystay-" + protocol, /* keystay= */ true, protocol)) {
      soak.run(GROWTHS);

      soak.check();
      assertThat(soak.partitions()).isGreaterThanOrEqualTo(Site.BASE + GROWTHS);
    }
  }

  @Test
  void grow_withKafkasDefaultPartitioner_failsTheCheck() throws IOException {
    try (Soak soak = soak("stock", /* keystay= */ false, "classic")) {
      soak.run(GROWTHS);

      assertThatThrownBy(soak::check).hasMessageContaining("keys out of order");
    }
  }

  private static Soak soak(String topic, boolean keystay, String protocol) throws IOException {
    Path own = Files.createDirectory(directory.resolve(topic));
    var site = new Site(cluster.bootstrapServers(), topic, keystay, protocol, own);
    return new Soak(cluster, site, SEED + topic.hashCode());
  }
}
