package io.keystay.examples.ring;

import static java.util.stream.Collectors.groupingBy;

import io.keystay.ring.HashRing;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;

/** Fills ten real memcached servers, adds two, and counts the keys that can still be found. */
public final class CacheFleet {
  private static final int KEYS = 10_000;

  record HitRates(double modN, double ring) {}

  private CacheFleet() {}

  public static void main(String[] args) throws Exception {
    if (!Memcached.isInstalled()) {
      System.err.println("This example needs memcached on the PATH: apt-get install memcached");
      System.exit(1);
    }
    run();
  }

  static HitRates run() throws IOException, ExecutionException, InterruptedException {
    List<Memcached> twelve = new ArrayList<>();
    try {
      for (int i = 1; i <= 12; i++) {
        twelve.add(Memcached.start("cache-" + i));
      }
      List<Memcached> ten = twelve.subList(0, 10);

      HashRing<Memcached> ring = HashRing.builder(Memcached::name).addAll(ten).build();
      HashRing<Memcached> grown = ring.with(twelve.get(10)).with(twelve.get(11));

      var rates =
          new HitRates(
              hitRate("mod", modN(ring::pointOf, ten), modN(ring::pointOf, twelve)),
              hitRate("ring", ring::nodeFor, grown::nodeFor));
      System.out.println("Hit rate just after growing from 10 servers to 12");
      System.out.printf("  hash mod N  %4.1f%%%n", 100 * rates.modN());
      System.out.printf("  HashRing    %4.1f%%%n", 100 * rates.ring());
      return rates;
    } finally {
      twelve.forEach(Memcached::close);
    }
  }

  private static Function<String, Memcached> modN(
      ToLongFunction<String> hash, List<Memcached> servers) {
    return key -> servers.get(Math.floorMod(hash.applyAsLong(key), servers.size()));
  }

  /** Writes keys with one placement and reads them with another. */
  private static double hitRate(
      String prefix, Function<String, Memcached> before, Function<String, Memcached> after)
      throws ExecutionException, InterruptedException {
    List<String> keys = IntStream.range(0, KEYS).mapToObj(i -> prefix + ":user:" + i).toList();
    List<Future<Boolean>> writes = new ArrayList<>();
    for (String key : keys) {
      writes.add(before.apply(key).client().set(key, 0, "the profile of " + key));
    }
    for (Future<Boolean> write : writes) {
      if (!write.get()) {
        throw new IllegalStateException("A server refused a write");
      }
    }
    int hits = 0;
    for (var read : keys.stream().collect(groupingBy(after)).entrySet()) {
      hits += read.getKey().client().getBulk(read.getValue()).size();
    }
    return (double) hits / KEYS;
  }
}
