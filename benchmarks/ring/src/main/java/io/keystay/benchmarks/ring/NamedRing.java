package io.keystay.benchmarks.ring;

import io.keystay.ring.HashRing;
import io.keystay.ring.Ketama;
import java.lang.reflect.Field;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.spy.memcached.DefaultHashAlgorithm;
import net.spy.memcached.KetamaNodeLocator;
import net.spy.memcached.MemcachedNode;
import net.spy.memcached.MemcachedNodeROImpl;
import org.ishugaliy.allgood.consistent.hash.hasher.DefaultHasher;
import org.ishugaliy.allgood.consistent.hash.node.SimpleNode;
import org.ishugaliy.allgood.consistent.hash.partition.Partition;

/** The rings of named nodes that are compared. Addresses are only names to hash. */
public enum NamedRing {
  KEYSTAY("Keystay", nodes -> keystay(HashRing.builder(), nodes)),
  KEYSTAY_KETAMA(
      "Keystay, ketama layout",
      nodes -> keystay(HashRing.builder().ketama(Ketama.SPYMEMCACHED), nodes)),
  KEYSTAY_1000(
      "Keystay, 1,000 points", nodes -> keystay(HashRing.builder().pointsPerNode(1000), nodes)),
  SPYMEMCACHED("spymemcached", nodes -> spymemcached(DefaultHashAlgorithm.KETAMA_HASH, nodes)),
  SPYMEMCACHED_FNV(
      "spymemcached, FNV-1a", nodes -> spymemcached(DefaultHashAlgorithm.FNV1A_32_HASH, nodes)),
  ALLGOOD("allgood", nodes -> allgood(DefaultHasher.MURMUR_3, 1000, nodes)),
  ALLGOOD_METRO("allgood, MetroHash", nodes -> allgood(DefaultHasher.METRO_HASH, 1000, nodes)),
  ALLGOOD_XX("allgood, xxHash", nodes -> allgood(DefaultHasher.XX_HASH, 1000, nodes)),
  ALLGOOD_4096("allgood, 4,096 points", nodes -> allgood(DefaultHasher.MURMUR_3, 4096, nodes));

  /**
   * A built ring.
   *
   * @param ring the library's own object
   * @param shares each node's exact fraction of the circle, by name
   */
  record Built(
      Object ring, Function<String, Object> lookup, Supplier<Map<String, Double>> shares) {}

  final String label;

  @SuppressWarnings("ImmutableEnumChecker") // The functions hold no state.
  private final Function<List<InetSocketAddress>, Built> build;

  NamedRing(String label, Function<List<InetSocketAddress>, Built> build) {
    this.label = label;
    this.build = build;
  }

  Built build(List<InetSocketAddress> nodes) {
    return build.apply(nodes);
  }

  /** Returns consecutive addresses. Fleets of one size with different numbers share none. */
  static List<InetSocketAddress> fleet(int nodes, int number) {
    int first = number * nodes;
    return IntStream.range(first, first + nodes).mapToObj(NamedRing::address).toList();
  }

  static String name(InetSocketAddress node) {
    return node.getAddress().getHostAddress() + ":" + node.getPort();
  }

  private static InetSocketAddress address(int number) {
    byte[] ip = {10, (byte) (number >> 16), (byte) (number >> 8), (byte) number};
    try {
      return new InetSocketAddress(InetAddress.getByAddress(ip), 11211);
    } catch (UnknownHostException e) {
      throw new AssertionError("Four bytes are an address", e);
    }
  }

  private static Built keystay(HashRing.Builder<String> builder, List<InetSocketAddress> nodes) {
    HashRing<String> ring = builder.addAll(nodes.stream().map(NamedRing::name).toList()).build();
    return new Built(
        ring,
        ring::nodeFor,
        () -> ring.nodes().stream().collect(Collectors.toMap(node -> node, ring::shareOf)));
  }

  private static Built spymemcached(DefaultHashAlgorithm hash, List<InetSocketAddress> nodes) {
    var ring = new KetamaNodeLocator(nodes.stream().map(NamedRing::server).toList(), hash);
    return new Built(
        ring, ring::getPrimary, () -> shares(ring, "ketamaNodes", 0x1p32, Object::toString));
  }

  private static MemcachedNode server(InetSocketAddress address) {
    return new MemcachedNodeROImpl(null) {
      @Override
      public InetSocketAddress getSocketAddress() {
        return address;
      }

      @Override
      public String toString() {
        return name(address);
      }
    };
  }

  private static Built allgood(DefaultHasher hash, int points, List<InetSocketAddress> nodes) {
    var ring =
        org.ishugaliy.allgood.consistent.hash.HashRing.<SimpleNode>newBuilder()
            .hasher(hash)
            .partitionRate(points)
            .nodes(nodes.stream().map(node -> SimpleNode.of(name(node))).toList())
            .build();
    return new Built(
        ring,
        ring::locate,
        () -> shares(ring, "ring", 0x1p63, point -> ((Partition<?>) point).getNode().getKey()));
  }

  /** Neither peer reports its shares, so they are read from its sorted map of points. */
  private static Map<String, Double> shares(
      Object ring, String field, double circle, Function<Object, String> nameAt) {
    NavigableMap<?, ?> points;
    try {
      Field map = ring.getClass().getDeclaredField(field);
      map.setAccessible(true);
      points = (NavigableMap<?, ?>) map.get(ring);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This version of the peer keeps its points elsewhere", e);
    }
    Map<String, Double> shares = new HashMap<>();
    double previous = (Long) points.lastKey() / circle - 1;
    for (Map.Entry<?, ?> point : points.entrySet()) {
      double end = (Long) point.getKey() / circle;
      shares.merge(nameAt.apply(point.getValue()), end - previous, Double::sum);
      previous = end;
    }
    return shares;
  }
}
