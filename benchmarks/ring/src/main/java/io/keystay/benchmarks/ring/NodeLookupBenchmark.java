package io.keystay.benchmarks.ring;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.keystay.benchmarks.harness.KeyCycle;
import io.keystay.benchmarks.harness.KeyShape;
import io.keystay.ring.HashRing;
import java.security.DigestException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.function.Function;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** One lookup on a ring of named nodes, with a different key each time. */
@State(Scope.Thread)
public class NodeLookupBenchmark {
  @Param public NamedRing ring;
  @Param public KeyShape shape;

  @Param("10")
  public int nodes;

  private NamedRing.Built built;
  private Function<String, Object> lookup;
  private MessageDigest md5;
  private final byte[] digest = new byte[16];
  private String[] strings;
  private int next;

  /** The same keys as bytes, which only Keystay takes. */
  @State(Scope.Thread)
  public static class Bytes {
    private HashRing<?> ring;
    private KeyCycle keys;

    @Setup
    public void encode(NodeLookupBenchmark benchmark) {
      ring = (HashRing<?>) benchmark.built.ring();
      keys = new KeyCycle(benchmark.shape.keys());
    }
  }

  @Setup
  public void build() throws NoSuchAlgorithmException {
    built = ring.build(NamedRing.fleet(nodes, 1));
    lookup = built.lookup();
    md5 = MessageDigest.getInstance("MD5");
    System.gc(); // Settles the ring, so that no measurement pays for moving it.
    strings = Arrays.stream(shape.keys()).map(this::text).toArray(String[]::new);
    System.gc();
  }

  @Benchmark
  public Object string() {
    return lookup.apply(nextString());
  }

  @Benchmark
  public Object bytes(Bytes bytes) {
    return bytes.ring.nodeFor(bytes.keys.next());
  }

  /** The part of a lookup that no ketama client can avoid. */
  @Benchmark
  public byte md5() throws DigestException {
    md5.update(nextString().getBytes(UTF_8));
    md5.digest(digest, 0, digest.length);
    return digest[0];
  }

  private String nextString() {
    return strings[next++ & (strings.length - 1)];
  }

  /** The peers take only text, so a binary key becomes as many ASCII characters. */
  private String text(byte[] key) {
    if (!shape.isText()) {
      for (int i = 0; i < key.length; i++) {
        key[i] = (byte) ('0' + (key[i] & 63));
      }
    }
    return new String(key, US_ASCII);
  }
}
