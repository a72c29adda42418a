package io.keystay.kafka.growth;

import static io.keystay.kafka.streams.TestApplication.forEachKey;
import static java.time.Duration.ZERO;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import io.keystay.kafka.growth.internal.move.StateMover;
import io.keystay.kafka.streams.TestApplication;
import java.util.HashSet;
import java.util.Map;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.state.Stores;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** The guard has stopped an application, and its operator asks for the records to be resent. */
@Execution(CONCURRENT)
class ResendIT extends ApplicationFixture {
  private static final String BASES = "keystay.base.partitions";

  @Test
  void plan_topicEnlargedBeforeAdoption_isRefused() {
    app.stock(true).send(input, "a");
    broker.addPartitions(input, 6);
    app.send(input, "b");
    stopOnTheGuard("6");

    assertRefused(to(6).resendingMisplaced(), "has processed nothing", "repartition()");
  }

  @Test
  void plan_wrongBase_isRefusedAndTheRightBaseRuns() {
    app.stock(true).send(input, "a");
    stopOnTheGuard("new");

    assertRefused(to(4).resendingMisplaced(), "has processed nothing", BASES);
    app.set(BASES, "4").run();
    assertThat(texts).isEqualTo(forEachKey(i -> "a"));
  }

  @Test
  void execute_producerLeftOnKafkasDefault_resendsWhatThePlanCounted() {
    process("a");
    app.stock(true).send(input, "b");
    stopOnTheGuard("new");
    int before = broker.readAll(input).size();

    GrowthPlan plan = plan(to(4).resendingMisplaced());
    plan.execute(GrowthListener.NONE);
    int resent = broker.readAll(input).size() - before;
    process("c");

    assertThat(resent).isPositive();
    assertThat(plan.toString()).contains(resent + " misplaced records");
    assertThat(texts).isEqualTo(forEachKey(i -> "abc"));
  }

  @Test
  void plan_staleProducerHasSinceRefreshed_isRefusedUnlessReorderingIsAllowed() {
    process("a");
    try (var stale = app.producer()) {
      stale.partitionsFor(input);
      execute(to(6));
      TestApplication.send(stale, input, ofSeconds(1), forEachKey(i -> "b"));
    }
    app.send(input, ofSeconds(2), forEachKey(i -> "c"));

    assertRefused(to(6).resendingMisplaced(), "would follow a newer one");
    execute(to(6).resendingMisplaced().allowingReordering());
    app.run();

    assertThat(new HashSet<>(texts.values())).containsExactlyInAnyOrder("abc", "acb");
  }

  /** The application is new, so it has yet to read the copies of the values that were moved. */
  @Test
  void execute_strayInATableThatRestoresFromItsInput_keepsEveryRowOnce() {
    String names = app.input("names", 4, Map.of("cleanup.policy", "compact"));
    app.set("topology.optimization", "all")
        .topology(
            builder -> builder.table(names, Materialized.as(Stores.inMemoryKeyValueStore("rows"))));
    app.send(names, "first");
    try (var stale = app.producer()) {
      stale.partitionsFor(names);
      TopicGrowth.of(names, Base.NEW, 6)
          .waitingFor(ZERO)
          .movingValues()
          .plan(broker.clientConfig())
          .execute(GrowthListener.NONE);
      TestApplication.send(
          stale, names, ofSeconds(1), forEachKey(i -> i % 2 == 0 ? "stale" : null));
    }
    stopOnTheGuard("new");

    execute(to(6).resendingMisplaced());
    app.run();

    assertThat(rows(app.start(), "rows"))
        .isEqualTo(forEachKey(i -> i % 2 == 0 ? "stale" : "first"));
  }

  @Test
  void execute_strayInACompactedInput_leavesNoRowOutsideItsHome() {
    String names = app.input("names", 4, Map.of("cleanup.policy", "compact"));
    app.topology(
        builder -> builder.table(names, Materialized.as(Stores.inMemoryKeyValueStore("rows"))));
    app.send(names, "first");
    app.run();
    app.stock(true).send(names, ofSeconds(1), forEachKey(i -> "stray"));
    stopOnTheGuard("new");

    execute(to(4).resendingMisplaced());

    assertThat(StateMover.checkValues(app.kafka(), names, 4, Placement.of(Base.NEW, 4))).isZero();
  }

  private void stopOnTheGuard(String base) {
    assertThat(app.stock(false).set(BASES, base).failure())
        .rootCause()
        .hasMessageContaining("is misplaced");
    app.evict();
  }
}
