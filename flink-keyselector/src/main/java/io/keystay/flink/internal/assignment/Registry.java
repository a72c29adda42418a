package io.keystay.flink.internal.assignment;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What the tasks of one execution graph have reported. It lives on the JobManager's main thread.
 */
final class Registry {
  private static final String REINTERPRETED =
      "An operator further down calls reinterpretAsKeyedStream. Use keyBy there.";

  /** The claims of one operator's subtasks, and then their assignment. */
  private static final class Round {
    final Map<Integer, Claim> claims = new TreeMap<>();
    @Nullable Assignment assignment;
  }

  private final Map<String, Vertex> receivers = new HashMap<>();
  private final Map<String, Round> rounds = new HashMap<>();
  private final Map<String, byte[]> parcels = new HashMap<>();

  void describe(Vertex vertex) {
    vertex.inputs().forEach(edge -> receivers.put(edge, vertex));
  }

  void claim(Claim claim) {
    List<String> inputs = claim.vertex().inputs();
    Round round = rounds.computeIfAbsent(inputs.get(0), unused -> new Round());
    inputs.forEach(edge -> rounds.put(edge, round));
    if (round.assignment == null) {
      round.claims.put(claim.subtask(), claim);
    }
  }

  /** Returns null until all subtasks behind the edge, and all vertices that matter, are known. */
  @Nullable Assignment assignmentOf(String edge) {
    Round round = rounds.get(edge);
    if (round == null) {
      return null;
    }
    if (round.assignment == null) {
      round.assignment = settle(round.claims.values());
      if (round.assignment != null) {
        round.claims.clear();
      }
    }
    return round.assignment;
  }

  void post(String address, byte[] parcel) {
    parcels.put(address, parcel);
  }

  byte @Nullable [] parcelAt(String address) {
    return parcels.get(address);
  }

  private @Nullable Assignment settle(Collection<Claim> claims) {
    Claim any = claims.iterator().next();
    if (claims.size() < any.parallelism()) {
      return null;
    }
    for (Claim claim : claims) {
      if (claim.obstacle() != null) {
        return Assignment.of(claims, claim.obstacle());
      }
    }
    Deque<String> edges = new ArrayDeque<>(any.vertex().forwardOutputs());
    Set<Vertex> seen = new HashSet<>();
    while (!edges.isEmpty()) {
      Vertex next = receivers.get(edges.remove());
      if (next == null) {
        return null;
      } else if (next.reinterprets()) {
        return Assignment.of(claims, REINTERPRETED);
      } else if (seen.add(next)) {
        edges.addAll(next.forwardOutputs());
      }
    }
    return Assignment.of(claims, null);
  }
}
