package io.keystay.ring;

/**
 * One request in flight on a node. Get it from {@link Leases}, and close it when the request ends.
 *
 * @param <N> the type of the nodes
 */
public interface Lease<N> extends AutoCloseable {
  /** Returns the node that is to serve the request. */
  N node();

  /** Returns whether the key's home was full, so that the request went to another node. */
  boolean spilled();

  /**
   * Ends the request. Any thread may call this; doing so twice, or after the node has left the
   * ring, is harmless.
   */
  @Override
  void close();
}
