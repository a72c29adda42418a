package io.keystay.ring;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/** The code of docs/rings.md. */
class RingsPageTest {
  private record Server(String name, String zone) {}

  @Test
  void slotRing_grown_movesAKeyOnlyToTheNewSlot() {
    int slot = SlotRing.of(12).slotOf("user:42");

    assertThat(SlotRing.of(13).slotOf("user:42")).isIn(slot, 12);
  }

  @Test
  void hashRing_changed_leavesTheOriginalAlone() {
    HashRing<String> ring = HashRing.of(List.of("cache-1", "cache-2", "cache-3"));
    String home = ring.nodeFor("user:42");
    List<String> replicas = ring.replicasFor("user:42", 2);
    HashRing<String> next = ring.with("cache-4", 2.0).without("cache-1");
    double share = next.shareOf("cache-4"); // about 0.5

    assertThat(replicas).hasSize(2).startsWith(home);
    assertThat(share).isBetween(0.48, 0.52);
    assertThat(ring.nodes()).containsExactly("cache-1", "cache-2", "cache-3");
  }

  @Test
  void builder_zones_keepsReplicasApart() {
    HashRing<Server> ring =
        HashRing.builder(Server::name)
            .zones(Server::zone)
            .add(new Server("db-1", "east"))
            .add(new Server("db-2", "east"))
            .add(new Server("db-3", "west"), 2.0)
            .build();

    assertThat(ring.replicasFor("user:42", 2))
        .extracting(Server::zone)
        .containsExactlyInAnyOrder("east", "west");
  }

  @Test
  void movesTo_storeOrderedByPoint_readsJustTheRowsThatMove() {
    HashRing<String> ring = HashRing.of(Names.nodes(3));
    HashRing<String> next = ring.with("node3");
    NavigableMap<Long, String> rowsByPoint = new TreeMap<>();
    Names.keys(1000).forEach(key -> rowsByPoint.put(ring.pointOf(key), key));
    List<String> toCopy = new ArrayList<>();

    for (Move<String> move : ring.movesTo(next)) {
      toCopy.addAll(rowsByPoint.subMap(move.first(), true, move.last(), true).values());
    }

    assertThat(toCopy)
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(
            Names.keys(1000).stream().filter(key -> next.nodeFor(key).equals("node3")).toList());
  }

  @Test
  void ketama_weightedServers_shareByWeight() {
    HashRing<String> ring =
        HashRing.builder()
            .ketama(Ketama.LIBMEMCACHED_WEIGHTED)
            .add("cache-1:11211", 600)
            .add("cache-2:11211", 300)
            .build();

    assertThat(ring.shareOf("cache-1:11211")).isBetween(0.6, 0.73);
  }

  @Test
  void leasesAndBoundedRing_lightTraffic_stayHome() {
    HashRing<String> ring = HashRing.of(List.of("web-1", "web-2", "web-3"));
    List<String> served = new ArrayList<>();

    Leases<String> leases = Leases.over(ring, 1.25);
    try (Lease<String> lease = leases.acquire("client-7")) {
      served.add(lease.node());
    }
    leases.update(ring.without("web-2"));

    BoundedRing<String> bounded = BoundedRing.over(ring, 1.25);
    String node = bounded.route("user:42"); // once for each request

    assertThat(served).containsExactly(ring.nodeFor("client-7"));
    assertThat(node).isEqualTo(ring.nodeFor("user:42"));
  }
}
