package io.keystay.kafka.internal.audit;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.CRC32;
import org.apache.kafka.common.utils.Utils;

/** The hashes that Kafka clients take modulo the partition count, unless told otherwise. */
public enum ClientHash {
  /** The Java client, and librdkafka's {@code murmur2_random}. */
  MURMUR2("Kafka's default (murmur2)"),
  /** librdkafka's {@code consistent_random}, and so most Python, .NET and C clients. */
  CRC32("librdkafka's CRC32"),
  /** sarama's {@code NewHashPartitioner}, and librdkafka's {@code fnv1a_random}. */
  FNV1A("sarama's FNV-1a"),
  /** A port of the Java client's that keeps the hash's top bit, where Java clears it. */
  MURMUR2_UNSIGNED("murmur2 as an unsigned number"),
  /** KafkaJS's default before version 2, and its {@code LegacyPartitioner} since. */
  KAFKAJS_LEGACY("KafkaJS's legacy partitioner");

  private static final int MURMUR_SEED = 0x9747b28c;
  private static final double MURMUR_MULTIPLIER = 0x5bd1e995;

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
      case MURMUR2_UNSIGNED -> Integer.toUnsignedLong(Utils.murmur2(key.bytes));
      case KAFKAJS_LEGACY -> Utils.toPositive(kafkaJsLegacy(key.bytes));
    };
  }

  /** Returns whether it differs from Kafka's default. A power of two ignores the top bit. */
  boolean isDistinctOn(int partitions) {
    return this != MURMUR2_UNSIGNED || Integer.bitCount(partitions) > 1;
  }

  /** This is murmur2 with two slips: products are rounded, and the tail is also read as a word. */
  private static int kafkaJsLegacy(byte[] key) {
    var words = ByteBuffer.wrap(Arrays.copyOf(key, (key.length + 3) & ~3)).order(LITTLE_ENDIAN);
    int hash = MURMUR_SEED ^ key.length;
    int word = 0;
    while (words.hasRemaining()) {
      word = words.getInt();
      int mixed = roundedProduct(word);
      hash = roundedProduct(hash) ^ roundedProduct(mixed ^ (mixed >>> 24));
    }
    if (key.length % Integer.BYTES != 0) {
      hash = roundedProduct(hash ^ word);
    }
    hash = roundedProduct(hash ^ (hash >>> 13));
    return hash ^ (hash >>> 15);
  }

  /** Multiplies as JavaScript does, in a double that loses the lowest bits. */
  private static int roundedProduct(int factor) {
    return (int) (long) (factor * MURMUR_MULTIPLIER);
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
