package io.keystay.ring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.within;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HashRingTest {
  private static final HashRing<String> TEN = HashRing.of(Names.nodes(10));

  @Test
  void build_tenNodesInAHundredOrders_givesOneRing() {
    List<String> names = new ArrayList<>(Names.nodes(10));
    var random = new Random(1);
    for (int order = 0; order < 100; order++) {
      Collections.shuffle(names, random);
      HashRing<String> ring = HashRing.of(names);
      assertThat(TEN.movesTo(ring)).isEmpty();
      assertThat(ring.nodes()).isEqualTo(TEN.nodes());
    }
  }

  @Test
  void without_anyNode_equalsNeverAddingIt() {
    HashRing<String> eleven = TEN.with("node11");

    assertThat(eleven.without("node11").movesTo(TEN)).isEmpty();
    List<String> others = new ArrayList<>(eleven.nodes());
    others.remove("node1");
    assertThat(eleven.without("node1").movesTo(HashRing.of(others))).isEmpty();
  }

  @Test
  void shareOf_namesThatArePrefixesOfEachOther_isEven() {
    HashRing<String> ring = HashRing.of(List.of("node1", "node11", "node111", "node1-1"));

    assertThat(ring.nodes())
        .allSatisfy(node -> assertThat(ring.shareOf(node)).isCloseTo(0.25, within(0.012)));
  }

  @Test
  void shareOf_weightedNodes_isTheirPartOfTheKeys() {
    HashRing<String> ring = HashRing.builder().add("a").add("b", 2).add("c", 0.5).build();
    Map<String, Double> observed = new HashMap<>();
    Names.keys(200_000).forEach(key -> observed.merge(ring.nodeFor(key), 5e-6, Double::sum));

    for (String node : ring.nodes()) {
      assertThat(ring.shareOf(node))
          .isCloseTo(observed.get(node), within(0.004))
          .isCloseTo(ring.weightOf(node) / 3.5, within(0.015));
    }
    assertThat(ring.nodes().stream().mapToDouble(ring::shareOf).sum()).isEqualTo(1);
  }

  @Test
  void shareOf_manySetsOfNames_keepsTheFullestNodeNearTheMean() {
    double sum = 0;
    for (int set = 0; set < 50; set++) {
      HashRing<String> ring = HashRing.of(Names.numbered("fleet" + set + "-", 10));
      sum += 10 * ring.nodes().stream().mapToDouble(ring::shareOf).max().orElseThrow();
    }
    assertThat(sum / 50).isBetween(1.0, 1.028);
  }

  @Test
  void withWeight_oneOfTenRaisedToThree_movesKeysOnlyToIt() {
    HashRing<String> raised = TEN.withWeight("node4", 3);

    assertThat(TEN.movesTo(raised)).extracting(Move::to).containsOnly("node4");
    assertThat(raised.shareOf("node4")).isCloseTo(0.25, within(0.01));
  }

  @Test
  void with_newNode_movesOnlyItsShare() {
    HashRing<String> grown = TEN.with("new");
    List<Move<String>> moves = TEN.movesTo(grown);

    assertThat(moves).extracting(Move::to).containsOnly("new");
    assertThat(moves.stream().mapToDouble(Move::share).sum())
        .isEqualTo(grown.shareOf("new"))
        .isCloseTo(1 / 11.0, within(0.005));
    assertThat(TEN.contains("new")).isFalse();
    assertThat(grown.contains("new")).isTrue();
  }

  @Test
  void without_failedNode_spreadsItsKeysOverAllOthers() {
    HashRing<String> ring = HashRing.of(Names.nodes(100));
    Map<String, Double> taken = new HashMap<>();
    for (Move<String> move : ring.movesTo(ring.without("node7"))) {
      assertThat(move.from()).isEqualTo("node7");
      taken.merge(move.to(), move.share() / ring.shareOf("node7"), Double::sum);
    }

    assertThat(taken).hasSize(99);
    assertThat(Collections.max(taken.values())).isLessThan(2.0 / 99);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "user:42", "naïve", "鍵🔑", "lone \ud800 surrogate"})
  void nodeFor_string_isTheSameKeyAsItsUtf8(String text) {
    HashRing<String> ketama =
        HashRing.builder().ketama(Ketama.SPYMEMCACHED).addAll(TEN.nodes()).build();
    for (HashRing<String> ring : List.of(TEN, ketama)) {
      for (int copies = 1; copies < 300; copies++) {
        String key = text.repeat(copies);
        byte[] bytes = key.getBytes(UTF_8);
        assertThat(ring.pointOf(key)).isEqualTo(ring.pointOf(bytes));
        assertThat(ring.nodeFor(key)).isEqualTo(ring.nodeFor(bytes));
        assertThat(ring.replicasFor(key, 3)).isEqualTo(ring.replicasFor(bytes, 3));
      }
    }
  }

  @Test
  void builder_nodesWithoutEquals_areKnownByName() {
    HashRing<StringBuilder> ring =
        HashRing.builder(StringBuilder::toString)
            .addAll(TEN.nodes().stream().map(StringBuilder::new).toList())
            .build();
    HashRing<StringBuilder> replaced = ring.withWeight(new StringBuilder("node3"), 1);

    assertThat(ring.movesTo(replaced)).isEmpty();
    assertThat(ring.replicaMovesTo(replaced, 2)).isEmpty();
    for (String key : Names.keys(1000)) {
      assertThat(ring.nodeFor(key)).hasToString(TEN.nodeFor(key));
    }
  }

  @Test
  void build_noNodes_isRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> HashRing.of(List.of()))
        .withMessage("A ring needs at least one node");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> HashRing.of(List.of("a")).without("a"))
        .withMessage("A ring needs at least one node");
  }

  @ParameterizedTest
  @ValueSource(doubles = {0, -0.0, -1, Double.NaN, Double.POSITIVE_INFINITY})
  void with_badWeight_isRefused(double weight) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> TEN.with("new", weight))
        .withMessageContaining("Node 'new' has weight " + weight);
  }

  @Test
  void build_badName_isRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> HashRing.of(List.of("a", "b", "a")))
        .withMessage("The ring already has a node named 'a'");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> TEN.with(""))
        .withMessageContaining("cannot be empty");
  }

  @Test
  void without_unknownNode_isRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> TEN.without("nod1"))
        .withMessage("The ring has no node named 'nod1'");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> TEN.shareOf("nod1"))
        .withMessage("The ring has no node named 'nod1'");
  }

  @ParameterizedTest
  @ValueSource(doubles = {16_384, 1e18, Double.MAX_VALUE})
  void build_tooManyPoints_isRefusedWithTheWayOut(double weight) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> TEN.toBuilder().add("a", weight).add("b", weight).build())
        .withMessageContaining("scale the weights down");
  }

  @Test
  void build_theMostNodes_worksAndOneMoreIsRefused() {
    HashRing<String> ring =
        HashRing.builder().pointsPerNode(1).addAll(Names.nodes(HashRing.MAX_NODES)).build();

    assertThat(ring.replicasFor("key", HashRing.MAX_NODES)).hasSize(HashRing.MAX_NODES);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> ring.with("one more"))
        .withMessage("A ring holds at most 65536 nodes");
  }

  @Test
  void builder_badSettings_failAtOnce() {
    assertThatIllegalArgumentException().isThrownBy(() -> HashRing.builder().pointsPerNode(0));
    assertThatIllegalStateException()
        .isThrownBy(() -> HashRing.builder().pointsPerNode(100).ketama(Ketama.SPYMEMCACHED));
    assertThatIllegalStateException()
        .isThrownBy(() -> HashRing.builder().ketama(Ketama.SPYMEMCACHED).pointsPerNode(100));
  }
}
