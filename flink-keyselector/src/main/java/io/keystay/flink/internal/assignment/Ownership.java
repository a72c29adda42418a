package io.keystay.flink.internal.assignment;

import java.util.BitSet;
import org.apache.flink.runtime.state.KeyGroupRange;

/**
 * The key groups of one subtask.
 *
 * @param keyGroups how many groups the operator has: its maximum parallelism
 * @param groups the subtask's own, never changed
 */
public record Ownership(int keyGroups, int parallelism, int subtask, BitSet groups) {
  public static Ownership of(int[] owners, int parallelism, int subtask) {
    BitSet groups = new BitSet(owners.length);
    for (int group = 0; group < owners.length; group++) {
      groups.set(group, owners[group] == subtask);
    }
    return new Ownership(owners.length, parallelism, subtask, groups);
  }

  /** Returns the shortest range that has all of the groups, and is never empty. */
  public KeyGroupRange enclosingRange() {
    return KeyGroupRange.of(Math.max(groups.nextSetBit(0), 0), Math.max(groups.length() - 1, 0));
  }
}
