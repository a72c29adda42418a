package io.keystay.kafka.audit;

import io.keystay.kafka.Placement;
import org.apache.kafka.common.utils.Utils;

/** The sampled records of one key in one partition. */
final class Sighting {
  final byte[] key;
  final int partition;
  final int murmur2;
  long records;
  long oldest = Long.MAX_VALUE;
  long newest = Long.MIN_VALUE;

  Sighting(byte[] key, int partition) {
    this.key = key;
    this.partition = partition;
    this.murmur2 = Utils.toPositive(Utils.murmur2(key));
  }

  void add(long timestamp) {
    records++;
    oldest = Math.min(oldest, timestamp);
    newest = Math.max(newest, timestamp);
  }

  boolean isAtHome(Placement placement) {
    return placement.partitionOf(key) == partition;
  }

  boolean fits(Writer.Modulo writer) {
    return writer.hash().of(this) % writer.partitions() == partition;
  }

  static long records(Iterable<Sighting> sightings) {
    long records = 0;
    for (Sighting sighting : sightings) {
      records += sighting.records;
    }
    return records;
  }
}
