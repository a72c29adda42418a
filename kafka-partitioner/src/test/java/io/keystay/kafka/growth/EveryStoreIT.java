package io.keystay.kafka.growth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.keystay.kafka.streams.TestApplication;
import io.keystay.testkit.Broker;
import java.nio.file.Path;
import org.apache.kafka.streams.state.BuiltInDslStoreSuppliers.InMemoryDslStoreSuppliers;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;

/** Grows {@link EveryStore} under each guarantee, group protocol and kind of storage. */
class EveryStoreIT {
  private final Broker broker = Broker.shared();
  private TestApplication app;
  private EveryStore stores;

  @BeforeEach
  void createTopics(@TempDir Path directory) {
    app = new TestApplication(broker.clientConfig(), broker.uniqueName("every-store"), directory);
    stores = new EveryStore(app, 2);
  }

  @AfterEach
  void stop() {
    app.close();
  }

  @Test
  @Execution(CONCURRENT)
  void execute_adoptedApplicationTwiceInARow_isExact() {
    app.stock(true);
    runRound();
    app.stock(false).set("keystay.base.partitions", "2");
    app.create();
    app.stop();

    grow(3);
    runRound();
    grow(4);

    assertExact();
  }

  @Test
  @Execution(CONCURRENT)
  void execute_exactlyOnceUnderTheStreamsProtocol_isExact() {
    app.set("processing.guarantee", "exactly_once_v2")
        .set("group.protocol", "streams")
        .set("dsl.store.format", "HEADERS");
    runRound();

    grow(3);

    assertExact();
  }

  @Test
  @Execution(CONCURRENT)
  void execute_storesInMemoryUnderTheStreamsProtocol_isExact() {
    app.set("dsl.store.suppliers.class", InMemoryDslStoreSuppliers.class)
        .set("group.protocol", "streams");
    runRound();

    grow(4);

    assertExact();
  }

  private void runRound() {
    stores.sendRound();
    app.run();
  }

  private void grow(int to) {
    ApplicationGrowth.of(app.id(), to).plan(broker.clientConfig()).execute(GrowthListener.NONE);
    assertThat(app.partitionCounts().values()).containsOnly(to);
  }

  private void assertExact() {
    stores.sendLastRound();
    app.run();
    stores.assertExact();
  }
}
