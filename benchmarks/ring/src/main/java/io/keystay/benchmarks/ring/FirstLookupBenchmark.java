package io.keystay.benchmarks.ring;

import com.dynatrace.hash4j.consistent.ConsistentHashing;
import com.dynatrace.hash4j.hashing.Hashing;
import io.keystay.ring.SlotRing;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** The first lookup in a JVM, which loads the classes and builds the table. */
@State(Scope.Thread)
public class FirstLookupBenchmark {
  @Param("12")
  public int slots;

  @Benchmark
  public int keystay() {
    return SlotRing.of(slots).slotOf(new byte[8]);
  }

  @Benchmark
  public int jumpBack() {
    long hash = Hashing.rapidhashV3().hashBytesToLong(new byte[8]);
    return ConsistentHashing.jumpBackHashXorshiftL7R9().getBucket(hash, slots);
  }
}
