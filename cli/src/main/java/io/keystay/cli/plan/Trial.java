package io.keystay.cli.plan;

import io.keystay.cli.CommandException;
import io.keystay.cli.plan.Plan.Load;
import io.keystay.cli.plan.Plan.Outcome;
import io.keystay.cli.plan.Plan.Strategy;
import io.keystay.cli.report.Figure;
import io.keystay.kafka.BoundedPlacement;
import io.keystay.kafka.Placement;
import io.keystay.ring.internal.Hashes;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Sends records through the placements that producers use, and counts where they land. Memory does
 * not grow with the records or the keys. For one thread.
 */
final class Trial implements Consumer<byte @Nullable []> {
  // What can happen to a key, as the bits that mark it among the distinct keys.
  private static final int MOVED_BY_STOCK = 1;
  private static final int MOVED_BY_KEYSTAY = 2;
  private static final int MOVED_BY_BOUNDED = 4;
  private static final int SPILLED = 8;

  private final Growth growth;
  private final Placement stockBefore;
  private final Placement stockAfter;
  private final Placement before;
  private final Placement after;
  private final BoundedPlacement boundedAfter;
  private final Tally stock;
  private final Tally keystay;
  private final Tally bounded;
  private final DistinctKeys distinct = new DistinctKeys();
  private final HotKeys hot = new HotKeys();
  private long records;
  private long keyless;

  Trial(Growth growth) {
    this.growth = growth;
    this.stockBefore = Placement.stock(growth.from());
    this.stockAfter = Placement.stock(growth.to());
    this.before = Placement.of(growth.base(), growth.from());
    this.after = Placement.of(growth.base(), growth.to());
    this.boundedAfter = new BoundedPlacement(after, growth.loadFactor());
    this.stock = new Tally(Strategy.STOCK, MOVED_BY_STOCK);
    this.keystay = new Tally(Strategy.KEYSTAY, MOVED_BY_KEYSTAY);
    this.bounded = new Tally(Strategy.BOUNDED, MOVED_BY_BOUNDED);
  }

  @Override
  public void accept(byte @Nullable [] key) {
    if (key == null) {
      keyless++;
      return;
    }
    records++;
    long stockHash = stockBefore.hash(key);
    long hash = before.hash(key);
    int oldHome = before.partitionOfHash(hash);
    int home = after.partitionOfHash(hash);
    int host = boundedAfter.partitionOf(key);
    int marks =
        stock.add(stockBefore.partitionOfHash(stockHash), stockAfter.partitionOfHash(stockHash))
            | keystay.add(oldHome, home)
            | bounded.add(oldHome, host)
            | (host == home ? 0 : SPILLED);
    long identity = Hashes.of(key);
    distinct.add(identity, marks);
    hot.add(identity, key, oldHome, home);
  }

  /** Returns the result, given where the records came from and whether it holds more. */
  Plan plan(String source, boolean sampled) {
    if (records == 0) {
      throw new CommandException(
          "There are no keys in " + source + ". With only --from and --to, keys are uniform.");
    }
    var keys =
        new Plan.Keys(
            source, sampled, records, keyless, distinct.count(records), hot.hottest(sampled));
    return new Plan(
        growth, keys, stock.outcome(sampled), keystay.outcome(sampled), bounded.outcome(sampled));
  }

  private final class Tally {
    private final Strategy strategy;
    private final int mark;
    private final long[] loadBefore = new long[growth.from()];
    private final long[] loadAfter = new long[growth.to()];
    private long moved;

    Tally(Strategy strategy, int mark) {
      this.mark = mark;
      this.strategy = strategy;
    }

    /** Counts a record, and returns the strategy's mark if it has moved. */
    int add(int from, int to) {
      loadBefore[from]++;
      loadAfter[to]++;
      int moves = from == to ? 0 : 1;
      moved += moves;
      return moves * mark;
    }

    Outcome outcome(boolean sampled) {
      boolean spills = strategy == Strategy.BOUNDED;
      boolean isEstimate = sampled || spills;
      return new Outcome(
          strategy,
          distinct.share(mark, isEstimate),
          new Figure((double) moved / records, isEstimate),
          spills ? distinct.share(SPILLED, true) : Figure.exact(0),
          load(loadBefore, sampled),
          load(loadAfter, isEstimate));
    }

    private Load load(long[] counts, boolean isEstimate) {
      return new Load(
          Arrays.stream(counts).mapToDouble(count -> (double) count / records).toArray(),
          isEstimate);
    }
  }
}
