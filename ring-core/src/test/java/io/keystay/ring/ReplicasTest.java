package io.keystay.ring;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ReplicasTest {
  private static final List<String> KEYS = Names.keys(2000);
  private static final HashRing<String> ZONED =
      HashRing.builder()
          .zones(ReplicasTest::zoneOf)
          .addAll(List.of("a1", "a2", "a3", "a4", "b1", "b2", "c1"))
          .build();

  @Test
  void replicasFor_noZones_areTheNodesThatFailuresWouldPromote() {
    HashRing<String> ring = HashRing.of(Names.nodes(6));
    Map<String, HashRing<String>> afterFailure = new HashMap<>();
    for (String key : KEYS) {
      List<String> replicas = ring.replicasFor(key, 3);

      assertThat(replicas).hasSize(3).startsWith(ring.nodeFor(key));
      assertThat(afterFailure.computeIfAbsent(replicas.get(0), ring::without).replicasFor(key, 2))
          .isEqualTo(replicas.subList(1, 3));
    }
  }

  @Test
  void replicasFor_oneVeryLightNode_givesThreeDistinctNodes() {
    assertThreeDistinct(HashRing.builder());
  }

  @ParameterizedTest
  @EnumSource(names = "SPYMEMCACHED", mode = EnumSource.Mode.EXCLUDE)
  void replicasFor_nodeThatKetamaGivesNoPoints_stillHoldsAReplica(Ketama client) {
    HashRing<String> ring = assertThreeDistinct(HashRing.builder().ketama(client));

    assertThat(ring.shareOf("light")).isZero();
  }

  @Test
  void replicasFor_zones_areDistinctAndStartAtTheOwner() {
    HashRing<String> plain = HashRing.of(ZONED.nodes());
    for (String key : KEYS) {
      assertThat(ZONED.replicasFor(key, 3))
          .startsWith(plain.nodeFor(key))
          .extracting(ReplicasTest::zoneOf)
          .containsExactlyInAnyOrder("a", "b", "c");
    }
  }

  @Test
  void replicasFor_moreThanTheZones_spreadsEvenlyAndExtendsShorterLists() {
    for (String key : KEYS) {
      List<String> five = ZONED.replicasFor(key, 5);

      assertThat(five.stream().collect(groupingBy(ReplicasTest::zoneOf, counting())))
          .isEqualTo(Map.of("a", 2L, "b", 2L, "c", 1L));
      assertThat(five.subList(0, 3)).isEqualTo(ZONED.replicasFor(key, 3));
    }
  }

  @Test
  void replicasFor_changedRing_keepsItsZones() {
    HashRing<String> changed = ZONED.without("c1").with("d1");

    assertThat(KEYS).allMatch(key -> changed.replicasFor(key, 3).contains("d1"));
  }

  @Test
  void replicasFor_moreThanTheNodes_givesThemAll() {
    assertThat(ZONED.replicasFor("key", Integer.MAX_VALUE))
        .containsExactlyInAnyOrderElementsOf(ZONED.nodes());
  }

  @Test
  void replicasFor_none_isRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> ZONED.replicasFor("key", 0))
        .withMessageContaining("at least 1");
  }

  private static HashRing<String> assertThreeDistinct(HashRing.Builder<String> builder) {
    HashRing<String> ring = builder.add("a", 1024).add("b", 1024).add("light", 5).build();
    for (String key : KEYS) {
      assertThat(ring.replicasFor(key, 3)).containsExactlyInAnyOrder("a", "b", "light");
    }
    return ring;
  }

  private static String zoneOf(String node) {
    return node.substring(0, 1);
  }
}
