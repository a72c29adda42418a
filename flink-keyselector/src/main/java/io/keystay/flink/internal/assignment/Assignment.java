package io.keystay.flink.internal.assignment;

import io.keystay.ring.internal.Rebalance;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.jspecify.annotations.Nullable;

/**
 * The owner of each key group of one operator.
 *
 * @param owners the subtask of each group
 * @param obstacle why the operator runs as stock Flink, with Flink's ranges; null if it does not
 * @param checkpoint the snapshot that was being restored when this was made, or -1
 * @param donors for each group that Flink gave to another subtask than its owner, that subtask
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Assignment(
    int[] owners, @Nullable String obstacle, long checkpoint, Map<Integer, Integer> donors)
    implements Serializable {

  /** Keeps each group where it is as far as the balance allows, or else gives Flink's ranges. */
  static Assignment of(Collection<Claim> claims, @Nullable String obstacle) {
    Claim any = claims.iterator().next();
    int[] owners = new int[any.keyGroups()];
    if (obstacle == null) {
      var rebalance = new Rebalance(any.keyGroups(), any.parallelism());
      claims.forEach(c -> rebalance.pin(c.subtask(), c.pinned()).hold(c.subtask(), c.preferred()));
      owners = rebalance.owners();
    } else {
      Arrays.setAll(
          owners,
          group ->
              KeyGroupRangeAssignment.computeOperatorIndexForKeyGroup(
                  any.keyGroups(), any.parallelism(), group));
    }
    Map<Integer, Integer> donors = new HashMap<>();
    for (Claim claim : claims) {
      for (int group : claim.pinned().stream().toArray()) {
        if (owners[group] != claim.subtask()) {
          donors.put(group, claim.subtask());
        }
      }
    }
    return new Assignment(owners, obstacle, any.checkpoint(), donors);
  }
}
