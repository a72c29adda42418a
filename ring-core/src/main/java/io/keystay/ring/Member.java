package io.keystay.ring;

/** A node as a {@link HashRing} knows it. The name is its identity. */
record Member<N>(N node, String name, double weight) {}
