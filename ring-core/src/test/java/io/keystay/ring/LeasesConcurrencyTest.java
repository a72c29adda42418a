package io.keystay.ring;

import static io.keystay.ring.LeasesTest.assertStartsAfresh;
import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.testkit.Threads;
import io.keystay.testkit.Worker;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class LeasesConcurrencyTest {
  private static final int THREADS = 16;
  private static final HashRing<String> RING =
      HashRing.builder().pointsPerNode(64).addAll(Names.nodes(4)).build();

  @Test
  void acquire_manyThreadsOnOneKey_keepTheCapExactly() {
    Leases<String> leases = Leases.over(RING, 1.25);

    race(thread -> hold(leases, 10_000));

    assertThat(RING.replicasFor("hot", 4))
        .extracting(leases::inFlight)
        .containsExactly(50_000L, 50_000L, 50_000L, 10_000L);
  }

  @Test
  void close_manyThreadsOnTheSameLeases_countsEachOnce() {
    Leases<String> leases = Leases.over(RING, 1.25);
    List<Lease<String>> open = hold(leases, 100_000);

    race(thread -> open.forEach(Lease::close));

    assertStartsAfresh(leases);
  }

  @Test
  void acquire_whileNodesAndLayoutChange_staysBoundedAndLosesNoCount() {
    Leases<String> leases = Leases.over(RING, 1.25);
    int window = 8;
    long cap = (long) Math.ceil(1.25 * THREADS * window / 3);
    List<HashRing<String>> rings =
        List.of(
            RING,
            RING.without("node0"),
            HashRing.builder().ketama(Ketama.SPYMEMCACHED).addAll(Names.nodes(5)).build(),
            RING.without("node1"));

    race(
        thread -> {
          Deque<Lease<String>> open = new ArrayDeque<>();
          for (int i = 0; i < 20_000; i++) {
            if (i % 50 == thread) {
              leases.update(rings.get(i / 50 % rings.size()));
            }
            open.add(leases.acquire(i % 4 == 0 ? "key" + i : "hot"));
            assertThat(leases.inFlight(open.getLast().node())).isBetween(1L, cap);
            if (open.size() == window) {
              open.remove().close();
            }
          }
          open.forEach(Lease::close);
        });

    assertStartsAfresh(leases);
  }

  /** An operator stops a server once it has drained, so no late lease may reach it. */
  @Test
  void update_removesANodeUnderTraffic_itsLeasesOnlyFall() {
    Leases<String> leases = Leases.over(RING, 1.25);
    String home = RING.nodeFor("hot");
    HashRing<String> without = RING.without(home);

    try (Worker operator =
        Worker.start(
            "operator",
            running -> {
              while (running.getAsBoolean()) {
                leases.update(without);
                long before = leases.inFlight(home);
                for (int look = 0; look < 20; look++) {
                  long now = leases.inFlight(home);
                  assertThat(now).isLessThanOrEqualTo(before);
                  before = now;
                }
                leases.update(RING);
              }
            })) {
      race(
          thread ->
              Stream.generate(() -> leases.acquire("hot")).limit(40_000).forEach(Lease::close));
    }

    assertStartsAfresh(leases);
  }

  @Tag("soak")
  @RepeatedTest(value = 30, failureThreshold = 1)
  void everyRace_repeated_holds() {
    acquire_manyThreadsOnOneKey_keepTheCapExactly();
    close_manyThreadsOnTheSameLeases_countsEachOnce();
    acquire_whileNodesAndLayoutChange_staysBoundedAndLosesNoCount();
    update_removesANodeUnderTraffic_itsLeasesOnlyFall();
  }

  private static List<Lease<String>> hold(Leases<String> leases, int count) {
    return Stream.generate(() -> leases.acquire("hot")).limit(count).toList();
  }

  private static void race(IntConsumer work) {
    Threads.race(
        THREADS,
        thread -> {
          work.accept(thread);
          return thread;
        });
  }
}
