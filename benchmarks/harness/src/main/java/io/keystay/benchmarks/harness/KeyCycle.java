package io.keystay.benchmarks.harness;

/** Hands out keys in turn, for ever. Not thread-safe. */
public final class KeyCycle {
  private final byte[][] keys;
  private int next;

  /** Creates a cycle of a power of two of keys. */
  public KeyCycle(byte[][] keys) {
    this.keys = keys;
    System.gc(); // Settles the keys, so that no measurement pays for moving them.
  }

  public byte[] next() {
    return keys[next++ & (keys.length - 1)];
  }
}
