package io.keystay.ring.internal;

import static java.util.Comparator.comparingInt;

import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.IntStream;

/**
 * Shares arcs evenly among nodes that come and go in any order, moving as few as possible.
 *
 * <p>Each node says which arcs it holds; no earlier table is needed. A node gives away its highest
 * arcs and free arcs are dealt in order, so that what moves comes in runs of neighbours. The result
 * is no stored format, and may differ between releases. Not thread-safe.
 */
public final class Rebalance {
  private static final int NOBODY = -1;

  private final int nodes;
  private final int[] holders;
  private final BitSet pinned = new BitSet();

  /** Starts with no arc held. */
  public Rebalance(int arcs, int nodes) {
    if (arcs < 1 || nodes < 1) {
      throw new IllegalArgumentException(
          "Cannot share " + arcs + " arcs among " + nodes + " nodes");
    }
    this.nodes = nodes;
    this.holders = new int[arcs];
    Arrays.fill(holders, NOBODY);
  }

  /** Notes arcs that the node should keep if it has room. An earlier claim on an arc stands. */
  public Rebalance hold(int node, BitSet arcs) {
    arcs.stream().filter(arc -> holders[arc] == NOBODY).forEach(arc -> holders[arc] = node);
    return this;
  }

  /** Notes arcs that the node must keep, even beyond its share. */
  public Rebalance pin(int node, BitSet arcs) {
    for (int arc : arcs.stream().toArray()) {
      if (pinned.get(arc) && holders[arc] != node) {
        throw new IllegalArgumentException(
            "Arc " + arc + " is pinned to both node " + holders[arc] + " and node " + node);
      }
      holders[arc] = node;
      pinned.set(arc);
    }
    return this;
  }

  /** Returns each arc's owner. Unless pins forbid it, the nodes' counts differ by one at most. */
  public int[] owners() {
    int[] room = roomBesidePins();
    int[] owners = holders.clone();
    for (int arc = 0; arc < owners.length; arc++) {
      if (owners[arc] != NOBODY && !pinned.get(arc) && room[owners[arc]]-- <= 0) {
        owners[arc] = NOBODY;
      }
    }
    int node = 0;
    for (int arc = 0; arc < owners.length; arc++) {
      if (owners[arc] == NOBODY) {
        while (room[node] <= 0) {
          node++;
        }
        owners[arc] = node;
        room[node]--;
      }
    }
    return owners;
  }

  private int[] roomBesidePins() {
    int share = holders.length / nodes;
    int[] held = new int[nodes];
    int[] room = new int[nodes];
    Arrays.fill(room, share);
    Arrays.stream(holders).filter(node -> node != NOBODY).forEach(node -> held[node]++);
    pinned.stream().forEach(arc -> room[holders[arc]]--);
    // The odd arcs go first where pins need them, then where each saves a move.
    int[] favoured =
        IntStream.range(0, nodes)
            .boxed()
            .sorted(comparingInt(node -> room[node] < 0 ? 0 : held[node] > share ? 1 : 2))
            .limit(holders.length % nodes)
            .mapToInt(Integer::intValue)
            .toArray();
    for (int node : favoured) {
      room[node]++;
    }
    return room;
  }
}
