package io.keystay.ring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import java.util.Random;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class MovesTest {
  private static final List<String> KEYS = Names.keys(500);

  static IntStream seeds() {
    return IntStream.range(0, 40);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void movesTo_anyTwoRings_holdExactlyTheKeysThatChangeHands(int seed) {
    var random = new Random(seed);
    HashRing<String> old = randomRing(random, seed % 4 == 0);
    HashRing<String> next = randomRing(random, seed % 4 == 0);

    assertExact(old.movesTo(next), old, next, HashRing::nodeFor);
    assertExact(old.replicaMovesTo(next, 3), old, next, (ring, key) -> ring.replicasFor(key, 3));
  }

  @Test
  void movesTo_everythingChangesHands_isOneArc() {
    assertThat(HashRing.of(List.of("a")).movesTo(HashRing.of(List.of("b"))))
        .containsExactly(new Move<>(0, 0xFFFF_FFFFL, "a", "b"));
  }

  @Test
  void movesTo_ringThatHashesKeysDifferently_isRefused() {
    HashRing<String> standard = HashRing.of(List.of("a"));
    HashRing<String> ketama = HashRing.builder().ketama(Ketama.SPYMEMCACHED).add("a").build();

    assertThatIllegalArgumentException()
        .isThrownBy(() -> standard.movesTo(ketama))
        .withMessageContaining("compare nodeFor(key)");
    assertThatIllegalArgumentException().isThrownBy(() -> ketama.replicaMovesTo(standard, 2));
  }

  private static <T> void assertExact(
      List<Move<T>> moves,
      HashRing<String> old,
      HashRing<String> next,
      BiFunction<HashRing<String>, String, T> holder) {
    for (String key : KEYS) {
      T from = holder.apply(old, key);
      T to = holder.apply(next, key);
      long point = old.pointOf(key);
      assertThat(
              moves.stream()
                  .filter(move -> move.contains(point))
                  .map(move -> List.of(move.from(), move.to()))
                  .toList())
          .isEqualTo(from.equals(to) ? List.of() : List.of(List.of(from, to)));
    }
    for (int i = 1; i < moves.size(); i++) {
      assertThat(moves.get(i).first()).isGreaterThan(moves.get(i - 1).last());
    }
  }

  private static HashRing<String> randomRing(Random random, boolean ketama) {
    HashRing.Builder<String> builder =
        HashRing.builder().zones(node -> "zone" + node.charAt(4) % 2).add("node9");
    if (ketama) {
      builder.ketama(Ketama.LIBMEMCACHED_WEIGHTED);
    } else {
      builder.pointsPerNode(random.nextBoolean() ? 1 : 20);
    }
    for (String node : Names.nodes(6)) {
      if (random.nextInt(4) > 0) {
        builder.add(node, 1 + random.nextInt(2));
      }
    }
    return builder.build();
  }
}
