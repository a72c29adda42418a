package io.keystay.kafka.audit;

import io.keystay.kafka.Placement;
import java.util.ArrayList;
import java.util.List;

/**
 * How well a writer explains some sightings.
 *
 * <p>Any writer is right about some keys by chance: one that knew 2 partitions, about half of those
 * in partitions 0 and 1. So writers are compared by how unlikely their hits are as luck.
 *
 * @param surprise minus the logarithm of Chernoff's bound on the chance of so many hits
 */
record Evidence(Writer writer, double surprise) {
  /** One in 500 million, which leaves room for the thousands of writers that are tried. */
  private static final double CONVINCING = 20;

  boolean isConvincing() {
    return surprise > CONVINCING;
  }

  /** Weighs a hash at every partition count up to {@code max}, on sightings in partition order. */
  static List<Evidence> ofCounts(ClientHash hash, int max, List<Sighting> sightings) {
    long[] hashes = sightings.stream().mapToLong(hash::of).toArray();
    int[] partitions = sightings.stream().mapToInt(sighting -> sighting.partition).toArray();
    List<Evidence> evidence = new ArrayList<>();
    for (int count = 1; count <= max; count++) {
      int tries = 0;
      int hits = 0;
      for (; tries < hashes.length && partitions[tries] < count; tries++) {
        hits += hashes[tries] % count == partitions[tries] ? 1 : 0;
      }
      var writer = new Writer.Modulo(hash, count);
      evidence.add(new Evidence(writer, surprise(hits, (double) tries / count, tries)));
    }
    return evidence;
  }

  /** Weighs keys that all came to partition 0. With a second partition, each had an even chance. */
  static Evidence ofOnePartition(long keys) {
    return new Evidence(new Writer.Modulo(ClientHash.MURMUR2, 1), surprise(keys, keys / 2.0, keys));
  }

  static Evidence ofKeystay(Placement placement, List<Sighting> sightings) {
    long hits = sightings.stream().filter(sighting -> sighting.isAtHome(placement)).count();
    double expected = (double) sightings.size() / placement.partitions();
    var writer = new Writer.Keystay(placement.base());
    return new Evidence(writer, surprise(hits, expected, sightings.size()));
  }

  private static double surprise(long hits, double expected, long tries) {
    if (hits <= expected) {
      return 0;
    }
    long misses = tries - hits;
    return hits * Math.log(hits / expected)
        + (misses == 0 ? 0 : misses * Math.log(misses / (tries - expected)));
  }
}
