package io.keystay.ring;

import java.util.List;
import java.util.function.IntConsumer;

/** Where keys and nodes fall on a {@link HashRing}'s circle. Every layout is a stored format. */
sealed interface Layout permits StandardLayout, KetamaLayout {
  /** Returns a hash of the key whose top 32 bits are its point. */
  long hash(byte[] key);

  /** Returns the hash of the key's UTF-8 bytes. */
  long hash(String key);

  /** Returns the bytes from which a node's points are made, and by which nodes are ordered. */
  byte[] label(String name);

  /** Returns how many points each member gets, or refuses weights that the layout cannot hold. */
  long[] pointCounts(List<? extends Member<?>> members);

  /** Emits the first points of a node, each an unsigned number. */
  void points(byte[] label, int count, IntConsumer sink);

  /** Returns whether a key has the same point in both layouts. */
  default boolean hashesLike(Layout other) {
    return getClass() == other.getClass();
  }
}
