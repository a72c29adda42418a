package io.keystay.cli.plan.engine;

import io.keystay.kafka.Base;

/** The change that is being planned. The counts may be equal, to look at load alone. */
public record Growth(int from, int to, Base base, double loadFactor) {
  public String title() {
    return "From " + from + " to " + to + " partitions, base " + base;
  }
}
