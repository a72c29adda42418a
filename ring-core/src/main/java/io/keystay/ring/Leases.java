package io.keystay.ring;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;

/**
 * Sticky load balancing with a bound on the requests in flight. Thread-safe.
 *
 * <pre>{@code
 * Leases<String> leases = Leases.over(ring, 1.25);
 * try (Lease<String> lease = leases.acquire(clientId)) {
 *   send(lease.node(), request);
 * }
 * }</pre>
 *
 * <p>A request goes to its key's home, unless it would put that node over its cap: ⌈factor × the
 * node's part, by weight, of the requests in flight⌉, counting the new one. It then spills to the
 * first node clockwise that has room, and one always has (Mirrokni, Thorup and Zadimoghaddam,
 * "Consistent Hashing with Bounded Loads", 2018). The cap applies when a lease is granted; none is
 * ever taken back.
 *
 * @param <N> the type of the nodes
 */
public final class Leases<N> {
  /** Keeps rounding from lifting a cap by one, as it would for 1.1 × 100 = 110.00000000000001. */
  private static final double ROUND_DOWN = 1 - 1e-12;

  private final double factor;

  // One lock makes the cap exact. It is held for the walk alone: keys are hashed outside it.
  private final Object lock = new Object();

  /** The members' loads, and those of former members that still have requests in flight. */
  private final Map<String, Load> loads = new HashMap<>();

  private volatile Membership<N> membership;

  /** The requests in flight on members. Those on former members are no part of the mean. */
  private long total;

  private Leases(HashRing<N> ring, double factor) {
    this.factor = factor;
    membership = enrol(ring);
  }

  /**
   * Returns leases on a ring's nodes, with none yet in flight.
   *
   * @param factor how far over the mean a node may go, at least 1; 1.25 suits most uses
   */
  public static <N> Leases<N> over(HashRing<N> ring, double factor) {
    if (!(factor >= 1 && Double.isFinite(factor))) {
      throw new IllegalArgumentException(
          "The load factor must be a finite number of at least 1, not " + factor);
    }
    return new Leases<>(requireNonNull(ring, "ring"), factor);
  }

  /** Starts a request for a key. It never waits for room and never fails for lack of it. */
  public Lease<N> acquire(String key) {
    return acquire(layout -> layout.hash(key));
  }

  /** Starts a request for a key, as {@link #acquire(String)} does. */
  public Lease<N> acquire(byte[] key) {
    return acquire(layout -> layout.hash(key));
  }

  /**
   * Grants further leases on another ring. Open leases stay valid and keep counting against their
   * nodes, which are matched by name, also if a node leaves and comes back.
   */
  public void update(HashRing<N> ring) {
    requireNonNull(ring, "ring");
    synchronized (lock) {
      membership.loads().forEach(load -> load.member = false);
      membership = enrol(ring);
      loads.values().removeIf(Load::isObsolete);
    }
  }

  /** Returns the ring on which leases are now granted. */
  public HashRing<N> ring() {
    return membership.ring();
  }

  /** Returns a node's open leases. For a node that has left the ring, 0 means it has drained. */
  public long inFlight(N node) {
    String name = ring().nameOf(node);
    synchronized (lock) {
      Load load = loads.get(name);
      return load == null ? 0 : load.inFlight;
    }
  }

  @SuppressWarnings("ReferenceEquality") // Only an update since the read calls for another try.
  private Lease<N> acquire(ToLongFunction<Layout> hash) {
    while (true) {
      Membership<N> seen = membership;
      int position = seen.ring().circle().positionOf(hash.applyAsLong(seen.ring().layout()));
      synchronized (lock) {
        if (seen == membership) {
          return grant(seen, position);
        }
      }
    }
  }

  private Lease<N> grant(Membership<N> members, int position) {
    Circle circle = members.ring().circle();
    double room = factor * ROUND_DOWN * (total + 1);
    // A whole number is below ⌈x⌉ exactly when it is below x.
    int owner =
        circle.firstOwner(position, candidate -> members.loads().get(candidate).isBelow(room));
    Load load = members.loads().get(owner);
    load.inFlight++;
    total++;
    return new Granted(members.ring().node(owner), owner != circle.ownerAt(position), load);
  }

  private Membership<N> enrol(HashRing<N> ring) {
    double totalWeight = ring.members().stream().mapToDouble(Member::weight).sum();
    List<Load> byOwner = new ArrayList<>();
    total = 0;
    for (Member<N> member : ring.members()) {
      Load load = loads.computeIfAbsent(member.name(), Load::new);
      load.member = true;
      load.part = member.weight() / totalWeight;
      total += load.inFlight;
      byOwner.add(load);
    }
    return new Membership<>(ring, byOwner);
  }

  private record Membership<N>(HashRing<N> ring, List<Load> loads) {}

  /** One node's state, guarded by the lock. */
  private static final class Load {
    final String name;
    boolean member;
    double part;
    long inFlight;

    Load(String name) {
      this.name = name;
    }

    boolean isBelow(double roomOfAllNodes) {
      return inFlight < roomOfAllNodes * part;
    }

    boolean isObsolete() {
      return !member && inFlight == 0;
    }
  }

  private final class Granted implements Lease<N> {
    private final N node;
    private final boolean spilled;
    private final Load load;
    private boolean closed;

    Granted(N node, boolean spilled, Load load) {
      this.node = node;
      this.spilled = spilled;
      this.load = load;
    }

    @Override
    public N node() {
      return node;
    }

    @Override
    public boolean spilled() {
      return spilled;
    }

    @Override
    public void close() {
      synchronized (lock) {
        if (closed) {
          return;
        }
        closed = true;
        load.inFlight--;
        if (load.member) {
          total--;
        } else if (load.isObsolete()) {
          loads.remove(load.name);
        }
      }
    }
  }
}
