package io.keystay.ring.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.Arrays;
import java.util.BitSet;
import java.util.IntSummaryStatistics;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RebalanceTest {
  private static final int NOBODY = -1;

  @Test
  void owners_nothingHeld_areRunsInOrder() {
    assertThat(new Rebalance(7, 3).owners()).containsExactly(0, 0, 0, 1, 1, 2, 2);
  }

  @Test
  void owners_smallCases_moveAsFewAsTheBestBalancedTable() {
    var random = new Random(1);
    for (int trial = 0; trial < 500; trial++) {
      int nodes = 1 + random.nextInt(4);
      int[] holders = random.ints(1 + random.nextInt(7), NOBODY, nodes).toArray();

      int[] owners = rebalance(holders, nodes);

      assertThat(isBalanced(owners, nodes)).isTrue();
      assertThat(moves(holders, owners))
          .as("%s on %d nodes", Arrays.toString(holders), nodes)
          .isEqualTo(fewestMoves(holders, nodes, new int[holders.length], 0));
    }
  }

  @Test
  void owners_growingOneNodeAtATime_moveOnlyTheNewNodesShare() {
    int[] owners = new Rebalance(128, 1).owners();
    for (int nodes = 2; nodes <= 128; nodes++) {
      int[] next = rebalance(owners, nodes);
      assertThat(isBalanced(next, nodes)).isTrue();
      assertThat(moves(owners, next)).isEqualTo(128 / nodes);
      owners = next;
    }
  }

  @Test
  void owners_anyPins_areKeptAndEveryArcHasANode() {
    var random = new Random(2);
    for (int trial = 0; trial < 500; trial++) {
      int nodes = 1 + random.nextInt(6);
      int[] pins = random.ints(1 + random.nextInt(20), NOBODY, 1 + random.nextInt(nodes)).toArray();
      int[] holders = random.ints(pins.length, NOBODY, nodes).toArray();
      var rebalance = new Rebalance(pins.length, nodes);
      for (int node = 0; node < nodes; node++) {
        rebalance.pin(node, arcsOf(pins, node)).hold(node, arcsOf(holders, node));
      }

      int[] owners = rebalance.owners();

      for (int arc = 0; arc < pins.length; arc++) {
        assertThat(owners[arc]).isBetween(0, nodes - 1);
        assertThat(pins[arc]).isIn(NOBODY, owners[arc]);
      }
    }
  }

  @Test
  void owners_pinsWithinABalancedTable_stayBalanced() {
    int[] owners = new Rebalance(7, 3).pin(2, arcs(0, 3, 6)).hold(0, arcs(1, 2, 4)).owners();
    assertThat(owners).containsExactly(2, 0, 0, 2, 1, 1, 2);
  }

  @Test
  void pin_oneArcTwice_isRefused() {
    var rebalance = new Rebalance(4, 2).pin(0, arcs(1));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> rebalance.pin(1, arcs(1)))
        .withMessage("Arc 1 is pinned to both node 0 and node 1");
  }

  @Test
  void constructor_noNodes_isRefused() {
    assertThatIllegalArgumentException().isThrownBy(() -> new Rebalance(4, 0));
  }

  private static int[] rebalance(int[] holders, int nodes) {
    var rebalance = new Rebalance(holders.length, nodes);
    IntStream.range(0, nodes).forEach(node -> rebalance.hold(node, arcsOf(holders, node)));
    return rebalance.owners();
  }

  /** Tries every table. */
  private static long fewestMoves(int[] holders, int nodes, int[] table, int arc) {
    if (arc == table.length) {
      return isBalanced(table, nodes) ? moves(holders, table) : Long.MAX_VALUE;
    }
    long fewest = Long.MAX_VALUE;
    for (table[arc] = 0; table[arc] < nodes; table[arc]++) {
      fewest = Math.min(fewest, fewestMoves(holders, nodes, table, arc + 1));
    }
    return fewest;
  }

  private static long moves(int[] before, int[] after) {
    return IntStream.range(0, before.length).filter(arc -> before[arc] != after[arc]).count();
  }

  private static boolean isBalanced(int[] owners, int nodes) {
    int[] counts = new int[nodes];
    for (int owner : owners) {
      counts[owner]++;
    }
    IntSummaryStatistics spread = Arrays.stream(counts).summaryStatistics();
    return spread.getMax() - spread.getMin() <= 1;
  }

  private static BitSet arcsOf(int[] table, int node) {
    return arcs(IntStream.range(0, table.length).filter(arc -> table[arc] == node).toArray());
  }

  private static BitSet arcs(int... arcs) {
    return Arrays.stream(arcs).collect(BitSet::new, BitSet::set, BitSet::or);
  }
}
