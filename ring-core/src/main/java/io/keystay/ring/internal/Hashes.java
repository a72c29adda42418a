package io.keystay.ring.internal;

import static java.lang.invoke.MethodHandles.byteArrayViewVarHandle;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import java.lang.invoke.VarHandle;

/** The hash functions that placement rests on. Their output is frozen. */
public final class Hashes {
  /** 2^64 over the golden ratio. Its multiples spread evenly round the circle. */
  public static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

  private static final Hasher64 XXH3 = Hashing.xxh3_64();
  private static final VarHandle INTS = byteArrayViewVarHandle(int[].class, LITTLE_ENDIAN);
  private static final VarHandle LONGS = byteArrayViewVarHandle(long[].class, LITTLE_ENDIAN);

  private Hashes() {}

  /** Returns XXH3-64 of the bytes, with no seed. */
  public static long of(byte[] key) {
    // Number keys get the same values from methods that are short enough for the JIT to inline.
    if (key.length == Long.BYTES) {
      return XXH3.hashLongToLong((long) LONGS.get(key, 0));
    } else if (key.length == Integer.BYTES) {
      return XXH3.hashIntToLong((int) INTS.get(key, 0));
    }
    return XXH3.hashBytesToLong(key);
  }

  /** Returns XXH3-64 of the text's UTF-8 bytes. */
  public static long of(String key) {
    return of(key.getBytes(UTF_8));
  }

  /** Scrambles a number, one to one, with the output function of SplitMix64. */
  public static long mix(long value) {
    long z = (value ^ (value >>> 30)) * 0xBF58476D1CE4E5B9L;
    z = (z ^ (z >>> 27)) * 0x94D049BB133111EBL;
    return z ^ (z >>> 31);
  }
}
