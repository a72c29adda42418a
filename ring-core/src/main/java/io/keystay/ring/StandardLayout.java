package io.keystay.ring;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import io.keystay.ring.internal.Hashes;
import java.util.List;
import java.util.function.IntConsumer;

/** Keystay's own layout, version 1. It is specified in docs/rings.md and must never change. */
record StandardLayout(int pointsPerNode) implements Layout {
  static final StandardLayout DEFAULT = new StandardLayout(4096);

  private static final Hasher64 XXH3 = Hashing.xxh3_64();

  @Override
  public long hash(byte[] key) {
    return Hashes.of(key);
  }

  @Override
  public long hash(String key) {
    return Hashes.of(key);
  }

  @Override
  public byte[] label(String name) {
    return name.getBytes(UTF_8);
  }

  @Override
  public long[] pointCounts(List<? extends Member<?>> members) {
    return members.stream()
        .mapToLong(member -> Math.max(1, Math.round(member.weight() * pointsPerNode)))
        .toArray();
  }

  @Override
  public void points(byte[] label, int count, IntConsumer sink) {
    long seed = Hashes.of(label);
    for (int i = 0; i < count; i++) {
      sink.accept((int) (XXH3.hashLongLongToLong(seed, i) >>> 32));
    }
  }
}
