package io.keystay.ring;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A consistent-hash ring of named nodes, for caches, replicated stores and load balancers. It is
 * immutable, and so safe to share between threads.
 *
 * <pre>{@code
 * HashRing<String> ring = HashRing.of(List.of("cache-1", "cache-2", "cache-3"));
 * String home = ring.nodeFor("user:42");
 * HashRing<String> next = ring.with("cache-4", 2.0).without("cache-1");
 * }</pre>
 *
 * <p>Each node has many points on a circle, and a key belongs to the first at or after its own
 * (Karger et al., "Consistent Hashing and Random Trees", 1997). Placement depends on the set of
 * names and weights alone, and is the same in every process and every release. A node is known by
 * its name: its {@code equals} and {@code hashCode} play no part in placement.
 *
 * <p>A lookup takes constant time. Building a ring, which every change does, takes time in
 * proportion to its points, and the ring keeps 8 bytes for each: 32 KiB a node by default.
 *
 * @param <N> the type of the nodes
 */
public final class HashRing<N> {
  /** The most nodes that a ring can have. */
  public static final int MAX_NODES = 1 << 16;

  /** The most points that a ring can have: a total weight of 16,384 by default. */
  public static final int MAX_POINTS = 1 << 26;

  private final Function<? super N, String> naming;
  private final Function<? super N, String> zoning;
  private final Layout layout;
  private final List<Member<N>> members;
  private final Map<String, Integer> ownerByName = new HashMap<>();
  private final N[] nodes;
  private final NodeCircle circle;
  private final Replicas replicas;
  private final double[] shares;

  @SuppressWarnings("unchecked") // The array never leaves this class as an array.
  private HashRing(Builder<N> builder, Layout layout, List<Member<N>> members) {
    this.naming = builder.naming;
    this.zoning = builder.zoning;
    this.layout = layout;
    this.members = members;
    members.forEach(member -> ownerByName.put(member.name(), ownerByName.size()));
    nodes = (N[]) members.stream().map(Member::node).toArray();
    circle = NodeCircle.of(new Points(layout, members));
    replicas = new Replicas(circle, members.stream().map(this::zoneOf).toList());
    shares = circle.shares();
  }

  /**
   * Returns a ring of equal nodes that are their own names.
   *
   * @throws IllegalArgumentException if there are no names, or one is empty or repeated
   */
  public static HashRing<String> of(Collection<String> names) {
    return builder().addAll(names).build();
  }

  /** Returns a builder for nodes that are their own names. */
  public static Builder<String> builder() {
    return builder(Function.identity());
  }

  /** Returns a builder for nodes of any type, each of which has a name that never changes. */
  public static <N> Builder<N> builder(Function<? super N, String> naming) {
    return new Builder<>(requireNonNull(naming, "naming"));
  }

  /** Returns the node that owns a key. A string is the same key as its UTF-8 bytes. */
  public N nodeFor(String key) {
    return nodeOfHash(layout.hash(key));
  }

  /** Returns the node that owns a key. */
  public N nodeFor(byte[] key) {
    return nodeOfHash(layout.hash(key));
  }

  /**
   * Returns distinct nodes for a key, clockwise from its owner. Without zones, each is the node
   * that would own the key if those before it were removed. With {@linkplain Builder#zones zones},
   * none gets a second replica before every zone has one.
   *
   * @return {@code count} nodes, or all of them if the ring has fewer
   */
  public List<N> replicasFor(String key, int count) {
    return replicas.from(circle.positionOf(layout.hash(key)), count, this::node);
  }

  /** Returns distinct nodes for a key, as {@link #replicasFor(String, int)} does. */
  public List<N> replicasFor(byte[] key, int count) {
    return replicas.from(circle.positionOf(layout.hash(key)), count, this::node);
  }

  /**
   * Returns a key's point on the circle, from 0 to 2^32 - 1. It does not depend on the nodes, so a
   * store that orders its rows by it can read each {@link Move} as one range.
   */
  public long pointOf(String key) {
    return layout.hash(key) >>> 32;
  }

  /** Returns a key's point on the circle, as {@link #pointOf(String)} does. */
  public long pointOf(byte[] key) {
    return layout.hash(key) >>> 32;
  }

  /** Returns the nodes, in an order that depends on their names alone. */
  public List<N> nodes() {
    return Collections.unmodifiableList(Arrays.asList(nodes));
  }

  /** Returns whether the ring has a node of this one's name. */
  public boolean contains(N node) {
    return ownerByName.containsKey(nameOf(node));
  }

  /** Returns the weight of a node of this ring. */
  public double weightOf(N node) {
    return members.get(ownerNamed(nameOf(node))).weight();
  }

  /**
   * Returns the exact fraction of the circle, and so of all keys, that a node of this ring owns.
   */
  public double shareOf(N node) {
    return shares[ownerNamed(nameOf(node))];
  }

  /** Returns this ring with one more node, of weight 1. */
  public HashRing<N> with(N node) {
    return with(node, 1);
  }

  /** Returns this ring with one more node. Keys move only to that node. */
  public HashRing<N> with(N node, double weight) {
    return toBuilder().add(node, weight).build();
  }

  /** Returns this ring with a new weight for one of its nodes. Keys move only to or from it. */
  public HashRing<N> withWeight(N node, double weight) {
    return toBuilder().remove(node).add(node, weight).build();
  }

  /** Returns this ring without one of its nodes. Only that node's keys move. */
  public HashRing<N> without(N node) {
    return toBuilder().remove(node).build();
  }

  /** Returns a builder with this ring's nodes and settings, to make many changes in one build. */
  public Builder<N> toBuilder() {
    var builder = new Builder<N>(naming);
    builder.zoning = zoning;
    builder.layout = layout;
    members.forEach(member -> builder.members.put(member.name(), member));
    return builder;
  }

  /**
   * Returns the arcs whose owner differs in another ring, in clockwise order. They hold exactly the
   * keys that a store must migrate.
   *
   * @throws IllegalArgumentException if only one of the rings has a ketama layout
   */
  public List<Move<N>> movesTo(HashRing<N> next) {
    requireSamePoints(next);
    return Moves.between(ownerSide(), next.ownerSide());
  }

  /**
   * Returns the arcs whose list of {@code count} replicas differs in another ring, in clockwise
   * order. A node that is in a move's {@code to} and not in its {@code from} needs a copy of the
   * arc.
   *
   * @throws IllegalArgumentException if only one of the rings has a ketama layout
   */
  public List<Move<List<N>>> replicaMovesTo(HashRing<N> next, int count) {
    requireSamePoints(next);
    return Moves.between(replicaSide(count), next.replicaSide(count));
  }

  @Override
  public String toString() {
    return "HashRing" + members.stream().map(m -> m.name() + "=" + m.weight()).toList();
  }

  Layout layout() {
    return layout;
  }

  Circle circle() {
    return circle;
  }

  /** Returns the members, each at the index by which the circle knows it. */
  List<Member<N>> members() {
    return members;
  }

  N node(int owner) {
    return nodes[owner];
  }

  String nameOf(N node) {
    return naming.apply(node);
  }

  private N nodeOfHash(long hash) {
    return nodes[circle.ownerAt(circle.positionOf(hash))];
  }

  private String name(int owner) {
    return members.get(owner).name();
  }

  private String zoneOf(Member<N> member) {
    return requireNonNull(
        zoning.apply(member.node()), () -> "Node '" + member.name() + "' has no zone");
  }

  private N nodeNamed(String name) {
    return nodes[ownerNamed(name)];
  }

  private int ownerNamed(String name) {
    Integer owner = ownerByName.get(name);
    if (owner == null) {
      throw noSuchNode(name);
    }
    return owner;
  }

  private Moves.Side<String, N> ownerSide() {
    return new Moves.Side<>(circle, position -> name(circle.ownerAt(position)), this::nodeNamed);
  }

  private Moves.Side<List<String>, List<N>> replicaSide(int count) {
    return new Moves.Side<>(
        circle,
        position -> replicas.from(position, count, this::name),
        names -> names.stream().map(this::nodeNamed).toList());
  }

  private void requireSamePoints(HashRing<N> next) {
    if (!layout.hashesLike(next.layout)) {
      throw new IllegalArgumentException(
          "Only one of these rings has a ketama layout, so a key has a different point in each and"
              + " no arcs describe the change; compare nodeFor(key) for each key instead");
    }
  }

  private static IllegalArgumentException noSuchNode(String name) {
    return new IllegalArgumentException("The ring has no node named '" + name + "'");
  }

  /**
   * Collects the nodes and settings of a ring, in any order. Not thread-safe.
   *
   * @param <N> the type of the nodes
   */
  public static final class Builder<N> {
    private final Function<? super N, String> naming;
    private final Map<String, Member<N>> members = new LinkedHashMap<>();
    private Function<? super N, String> zoning;
    private @Nullable Layout layout;

    private Builder(Function<? super N, String> naming) {
      this.naming = naming;
      this.zoning = naming;
    }

    /**
     * Sets the points of a node of weight 1; the default is 4,096. A node's share is typically off
     * by 1 / √points. Every process that shares the ring must use the same number.
     */
    public Builder<N> pointsPerNode(int points) {
      if (points < 1) {
        throw new IllegalArgumentException("pointsPerNode must be at least 1, not " + points);
      }
      return layout(new StandardLayout(points));
    }

    /** Places keys as a memcached client does. Such a layout fixes the points per node. */
    public Builder<N> ketama(Ketama client) {
      return layout(new KetamaLayout(requireNonNull(client, "client")));
    }

    /** Keeps a key's replicas in distinct zones. It has no effect on which node owns a key. */
    public Builder<N> zones(Function<? super N, String> zoning) {
      this.zoning = requireNonNull(zoning, "zoning");
      return this;
    }

    /** Adds a node of weight 1. */
    public Builder<N> add(N node) {
      return add(node, 1);
    }

    /**
     * Adds a node whose share is in proportion to its weight. Its points, and their memory, are
     * too, so keep a typical weight near 1.
     *
     * @throws IllegalArgumentException if the name is empty or taken, or the weight is not a finite
     *     number above 0
     */
    public Builder<N> add(N node, double weight) {
      String name = requireNonNull(naming.apply(requireNonNull(node, "node")), "a node's name");
      if (name.isEmpty()) {
        throw new IllegalArgumentException("A node's name cannot be empty");
      }
      if (!(weight > 0 && Double.isFinite(weight))) {
        throw new IllegalArgumentException(
            ("Node '%s' has weight %s, but a weight is a finite number above 0;"
                    + " to give a node no keys, leave it out")
                .formatted(name, weight));
      }
      if (members.containsKey(name)) {
        throw new IllegalArgumentException("The ring already has a node named '" + name + "'");
      }
      if (members.size() == MAX_NODES) {
        throw new IllegalArgumentException("A ring holds at most " + MAX_NODES + " nodes");
      }
      members.put(name, new Member<>(node, name, weight));
      return this;
    }

    /** Adds nodes of weight 1. */
    public Builder<N> addAll(Collection<? extends N> nodes) {
      nodes.forEach(this::add);
      return this;
    }

    /**
     * Removes the node of this one's name.
     *
     * @throws IllegalArgumentException if there is none
     */
    public Builder<N> remove(N node) {
      String name = naming.apply(node);
      if (members.remove(name) == null) {
        throw noSuchNode(name);
      }
      return this;
    }

    /**
     * Builds the ring.
     *
     * @throws IllegalArgumentException if it would have no node, over {@link #MAX_POINTS} points or
     *     more than the heap has room for, or if a ketama layout cannot hold a weight
     */
    public HashRing<N> build() {
      if (members.isEmpty()) {
        throw new IllegalArgumentException("A ring needs at least one node");
      }
      Layout chosen = layout == null ? StandardLayout.DEFAULT : layout;
      Map<byte[], Member<N>> byLabel = new TreeMap<>(Arrays::compareUnsigned);
      for (Member<N> member : members.values()) {
        Member<N> twin = byLabel.put(chosen.label(member.name()), member);
        if (twin != null) {
          throw new IllegalArgumentException(
              "'%s' and '%s' are the same node in this layout; leave one out"
                  .formatted(twin.name(), member.name()));
        }
      }
      return new HashRing<>(this, chosen, List.copyOf(byLabel.values()));
    }

    private Builder<N> layout(Layout chosen) {
      if (layout != null && !layout.hashesLike(chosen)) {
        throw new IllegalStateException(
            "A ring has either pointsPerNode or a ketama layout, and this one already has the other");
      }
      layout = chosen;
      return this;
    }
  }
}
