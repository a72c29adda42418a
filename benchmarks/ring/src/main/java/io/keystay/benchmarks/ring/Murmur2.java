package io.keystay.benchmarks.ring;

import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;

/** Kafka's default placement, from the client's own code. */
final class Murmur2 {
  private Murmur2() {}

  static int modN(byte[] key, int partitions) {
    return BuiltInPartitioner.partitionForKey(key, partitions);
  }
}
