package io.keystay.kafka.internal.audit;

import io.keystay.kafka.Placement;
import org.apache.kafka.common.utils.Utils;

/** The sampled records of one key in one partition. */
final class SampledKey {
  final byte[] bytes;
  final int partition;
  final int murmur2;
  long records;
  long oldest = Long.MAX_VALUE;
  long newest = Long.MIN_VALUE;

  SampledKey(byte[] bytes, int partition) {
    this.bytes = bytes;
    this.partition = partition;
    this.murmur2 = Utils.toPositive(Utils.murmur2(bytes));
  }

  void add(long timestamp) {
    records++;
    oldest = Math.min(oldest, timestamp);
    newest = Math.max(newest, timestamp);
  }

  /** Returns the same records under another key. */
  SampledKey as(byte[] otherBytes) {
    return new SampledKey(otherBytes, partition).plus(this);
  }

  SampledKey plus(SampledKey more) {
    var sum = new SampledKey(bytes, partition);
    sum.records = records + more.records;
    sum.oldest = Math.min(oldest, more.oldest);
    sum.newest = Math.max(newest, more.newest);
    return sum;
  }

  boolean isAtHome(Placement placement) {
    return placement.partitionOf(bytes) == partition;
  }

  boolean fits(Writer.Modulo writer) {
    return writer.hash().of(this) % writer.partitions() == partition;
  }

  static long records(Iterable<SampledKey> keys) {
    long records = 0;
    for (SampledKey key : keys) {
      records += key.records;
    }
    return records;
  }
}
