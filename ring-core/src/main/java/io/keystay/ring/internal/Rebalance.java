package io.keystay.ring.internal;

import static java.util.Comparator.comparingInt;

import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.IntStream;

/**
 * Shares key groups evenly among subtasks that come and go in any order, moving as few as possible.
 *
 * <p>Each subtask says which groups it holds; no earlier table is needed. A subtask gives away its
 * highest groups and free groups are dealt in order, so that what moves comes in runs of
 * neighbours. The result is no stored format, and may differ between releases. Not thread-safe.
 */
public final class Rebalance {
  private static final int NOBODY = -1;

  private final int subtasks;
  private final int[] holders;
  private final BitSet pinned = new BitSet();

  /** Starts with no group held. */
  public Rebalance(int groups, int subtasks) {
    if (groups < 1 || subtasks < 1) {
      throw new IllegalArgumentException(
          "Cannot share " + groups + " key groups among " + subtasks + " subtasks");
    }
    this.subtasks = subtasks;
    this.holders = new int[groups];
    Arrays.fill(holders, NOBODY);
  }

  /**
   * Notes groups that the subtask should keep if it has room. An earlier claim on a group stands.
   */
  public Rebalance hold(int subtask, BitSet groups) {
    groups.stream()
        .filter(group -> holders[group] == NOBODY)
        .forEach(group -> holders[group] = subtask);
    return this;
  }

  /** Notes groups that the subtask must keep, even beyond its share. */
  public Rebalance pin(int subtask, BitSet groups) {
    for (int group : groups.stream().toArray()) {
      if (pinned.get(group) && holders[group] != subtask) {
        throw new IllegalArgumentException(
            "Key group "
                + group
                + " is pinned to both subtask "
                + holders[group]
                + " and subtask "
                + subtask);
      }
      holders[group] = subtask;
      pinned.set(group);
    }
    return this;
  }

  /**
   * Returns each group's owner. Unless pins forbid it, the subtasks' counts differ by one at most.
   */
  public int[] owners() {
    int[] room = roomBesidePins();
    int[] owners = holders.clone();
    for (int group = 0; group < owners.length; group++) {
      if (owners[group] != NOBODY && !pinned.get(group) && room[owners[group]]-- <= 0) {
        owners[group] = NOBODY;
      }
    }
    int subtask = 0;
    for (int group = 0; group < owners.length; group++) {
      if (owners[group] == NOBODY) {
        while (room[subtask] <= 0) {
          subtask++;
        }
        owners[group] = subtask;
        room[subtask]--;
      }
    }
    return owners;
  }

  private int[] roomBesidePins() {
    int share = holders.length / subtasks;
    int[] held = new int[subtasks];
    int[] room = new int[subtasks];
    Arrays.fill(room, share);
    Arrays.stream(holders).filter(subtask -> subtask != NOBODY).forEach(subtask -> held[subtask]++);
    pinned.stream().forEach(group -> room[holders[group]]--);
    // The odd groups go first where pins need them, then where each saves a move.
    int[] favoured =
        IntStream.range(0, subtasks)
            .boxed()
            .sorted(comparingInt(subtask -> room[subtask] < 0 ? 0 : held[subtask] > share ? 1 : 2))
            .limit(holders.length % subtasks)
            .mapToInt(Integer::intValue)
            .toArray();
    for (int subtask : favoured) {
      room[subtask]++;
    }
    return room;
  }
}
