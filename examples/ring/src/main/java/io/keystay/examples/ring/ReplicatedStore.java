package io.keystay.examples.ring;

import io.keystay.ring.HashRing;
import io.keystay.ring.Move;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * An in-memory store that keeps three copies of each row in three zones. When a node fails, it
 * copies just the arcs that the node held.
 */
public final class ReplicatedStore {
  private static final int COPIES = 3;

  /** A server, whose rows are ordered by their points so that an arc is one range. */
  static final class Node {
    final String name;
    final String zone;
    private final NavigableMap<Long, Map<String, String>> rows = new TreeMap<>();

    Node(String zone, int number) {
      this.name = zone + "-" + number;
      this.zone = zone;
    }

    List<String> keys() {
      return rows.values().stream().flatMap(atPoint -> atPoint.keySet().stream()).toList();
    }

    private NavigableMap<Long, Map<String, String>> rowsIn(Move<?> arc) {
      return rows.subMap(arc.first(), true, arc.last(), true);
    }

    @Override
    public String toString() {
      return name;
    }
  }

  private HashRing<Node> ring;

  ReplicatedStore(Collection<Node> nodes) {
    ring = HashRing.<Node>builder(node -> node.name).zones(node -> node.zone).addAll(nodes).build();
  }

  public static void main(String[] args) {
    List<Node> nodes = threeZonesOfFour();
    var store = new ReplicatedStore(nodes);
    for (int i = 0; i < 20_000; i++) {
      store.put("user:" + i, "profile " + i);
    }
    Node failed = store.replicasOf("user:42").get(0);
    System.out.println("user:42 is on " + store.replicasOf("user:42"));
    System.out.printf("%s fails with %,d rows%n", failed, failed.keys().size());

    store
        .fail(failed)
        .forEach((name, rows) -> System.out.printf("  %s receives %,d%n", name, rows));
    System.out.println("user:42 is on " + store.replicasOf("user:42"));
  }

  static List<Node> threeZonesOfFour() {
    List<Node> nodes = new ArrayList<>();
    for (String zone : List.of("east", "north", "west")) {
      for (int number = 1; number <= 4; number++) {
        nodes.add(new Node(zone, number));
      }
    }
    return nodes;
  }

  List<Node> replicasOf(String key) {
    return ring.replicasFor(key, COPIES);
  }

  void put(String key, String value) {
    for (Node node : replicasOf(key)) {
      node.rows.computeIfAbsent(ring.pointOf(key), point -> new HashMap<>()).put(key, value);
    }
  }

  /** Loses a node's data, restores it from other replicas, and returns the rows each node got. */
  Map<String, Integer> fail(Node failed) {
    failed.rows.clear();
    HashRing<Node> next = ring.without(failed);
    Map<String, Integer> received = new TreeMap<>();
    for (Move<List<Node>> arc : ring.replicaMovesTo(next, COPIES)) {
      Node source = arc.from().stream().filter(next::contains).findFirst().orElseThrow();
      for (Node target : arc.to()) {
        if (!arc.from().contains(target)) {
          for (var atPoint : source.rowsIn(arc).entrySet()) {
            target.rows.put(atPoint.getKey(), new HashMap<>(atPoint.getValue()));
            received.merge(target.name, atPoint.getValue().size(), Integer::sum);
          }
        }
      }
    }
    ring = next;
    return received;
  }
}
