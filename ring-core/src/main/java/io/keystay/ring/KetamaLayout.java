package io.keystay.ring;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;
import java.util.function.IntConsumer;

/** The rules of ketama: a node hashes numbered copies of its label, and each MD5 is four points. */
record KetamaLayout(Ketama client) implements Layout {
  private static final int POINTS_PER_NODE = 160;
  private static final int POINTS_PER_DIGEST = 4;
  private static final String DEFAULT_PORT = ":11211";

  @Override
  public long hash(byte[] key) {
    Md5 digest = Md5.of(key);
    return (long) digest.word(0) << 32 | Integer.toUnsignedLong(digest.word(1));
  }

  @Override
  public long hash(String key) {
    return hash(key.getBytes(UTF_8));
  }

  @Override
  public byte[] label(String name) {
    String label =
        switch (client) {
          case SPYMEMCACHED, SPYMEMCACHED_WEIGHTED -> name;
          case LIBMEMCACHED_WEIGHTED ->
              name.endsWith(DEFAULT_PORT)
                  ? name.substring(0, name.length() - DEFAULT_PORT.length())
                  : name;
          case LIBMEMCACHED_WEIGHTED_SPY -> "/" + name;
        };
    return label.getBytes(UTF_8);
  }

  @Override
  public long[] pointCounts(List<? extends Member<?>> members) {
    long totalWeight = members.stream().mapToLong(this::wholeWeight).sum();
    long[] counts = new long[members.size()];
    Arrays.setAll(counts, i -> pointCount(wholeWeight(members.get(i)), totalWeight, counts.length));
    return counts;
  }

  @Override
  public void points(byte[] label, int count, IntConsumer sink) {
    String prefix = new String(label, UTF_8) + "-";
    for (int copy = 0; copy < count / POINTS_PER_DIGEST; copy++) {
      Md5 digest = Md5.of((prefix + copy).getBytes(UTF_8));
      for (int word = 0; word < POINTS_PER_DIGEST; word++) {
        sink.accept(digest.word(word));
      }
    }
  }

  private long pointCount(long weight, long totalWeight, int nodes) {
    if (client == Ketama.SPYMEMCACHED) {
      return POINTS_PER_NODE;
    }
    // The clients work in 32-bit floats in this order, and their rounding is part of the layout.
    float digests = (float) weight / (float) totalWeight * POINTS_PER_NODE / POINTS_PER_DIGEST;
    return POINTS_PER_DIGEST * (long) (digests * nodes);
  }

  private long wholeWeight(Member<?> member) {
    double weight = member.weight();
    if (client == Ketama.SPYMEMCACHED && weight != 1) {
      throw new IllegalArgumentException(
          "Node '%s' has weight %s, but Ketama.SPYMEMCACHED has no weights; use SPYMEMCACHED_WEIGHTED"
              .formatted(member.name(), weight));
    }
    if (weight != (int) weight) {
      throw new IllegalArgumentException(
          "Node '%s' has weight %s, but a ketama weight is a whole number below 2^31"
              .formatted(member.name(), weight));
    }
    return (int) weight;
  }
}
