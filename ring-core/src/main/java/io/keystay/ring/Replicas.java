package io.keystay.ring;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/**
 * Picks distinct owners clockwise, in rounds. A round takes one owner from every zone that has one
 * left, so no zone gets a second replica before each has its first. Without zones every owner is a
 * zone of its own, and there is one round.
 */
final class Replicas {
  private final Circle circle;
  private final int[] zoneOf;
  private final int[] zonesInRound;

  Replicas(Circle circle, List<String> zones) {
    this.circle = circle;
    zoneOf = new int[zones.size()];
    zonesInRound = new int[zones.size()];
    Map<String, Integer> numbers = new HashMap<>();
    int[] zoneSizes = new int[zones.size()];
    for (int owner = 0; owner < zoneOf.length; owner++) {
      int zone = numbers.computeIfAbsent(zones.get(owner), name -> numbers.size());
      zoneOf[owner] = zone;
      zonesInRound[zoneSizes[zone]++]++;
    }
  }

  /** Returns the first {@code count} replicas from a position on, or all if there are fewer. */
  <T> List<T> from(int position, int count, IntFunction<T> describe) {
    if (count < 1) {
      throw new IllegalArgumentException("The count of replicas must be at least 1, not " + count);
    }
    int wanted = Math.min(count, zoneOf.length);
    List<T> replicas = new ArrayList<>(wanted);
    var takenOwners = new BitSet(zoneOf.length);
    for (int round = 0; replicas.size() < wanted; round++) {
      int goal = Math.min(wanted, replicas.size() + zonesInRound[round]);
      var takenZones = new BitSet(zonesInRound[0]);
      circle.firstOwner(
          position,
          owner -> {
            if (!takenOwners.get(owner) && !takenZones.get(zoneOf[owner])) {
              takenOwners.set(owner);
              takenZones.set(zoneOf[owner]);
              replicas.add(describe.apply(owner));
            }
            return replicas.size() == goal;
          });
    }
    return List.copyOf(replicas);
  }
}
