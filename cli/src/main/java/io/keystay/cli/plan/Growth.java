package io.keystay.cli.plan;

import io.keystay.kafka.Base;

/** The change that is being planned. The counts may be equal, to look at load alone. */
record Growth(int from, int to, Base base, double loadFactor) {
  String title() {
    return "From " + from + " to " + to + " partitions, base " + base;
  }
}
