package io.keystay.ring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import net.spy.memcached.DefaultHashAlgorithm;
import net.spy.memcached.KetamaNodeKeyFormatter.Format;
import net.spy.memcached.KetamaNodeLocator;
import net.spy.memcached.MemcachedNode;
import net.spy.memcached.MemcachedNodeROImpl;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The addresses here are only names to hash. Nothing resolves them or connects to them. */
class KetamaTest {
  private static final String VECTORS = "keystay.ketama.vectors";
  private static final int[] PUBLISHED_WEIGHTS = {600, 300, 200, 350, 1000, 800, 950, 100};

  static {
    // The locator asserts 160 points a server, which its own weighted rings do not have.
    KetamaTest.class.getClassLoader().setPackageAssertionStatus("net.spy", false);
  }

  @ParameterizedTest
  @EnabledIfSystemProperty(
      named = VECTORS,
      matches = ".+",
      disabledReason = "-D" + VECTORS + " names no folder with the clients' published vectors")
  @CsvSource({
    "SPYMEMCACHED, spymemcached-libketama.tsv, 3241, ''",
    "LIBMEMCACHED_WEIGHTED, libmemcached-weighted.tsv, 99, :11211",
    "LIBMEMCACHED_WEIGHTED_SPY, libmemcached-weighted-spy.tsv, 99, :11211"
  })
  void nodeFor_publishedVectors_matchesEveryRow(Ketama client, String file, int rows, String port)
      throws IOException {
    HashRing<String> ring = publishedFleet(client);
    List<String> lines = Files.readAllLines(Path.of(System.getProperty(VECTORS), file));

    assertThat(lines).hasSize(1 + rows).startsWith("key\tserver");
    for (String line : lines.subList(1, lines.size())) {
      String[] row = line.split("\t", -1);
      assertThat(ring.nodeFor(row[0])).as(row[0]).isEqualTo(row[1] + port);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "SPYMEMCACHED, 0xf874e09b",
    "SPYMEMCACHED_WEIGHTED, 0xc7e808b9",
    "LIBMEMCACHED_WEIGHTED, 0x0e67b824",
    "LIBMEMCACHED_WEIGHTED_SPY, 0xdd2714d6"
  })
  void nodeFor_publishedFleet_neverChanges(Ketama client, long checksum) {
    assertThat(Names.checksum(20_000, publishedFleet(client)::nodeFor)).isEqualTo(checksum);
  }

  @Test
  void nodeFor_keyPastTheLastPoint_wrapsRound() {
    HashRing<String> ring = publishedFleet(Ketama.LIBMEMCACHED_WEIGHTED);

    assertThat(ring.pointOf("VDEAAAAA")).isEqualTo(0xfffcd1b5L);
    assertThat(ring.nodeFor("VDEAAAAA")).isEqualTo("10.0.1.3:11211");
  }

  /** Odd sizes have random weights. Even ones have equal weights, where floats can lose a point. */
  @ParameterizedTest
  @EnumSource(names = "LIBMEMCACHED_WEIGHTED_SPY", mode = EnumSource.Mode.EXCLUDE)
  void nodeFor_fleetsOfManySizes_agreesWithSpymemcached(Ketama client) throws IOException {
    boolean libmemcached = client == Ketama.LIBMEMCACHED_WEIGHTED;
    var random = new Random(1);
    for (int size = 1; size <= 50; size++) {
      HashRing.Builder<Server> builder = HashRing.builder(Server::toString).ketama(client);
      List<MemcachedNode> servers = new ArrayList<>();
      Map<InetSocketAddress, Integer> weights = new HashMap<>();
      for (int i = 1; i <= size; i++) {
        var server = new Server(i, i % 3 == 0 ? 11212 : 11211, libmemcached);
        servers.add(server);
        if (client != Ketama.SPYMEMCACHED) {
          weights.put(server.address, size % 2 == 0 ? 7 : 1 + random.nextInt(1000));
        }
        builder.add(server, weights.getOrDefault(server.address, 1));
      }
      HashRing<Server> ring = builder.build();
      Format format = libmemcached ? Format.LIBMEMCACHED : Format.SPYMEMCACHED;
      var locator =
          new KetamaNodeLocator(servers, DefaultHashAlgorithm.KETAMA_HASH, format, weights);

      assertThat(Names.numbered("clé-" + size + "-", 1000))
          .as("%d servers", size)
          .allMatch(key -> ring.nodeFor(key).equals(locator.getPrimary(key)));
    }
  }

  @Test
  void build_collidingPoints_givesOneRingWhateverTheOrder() {
    String first = "cache-349:11211";
    String second = "cache-450:11211";
    HashRing<String> ring = unweighted(first, second, "cache-1:11211");
    long[] entries = new Points(ring.layout(), ring.members()).sector(0);
    long[] collisions =
        IntStream.range(1, entries.length)
            .filter(i -> Points.point(entries[i]) == Points.point(entries[i - 1]))
            .mapToLong(i -> Points.point(entries[i]))
            .toArray();
    assertThat(collisions).hasSize(1);

    assertThat(ring.movesTo(unweighted("cache-1:11211", second, first))).isEmpty();
    assertThat(ring.without(first).movesTo(unweighted(second, "cache-1:11211"))).isEmpty();
    assertThat(ring.without(second).movesTo(unweighted(first, "cache-1:11211"))).isEmpty();
    // The smaller name has the point, and the other is both its replica and its heir.
    assertThat(ring.replicaMovesTo(ring.without(first), 2))
        .filteredOn(move -> move.contains(collisions[0]))
        .singleElement()
        .satisfies(
            move -> {
              assertThat(move.from()).containsExactly(first, second);
              assertThat(move.to()).startsWith(second);
            });
  }

  @Test
  void build_weightThatTheClientCannotHave_isRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> unweighted("a:1").with("b:1", 2))
        .withMessageContaining("use SPYMEMCACHED_WEIGHTED");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> publishedFleet(Ketama.LIBMEMCACHED_WEIGHTED).with("b:1", 1.5))
        .withMessageContaining("whole number");
  }

  @Test
  void build_serverWithAndWithoutTheDefaultPort_isRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> publishedFleet(Ketama.LIBMEMCACHED_WEIGHTED).with("10.0.1.1"))
        .withMessageContaining("'10.0.1.1:11211' and '10.0.1.1' are the same node");
  }

  private static HashRing<String> unweighted(String... names) {
    return HashRing.builder().ketama(Ketama.SPYMEMCACHED).addAll(List.of(names)).build();
  }

  /** The eight servers of the clients' own compatibility tests. */
  private static HashRing<String> publishedFleet(Ketama client) {
    HashRing.Builder<String> builder = HashRing.builder().ketama(client);
    for (int i = 0; i < PUBLISHED_WEIGHTS.length; i++) {
      builder.add(
          "10.0.1." + (i + 1) + ":11211", client == Ketama.SPYMEMCACHED ? 1 : PUBLISHED_WEIGHTS[i]);
    }
    return builder.build();
  }

  /** A server of which the locator can ask only the address. */
  private static final class Server extends MemcachedNodeROImpl {
    private final String name;
    private final InetSocketAddress address;

    /** The libmemcached format asks for a host name, and would look up one that is not given. */
    Server(int number, int port, boolean withHostName) throws IOException {
      super(null);
      String host = "10.0.1." + number;
      byte[] ip = {10, 0, 1, (byte) number};
      name = host + ":" + port;
      address =
          new InetSocketAddress(InetAddress.getByAddress(withHostName ? host : null, ip), port);
    }

    @Override
    public InetSocketAddress getSocketAddress() {
      return address;
    }

    @Override
    public String toString() {
      return name;
    }
  }
}
