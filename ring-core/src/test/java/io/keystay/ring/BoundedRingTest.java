package io.keystay.ring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.keystay.testkit.KeyStreams;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class BoundedRingTest {
  private static final int REQUESTS = 300_000;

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
    BoundedRing<String> bounded = BoundedRing.over(ring, 1.25);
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

  @Test
  void route_uniformKeysOnWeightedNodes_neverSpills() {
    HashRing<String> ring = HashRing.of(Names.nodes(4)).with("big", 3);
    BoundedRing<String> bounded = BoundedRing.over(ring, 1.25);

    assertThat(KeyStreams.uniform(50_000, 100_000, 1))
        .allMatch(key -> bounded.route(key.getBytes(UTF_8)).equals(ring.nodeFor(key)));
  }

  @Test
  void route_sevenKeysNowAndThenOnThreeNodes_eachKeepsOneNode() {
    HashRing<String> ring = HashRing.of(List.of("a", "b", "c"));
    BoundedRing<String> bounded = BoundedRing.over(ring, 1.25);

    for (int round = 0; round < 4; round++) {
      assertThat(Names.keys(7)).allMatch(key -> bounded.route(key).equals(ring.nodeFor(key)));
    }
  }
}
