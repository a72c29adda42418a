package io.keystay.benchmarks.ring;

import static java.lang.invoke.MethodHandles.byteArrayViewVarHandle;
import static java.nio.ByteOrder.LITTLE_ENDIAN;

import com.dynatrace.hash4j.consistent.ConsistentBucketHasher;
import com.dynatrace.hash4j.consistent.ConsistentHashing;
import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import io.keystay.benchmarks.harness.KeyCycle;
import io.keystay.benchmarks.harness.KeyShape;
import io.keystay.ring.SlotRing;
import java.lang.invoke.VarHandle;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** One lookup among numbered slots, with a different key each time. */
@State(Scope.Thread)
public class SlotLookupBenchmark {
  private static final ConsistentBucketHasher JUMP_BACK =
      ConsistentHashing.jumpBackHashXorshiftL7R9();
  private static final Hasher64 RAPIDHASH = Hashing.rapidhashV3();
  private static final Hasher64 KOMIHASH = Hashing.komihash5_0();
  private static final Hasher64 XXH3 = Hashing.xxh3_64();
  private static final VarHandle INTS = byteArrayViewVarHandle(int[].class, LITTLE_ENDIAN);
  private static final VarHandle LONGS = byteArrayViewVarHandle(long[].class, LITTLE_ENDIAN);

  @Param public KeyShape shape;

  @Param("12")
  public int slots;

  private SlotRing ring;
  private KeyCycle keys;

  @Setup
  public void build() {
    ring = SlotRing.of(slots);
    keys = new KeyCycle(shape.keys());
  }

  @Benchmark
  public int keystay() {
    return ring.slotOf(keys.next());
  }

  @Benchmark
  public int rapidhash() {
    return JUMP_BACK.getBucket(nextHash(RAPIDHASH), slots);
  }

  @Benchmark
  public int komihash() {
    return JUMP_BACK.getBucket(nextHash(KOMIHASH), slots);
  }

  @Benchmark
  public int xxh3() {
    return JUMP_BACK.getBucket(nextHash(XXH3), slots);
  }

  @Benchmark
  public int guava() {
    return com.google.common.hash.Hashing.consistentHash(nextHash(RAPIDHASH), slots);
  }

  /** Number keys get the hash's short methods, as they do in Keystay. */
  private long nextHash(Hasher64 hasher) {
    byte[] key = keys.next();
    if (shape == KeyShape.LONG) {
      return hasher.hashLongToLong((long) LONGS.get(key, 0));
    }
    return shape == KeyShape.INT
        ? hasher.hashIntToLong((int) INTS.get(key, 0))
        : hasher.hashBytesToLong(key);
  }
}
