package io.keystay.kafka.internal.audit;

import io.keystay.kafka.Base;

/** A way of placing keys that an audit can recognize. Its {@code toString()} is for people. */
public sealed interface Writer {
  /** A client that takes a hash of the key modulo the count that the topic had at the time. */
  record Modulo(ClientHash hash, int partitions) implements Writer {
    @Override
    public String toString() {
      return hash.description()
          + " on "
          + partitions
          + (partitions == 1 ? " partition" : " partitions");
    }
  }

  /** Keystay with one base, at the topic's partition count or an earlier one. */
  record Keystay(Base base) implements Writer {
    @Override
    public String toString() {
      return "Keystay with base " + base;
    }
  }
}
