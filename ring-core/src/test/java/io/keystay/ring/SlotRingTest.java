package io.keystay.ring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.keystay.testkit.Threads;
import java.util.Arrays;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SlotRingTest {
  /** Mostly small rings, and those on either side of a split. */
  @Provide
  Arbitrary<Integer> sizes() {
    return Arbitraries.oneOf(
        Arbitraries.integers().between(1, 1_500),
        Arbitraries.integers().between(0, 11).map(bits -> 1 << bits),
        Arbitraries.integers().between(0, 11).map(bits -> (1 << bits) + 1));
  }

  @Property(tries = 100, seed = "1")
  void growth_byOneSlot_movesTheFewestArcsAndOnlyToIt(@ForAll("sizes") int slots) {
    SlotRing grown = SlotRing.of(slots + 1);

    int[] takers = takers(SlotRing.of(slots), grown);

    assertThat(takers).hasSize(grown.arcs() / (slots + 1)).containsOnly(slots);
  }

  @Property(tries = 60, seed = "2")
  void growth_bySeveralSlots_movesTheFewestArcsAndOnlyToThem(
      @ForAll("sizes") int slots, @ForAll @IntRange(min = 2, max = 300) int added) {
    SlotRing grown = SlotRing.of(slots + added);
    int each = grown.arcs() / grown.slots();
    int leftOver = grown.arcs() % grown.slots();

    IntSummaryStatistics takers =
        Arrays.stream(takers(SlotRing.of(slots), grown)).summaryStatistics();

    assertThat(takers.getMin()).isGreaterThanOrEqualTo(slots);
    assertThat(takers.getCount()).isEqualTo(added * each + Math.max(0, leftOver - slots));
  }

  @Property(tries = 100, seed = "3")
  void balance_anySize_isWithinOneArc(@ForAll("sizes") int slots) {
    assertBalanced(SlotRing.of(slots));
  }

  @Property(tries = 60, seed = "4")
  void neighbours_fromTwelveSlots_areMixed(@ForAll @IntRange(min = 12, max = 1_500) int slots) {
    assertThat(largestNeighbourShare(SlotRing.of(slots))).isLessThanOrEqualTo(0.25);
  }

  @Test
  void neighbours_everySmallRing_areMixed() {
    for (int slots = 12; slots <= 130; slots++) {
      assertThat(largestNeighbourShare(SlotRing.of(slots)))
          .as("%d slots", slots)
          .isLessThanOrEqualTo(0.25);
    }
  }

  @Test
  void of_theLargestSize_isBalancedAndMixed() {
    SlotRing ring = SlotRing.of(SlotRing.MAX_SLOTS);

    assertBalanced(ring);
    assertThat(largestNeighbourShare(ring)).isLessThanOrEqualTo(0.25);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, -1, SlotRing.MAX_SLOTS + 1})
  void of_sizeOutOfRange_namesTheLimit(int slots) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> SlotRing.of(slots))
        .withMessageContaining("32768");
  }

  @Test
  void of_manyThreadsAtOnce_buildsOneRing() {
    List<SlotRing> rings = Threads.race(32, thread -> SlotRing.of(7_919));

    assertThat(rings).hasSize(32).containsOnly(rings.get(0));
  }

  @Property(tries = 200, seed = "5")
  void slotOf_text_isTheSlotOfItsBytes(@ForAll String key) {
    SlotRing ring = SlotRing.of(1_000);

    assertThat(ring.slotOf(key)).isEqualTo(ring.slotOf(key.getBytes(UTF_8)));
  }

  /** Returns the new owner of each arc that changed hands. */
  private static int[] takers(SlotRing before, SlotRing after) {
    int splits = after.arcs() / before.arcs();
    return IntStream.range(0, after.arcs())
        .filter(arc -> after.ownerOf(arc) != before.ownerOf(arc / splits))
        .map(after::ownerOf)
        .toArray();
  }

  private static void assertBalanced(SlotRing ring) {
    IntSummaryStatistics arcs = Arrays.stream(arcsPerSlot(ring)).summaryStatistics();

    assertThat(arcs.getMax() - arcs.getMin()).isLessThanOrEqualTo(1);
    assertThat(arcs.getMax() / arcs.getAverage()).isLessThanOrEqualTo(1.004);
  }

  private static int[] arcsPerSlot(SlotRing ring) {
    int[] counts = new int[ring.slots()];
    for (int arc = 0; arc < ring.arcs(); arc++) {
      counts[ring.ownerOf(arc)]++;
    }
    return counts;
  }

  /** Returns the largest share of one slot's arcs that have the same other slot next clockwise. */
  private static double largestNeighbourShare(SlotRing ring) {
    int[] arcs = arcsPerSlot(ring);
    int[][] neighbours = Arrays.stream(arcs).mapToObj(int[]::new).toArray(int[][]::new);
    for (int arc = 0; arc < ring.arcs(); arc++) {
      int owner = ring.ownerOf(arc);
      int next = arc;
      while (ring.ownerOf(next) == owner) {
        next = (next + 1) % ring.arcs();
      }
      neighbours[owner][--arcs[owner]] = ring.ownerOf(next);
    }
    double largest = 0;
    int[] counts = new int[ring.slots()];
    for (int[] ofOneSlot : neighbours) {
      for (int neighbour : ofOneSlot) {
        largest = Math.max(largest, ++counts[neighbour] / (double) ofOneSlot.length);
      }
      Arrays.stream(ofOneSlot).forEach(neighbour -> counts[neighbour] = 0);
    }
    return largest;
  }
}
