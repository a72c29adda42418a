package io.keystay.ring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.testkit.KeyStreams;
import io.keystay.testkit.Threads;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class BoundedRingTest {
  private static final int REQUESTS = 300_000;

  private final AtomicLong clock = new AtomicLong();

  static Stream<HashRing<String>> rings() {
    return Stream.of(
        HashRing.of(Names.nodes(12)),
        HashRing.of(Names.nodes(6)).with("big", 4).with("small", 0.25),
        HashRing.builder()
            .ketama(Ketama.LIBMEMCACHED_WEIGHTED)
            .addAll(Names.nodes(6))
            .add("big", 3)
            .build());
  }

  @ParameterizedTest
  @MethodSource("rings")
  void route_celebrityKeys_capsEveryNodeByWeightAndSpillsFewKeys(HashRing<String> ring) {
    BoundedRing<String> bounded = bounded(ring);
    Map<String, Integer> loads = new HashMap<>();
    Set<String> spilled = new HashSet<>();
    for (String key : KeyStreams.zipf(1.3, 50_000, REQUESTS, 1)) {
      String node = bounded.route(key);
      loads.merge(node, 1, Integer::sum);
      if (!node.equals(ring.nodeFor(key))) {
        spilled.add(key);
      }
    }

    double totalWeight = ring.nodes().stream().mapToDouble(ring::weightOf).sum();
    for (String node : ring.nodes()) {
      double mean = REQUESTS * ring.weightOf(node) / totalWeight;
      assertThat(loads.get(node) / mean).as(node).isLessThanOrEqualTo(1.25);
    }
    assertThat(spilled).hasSizeBetween(1, 200);
    assertThat(bounded.stats().records()).isEqualTo(REQUESTS);
  }

  @ParameterizedTest
  @ValueSource(doubles = {3, 0.25, 0.005})
  void route_uniformKeysOnWeightedNodes_neverSpills(double weight) {
    HashRing<String> ring = HashRing.of(Names.nodes(3)).with("odd", weight);
    BoundedRing<String> bounded = bounded(ring);

    for (String key : Names.keys(REQUESTS)) {
      assertThat(bounded.route(key.getBytes(UTF_8))).isEqualTo(ring.nodeFor(key));
    }
  }

  @ParameterizedTest
  @ValueSource(doubles = {1, 20, 0.1, 0.005})
  void route_sevenKeysNowAndThenOnThreeNodes_eachKeepsOneNode(double weight) {
    HashRing<String> ring = HashRing.of(List.of("a", "b")).with("c", weight);
    BoundedRing<String> bounded = bounded(ring);
    // The worst seven: they all have one home.
    List<String> keys =
        Names.keys(20_000).stream().filter(key -> ring.nodeFor(key).equals("c")).limit(7).toList();
    var random = new Random(1);

    for (int request = 0; request < 5000; request++) {
      clock.addAndGet(Duration.ofMillis(random.nextInt(2000)).toNanos());
      assertThat(bounded.route(keys.get(random.nextInt(7)))).isEqualTo("c");
    }
  }

  @Test
  void route_sixteenThreadsOneKeyWhileCountersFade_endsAndHoldsTheCap() {
    HashRing<String> ring = HashRing.of(List.of("a", "b"));
    String home = ring.nodeFor("hot");
    // Every reading of this clock ages the counters.
    var bounded = new BoundedRing<>(ring, 1.25, () -> clock.addAndGet(3_000_000));

    List<Long> atHome =
        Threads.race(
            16,
            thread ->
                Stream.generate(() -> bounded.route("hot"))
                    .limit(50_000)
                    .filter(home::equals)
                    .count());

    assertThat(atHome.stream().mapToLong(count -> count).sum())
        .isEqualTo(800_000 - bounded.stats().spilled())
        .isLessThanOrEqualTo(500_000);
  }

  private BoundedRing<String> bounded(HashRing<String> ring) {
    return new BoundedRing<>(ring, 1.25, clock::get);
  }
}
