package io.keystay.ring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LeasesTest {
  private static final HashRing<String> RING =
      HashRing.builder().pointsPerNode(64).addAll(Names.nodes(4)).build();

  private final Leases<String> leases = Leases.over(RING, 1.25);

  @Test
  void acquire_oneRequestAtATime_alwaysGoesHome() {
    for (String key : Names.keys(1000)) {
      try (Lease<String> lease = leases.acquire(key.getBytes(UTF_8))) {
        assertThat(lease.node()).isEqualTo(RING.nodeFor(key));
        assertThat(lease.spilled()).isFalse();
      }
    }
  }

  @Test
  void acquire_hotKey_fillsNodesClockwiseAndReturnsHomeWhenItCools() {
    List<Lease<String>> open = Stream.generate(() -> leases.acquire("hot")).limit(160).toList();

    assertThat(RING.replicasFor("hot", 4))
        .extracting(leases::inFlight)
        .containsExactly(50L, 50L, 50L, 10L);
    assertThat(open).filteredOn(Lease::spilled).hasSize(110);
    open.forEach(Lease::close);
    assertThat(leases.acquire("hot").node()).isEqualTo(RING.nodeFor("hot"));
  }

  /** The model counts in whole numbers, so it also shows that rounding never shifts a cap. */
  @ParameterizedTest
  @ValueSource(ints = {100, 110, 125, 300})
  void acquire_randomTrafficAndMembership_takesTheFirstNodeBelowItsCap(int percent) {
    var random = new Random(percent);
    HashRing<String> ring = RING;
    Leases<String> subject = Leases.over(ring, percent / 100.0);
    List<Lease<String>> open = new ArrayList<>();
    for (int step = 0; step < 10_000; step++) {
      if (step % 200 == 199) {
        String node = "node" + (1 + random.nextInt(5));
        ring = ring.contains(node) ? ring.without(node) : ring.with(node, 1 + random.nextInt(3));
        subject.update(ring);
      }
      if (random.nextInt(400) < open.size()) {
        open.remove(random.nextInt(open.size())).close();
      } else {
        String key = random.nextBoolean() ? "hot" : "key" + step;
        String expected = firstBelowCap(ring, key, open, percent);
        Lease<String> lease = subject.acquire(key);
        assertThat(lease.node()).isEqualTo(expected);
        open.add(lease);
      }
    }
  }

  @Test
  void close_twice_countsOnce() {
    Leases<String> single = Leases.over(HashRing.of(List.of("a")), 1);
    Lease<String> first = single.acquire("key");
    single.acquire("key");

    first.close();
    first.close();

    assertThat(single.inFlight("a")).isEqualTo(1);
  }

  @Test
  void close_afterItsNodeWasRemoved_isHarmless() {
    Lease<String> lease = leases.acquire("key");
    leases.update(RING.without(lease.node()));
    assertThat(leases.inFlight(lease.node())).isEqualTo(1);

    lease.close();
    lease.close();

    assertThat(leases.inFlight(lease.node())).isZero();
    assertStartsAfresh(leases);
  }

  @Test
  void update_nodeLeavesAndReturns_itsOpenLeasesStillCount() {
    String home = RING.nodeFor("hot");
    leases.acquire("hot");

    leases.update(RING.without(home));
    leases.update(RING);

    assertThat(leases.ring()).isSameAs(RING);
    assertThat(leases.acquire("hot").node()).isNotEqualTo(home);
  }

  @Test
  void acquire_nodeThatKetamaGivesNoPoints_takesItsPartOfTheSpill() {
    leases.update(
        HashRing.builder().ketama(Ketama.LIBMEMCACHED_WEIGHTED).add("a", 999).add("b").build());
    Leases<String> exact = Leases.over(leases.ring(), 1);

    Names.keys(5000).forEach(exact::acquire);

    assertThat(exact.inFlight("b")).isEqualTo(5);
  }

  @ParameterizedTest
  @ValueSource(doubles = {0.99, 0, Double.NaN, Double.POSITIVE_INFINITY})
  void over_badFactor_isRefused(double factor) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Leases.over(RING, factor))
        .withMessageContaining("not " + factor);
  }

  /** A count that was lost or doubled would shift the caps of the leases that follow. */
  static void assertStartsAfresh(Leases<String> leases) {
    assertThat(Names.nodes(5)).extracting(leases::inFlight).containsOnly(0L);
    Leases<String> fresh = Leases.over(leases.ring(), 1.25);
    for (int i = 0; i < 100; i++) {
      assertThat(leases.acquire("hot").node()).isEqualTo(fresh.acquire("hot").node());
    }
  }

  private static String firstBelowCap(
      HashRing<String> ring, String key, List<Lease<String>> open, long percent) {
    long total = 1 + open.stream().map(Lease::node).filter(ring::contains).count();
    long totalWeight = (long) ring.nodes().stream().mapToDouble(ring::weightOf).sum();
    for (String node : ring.replicasFor(key, Integer.MAX_VALUE)) {
      long cap = -Math.floorDiv(-percent * total * (long) ring.weightOf(node), 100 * totalWeight);
      if (open.stream().filter(lease -> lease.node().equals(node)).count() < cap) {
        return node;
      }
    }
    throw new AssertionError("Every node is full");
  }
}
