package io.keystay.cli.plan.engine;

import io.keystay.cli.plan.engine.Plan.Load;
import io.keystay.cli.plan.engine.Plan.Outcome;
import io.keystay.cli.plan.engine.Plan.Strategy;
import io.keystay.cli.report.Figure;
import io.keystay.kafka.Base;
import io.keystay.ring.SlotRing;
import java.math.BigInteger;
import java.util.Arrays;

/** The plan for endlessly many keys, all equally busy, which needs no trial. */
public final class UniformKeys {
  private UniformKeys() {}

  public static Plan plan(Growth growth) {
    int from = growth.from();
    int to = growth.to();
    // A hash has the same remainder under both counts in gcd cases out of the larger count.
    int gcd = BigInteger.valueOf(from).gcd(BigInteger.valueOf(to)).intValue();
    Load before = load(growth.base(), from);
    Load after = load(growth.base(), to);
    double taken = Arrays.stream(after.shares(), from, to).sum();
    return new Plan(
        growth,
        Plan.Keys.UNIFORM,
        outcome(Strategy.STOCK, 1 - (double) gcd / to, even(from), even(to)),
        outcome(Strategy.KEYSTAY, taken, before, after),
        outcome(Strategy.BOUNDED, taken, before, after));
  }

  private static Outcome outcome(Strategy strategy, double moved, Load before, Load after) {
    return new Outcome(
        strategy, Figure.exact(moved), Figure.exact(moved), Figure.exact(0), before, after);
  }

  private static Load even(int partitions) {
    double[] shares = new double[partitions];
    Arrays.fill(shares, 1.0 / partitions);
    return new Load(shares, false);
  }

  private static Load load(Base base, int partitions) {
    SlotRing ring = SlotRing.of(partitions);
    double[] shares = new double[partitions];
    for (int arc = 0; arc < ring.arcs(); arc++) {
      shares[ring.ownerOf(arc)] += 1.0 / ring.arcs();
    }
    // Kafka's default deals the arcs of the first partitions out among them again.
    int adopted = base.partitions();
    Arrays.fill(shares, 0, adopted, Arrays.stream(shares, 0, adopted).average().orElse(0));
    return new Load(shares, false);
  }
}
