package io.keystay.flink.internal.assignment;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.apache.flink.runtime.state.KeyGroupRange;

/** Sets of key groups. No method changes its arguments. */
public final class KeyGroups {
  private KeyGroups() {}

  /** Returns the set's runs of neighbours, in order. */
  public static List<KeyGroupRange> runs(BitSet groups) {
    List<KeyGroupRange> runs = new ArrayList<>();
    for (int first = groups.nextSetBit(0); first >= 0; ) {
      int end = groups.nextClearBit(first);
      runs.add(KeyGroupRange.of(first, end - 1));
      first = groups.nextSetBit(end);
    }
    return runs;
  }

  /** Returns the groups of the first set that the second lacks. */
  public static BitSet without(BitSet groups, BitSet others) {
    BitSet result = (BitSet) groups.clone();
    result.andNot(others);
    return result;
  }

  public static BitSet common(BitSet groups, BitSet others) {
    return without(groups, without(groups, others));
  }

  public static BitSet of(KeyGroupRange range) {
    BitSet groups = new BitSet();
    range.forEach(groups::set);
    return groups;
  }
}
