package io.keystay.kafka.internal.audit;

import io.keystay.kafka.Placement;
import io.keystay.kafka.internal.placement.Evidence;
import java.util.ArrayList;
import java.util.List;

/** How well a writer explains some sampled keys. */
record WriterFit(Writer writer, Evidence evidence) {
  boolean isConvincing() {
    return evidence.isEnoughForASearch();
  }

  double surprise() {
    return evidence.surprise();
  }

  /** Weighs a hash at every partition count up to {@code max}, on keys in partition order. */
  static List<WriterFit> ofCounts(ClientHash hash, int max, List<SampledKey> keys) {
    long[] hashes = keys.stream().mapToLong(hash::of).toArray();
    int[] partitions = keys.stream().mapToInt(key -> key.partition).toArray();
    List<WriterFit> fits = new ArrayList<>();
    for (int count = 1; count <= max; count++) {
      int tries = 0;
      int hits = 0;
      for (; tries < hashes.length && partitions[tries] < count; tries++) {
        hits += hashes[tries] % count == partitions[tries] ? 1 : 0;
      }
      var writer = new Writer.Modulo(hash, count);
      fits.add(new WriterFit(writer, Evidence.ofHits(hits, (double) tries / count, tries)));
    }
    return fits;
  }

  /** Weighs keys that all came to partition 0. With a second partition, each had an even chance. */
  static WriterFit ofOnePartition(long keys) {
    return new WriterFit(
        new Writer.Modulo(ClientHash.MURMUR2, 1), Evidence.ofHits(keys, keys / 2.0, keys));
  }

  static WriterFit ofKeystay(Placement placement, List<SampledKey> keys) {
    long hits = keys.stream().filter(key -> key.isAtHome(placement)).count();
    double expected = (double) keys.size() / placement.partitions();
    var writer = new Writer.Keystay(placement.base());
    return new WriterFit(writer, Evidence.ofHits(hits, expected, keys.size()));
  }
}
