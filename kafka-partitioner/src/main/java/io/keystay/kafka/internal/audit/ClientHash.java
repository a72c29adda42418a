package io.keystay.kafka.internal.audit;

import java.util.zip.CRC32;

/** The hashes that Kafka clients take modulo the partition count, unless told otherwise. */
public enum ClientHash {
  /** The Java client, and librdkafka's {@code murmur2_random}. */
  MURMUR2("Kafka's default (murmur2)"),
  /** librdkafka's {@code consistent_random}, and so most Python, .NET and C clients. */
  CRC32("librdkafka's CRC32"),
  /** sarama's {@code NewHashPartitioner}, and librdkafka's {@code fnv1a_random}. */
  FNV1A("sarama's FNV-1a");

  private final String description;

  ClientHash(String description) {
    this.description = description;
  }

  public String description() {
    return description;
  }

  /** Returns the number, never negative, whose remainder is the key's partition. */
  long of(SampledKey key) {
    return switch (this) {
      case MURMUR2 -> key.murmur2;
      case CRC32 -> crc32(key);
      case FNV1A -> Math.abs((long) fnv1a(key.bytes));
    };
  }

  private static long crc32(SampledKey key) {
    if (key.bytes.length == 0) {
      return key.partition; // librdkafka sends an empty key anywhere, so anywhere is right.
    }
    var crc = new CRC32();
    crc.update(key.bytes);
    return crc.getValue();
  }

  private static int fnv1a(byte[] key) {
    int hash = 0x811c9dc5;
    for (byte b : key) {
      hash = (hash ^ (b & 0xff)) * 0x01000193;
    }
    return hash;
  }
}
