package io.keystay.ring;

/**
 * The layouts of memcached clients. With the one that its present client uses, a fleet moves to
 * {@link HashRing} and keeps its cache.
 *
 * <p>Name each node {@code host:port}. The weighted layouts take whole numbers, and share out 160
 * points a server by weight. Any change to such a ring can therefore move keys between servers that
 * did not change, as it does in those clients.
 */
public enum Ketama {
  /**
   * spymemcached's {@code KetamaNodeLocator} with {@code KETAMA_HASH} and no weights. A server that
   * spymemcached was given by host name is named {@code host/ip:port}.
   */
  SPYMEMCACHED,

  /** The same locator when it is given weights, even equal ones. */
  SPYMEMCACHED_WEIGHTED,

  /** libmemcached's weighted ketama, which leaves port 11211 out of a server's name. */
  LIBMEMCACHED_WEIGHTED,

  /**
   * libmemcached's weighted ketama with its "spy" naming, which puts a slash before a server's name
   * and so differs from spymemcached itself.
   */
  LIBMEMCACHED_WEIGHTED_SPY
}
