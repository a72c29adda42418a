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
      int subtasks = 1 + random.nextInt(4);
      int[] holders = random.ints(1 + random.nextInt(7), NOBODY, subtasks).toArray();

      int[] owners = rebalance(holders, subtasks);

      assertThat(isBalanced(owners, subtasks)).isTrue();
      assertThat(moves(holders, owners))
          .as("%s on %d subtasks", Arrays.toString(holders), subtasks)
          .isEqualTo(fewestMoves(holders, subtasks, new int[holders.length], 0));
    }
  }

  @Test
  void owners_growingOneSubtaskAtATime_moveOnlyTheNewSubtasksShare() {
    int[] owners = new Rebalance(128, 1).owners();
    for (int subtasks = 2; subtasks <= 128; subtasks++) {
      int[] next = rebalance(owners, subtasks);
      assertThat(isBalanced(next, subtasks)).isTrue();
      assertThat(moves(owners, next)).isEqualTo(128 / subtasks);
      owners = next;
    }
  }

  @Test
  void owners_anyPins_areKeptAndEveryGroupHasASubtask() {
    var random = new Random(2);
    for (int trial = 0; trial < 500; trial++) {
      int subtasks = 1 + random.nextInt(6);
      int[] pins =
          random.ints(1 + random.nextInt(20), NOBODY, 1 + random.nextInt(subtasks)).toArray();
      int[] holders = random.ints(pins.length, NOBODY, subtasks).toArray();
      var rebalance = new Rebalance(pins.length, subtasks);
      for (int subtask = 0; subtask < subtasks; subtask++) {
        rebalance.pin(subtask, groupsOf(pins, subtask)).hold(subtask, groupsOf(holders, subtask));
      }

      int[] owners = rebalance.owners();

      for (int group = 0; group < pins.length; group++) {
        assertThat(owners[group]).isBetween(0, subtasks - 1);
        assertThat(pins[group]).isIn(NOBODY, owners[group]);
      }
    }
  }

  @Test
  void owners_pinsWithinABalancedTable_stayBalanced() {
    int[] owners = new Rebalance(7, 3).pin(2, groups(0, 3, 6)).hold(0, groups(1, 2, 4)).owners();
    assertThat(owners).containsExactly(2, 0, 0, 2, 1, 1, 2);
  }

  @Test
  void pin_oneGroupTwice_isRefused() {
    var rebalance = new Rebalance(4, 2).pin(0, groups(1));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> rebalance.pin(1, groups(1)))
        .withMessage("Key group 1 is pinned to both subtask 0 and subtask 1");
  }

  @Test
  void constructor_noSubtasks_isRefused() {
    assertThatIllegalArgumentException().isThrownBy(() -> new Rebalance(4, 0));
  }

  private static int[] rebalance(int[] holders, int subtasks) {
    var rebalance = new Rebalance(holders.length, subtasks);
    IntStream.range(0, subtasks)
        .forEach(subtask -> rebalance.hold(subtask, groupsOf(holders, subtask)));
    return rebalance.owners();
  }

  /** Tries every table. */
  private static long fewestMoves(int[] holders, int subtasks, int[] table, int group) {
    if (group == table.length) {
      return isBalanced(table, subtasks) ? moves(holders, table) : Long.MAX_VALUE;
    }
    long fewest = Long.MAX_VALUE;
    for (table[group] = 0; table[group] < subtasks; table[group]++) {
      fewest = Math.min(fewest, fewestMoves(holders, subtasks, table, group + 1));
    }
    return fewest;
  }

  private static long moves(int[] before, int[] after) {
    return IntStream.range(0, before.length).filter(group -> before[group] != after[group]).count();
  }

  private static boolean isBalanced(int[] owners, int subtasks) {
    int[] counts = new int[subtasks];
    for (int owner : owners) {
      counts[owner]++;
    }
    IntSummaryStatistics spread = Arrays.stream(counts).summaryStatistics();
    return spread.getMax() - spread.getMin() <= 1;
  }

  private static BitSet groupsOf(int[] table, int subtask) {
    return groups(
        IntStream.range(0, table.length).filter(group -> table[group] == subtask).toArray());
  }

  private static BitSet groups(int... groups) {
    return Arrays.stream(groups).collect(BitSet::new, BitSet::set, BitSet::or);
  }
}
