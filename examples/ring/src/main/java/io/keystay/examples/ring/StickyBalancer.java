package io.keystay.examples.ring;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import io.keystay.ring.HashRing;
import io.keystay.ring.Lease;
import io.keystay.ring.Leases;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.stream.IntStream;

/**
 * A sticky HTTP balancer over four local back ends. One client sends two thirds of a burst of
 * requests, which swamps its back end unless the balancer takes leases.
 */
public final class StickyBalancer {
  private static final List<String> CLIENTS =
      IntStream.range(0, 16).mapToObj(i -> "client-" + i).toList();
  private static final int HOT_REQUESTS = 32;

  /**
   * The requests that each back end had in flight at the height of the burst.
   *
   * @param homeAfterwards how many of the clients reached their own back end once it was over
   */
  record Result(Map<String, Long> ringOnly, Map<String, Long> withLeases, long homeAfterwards) {}

  /** Back ends answer only when a whole burst has arrived, so its requests surely overlap. */
  private volatile Phaser burst = new Phaser(1);

  StickyBalancer() {}

  public static void main(String[] args) throws IOException {
    new StickyBalancer().run();
  }

  Result run() throws IOException {
    try (LocalServer a = backEnd("web-1");
        LocalServer b = backEnd("web-2");
        LocalServer c = backEnd("web-3");
        LocalServer d = backEnd("web-4")) {
      HashRing<LocalServer> ring =
          HashRing.builder(LocalServer::name).addAll(List.of(a, b, c, d)).build();
      try (var plain = new LocalServer("plain", client -> ring.nodeFor(client).get(client).join());
          var bounded = balancer(Leases.over(ring, 1.25))) {
        var result = new Result(sendBurst(plain), sendBurst(bounded), countAtHome(bounded, ring));
        System.out.println("Requests in flight on each back end, with one hot client");
        System.out.println("  ring alone   " + result.ringOnly());
        System.out.println("  with leases  " + result.withLeases());
        System.out.printf(
            "After the burst, %d of %d clients reach their own back end%n",
            result.homeAfterwards(), CLIENTS.size());
        return result;
      }
    }
  }

  private static LocalServer balancer(Leases<LocalServer> leases) throws IOException {
    return new LocalServer(
        "balancer",
        client -> {
          try (Lease<LocalServer> lease = leases.acquire(client)) {
            return lease.node().get(client).join();
          }
        });
  }

  private LocalServer backEnd(String name) throws IOException {
    return new LocalServer(
        name,
        client -> {
          burst.arriveAndAwaitAdvance();
          return name;
        });
  }

  private Map<String, Long> sendBurst(LocalServer balancer) {
    List<String> senders = new ArrayList<>(CLIENTS);
    senders.addAll(Collections.nCopies(HOT_REQUESTS, CLIENTS.get(0)));
    burst = new Phaser(senders.size());
    try {
      List<CompletableFuture<String>> answers = senders.stream().map(balancer::get).toList();
      return answers.stream()
          .collect(groupingBy(CompletableFuture::join, TreeMap::new, counting()));
    } finally {
      burst.forceTermination(); // From now on, back ends answer at once.
    }
  }

  private static long countAtHome(LocalServer balancer, HashRing<LocalServer> ring) {
    return CLIENTS.stream()
        .filter(client -> balancer.get(client).join().equals(ring.nodeFor(client).name()))
        .count();
  }
}
