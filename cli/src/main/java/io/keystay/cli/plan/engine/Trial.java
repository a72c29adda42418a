package io.keystay.cli.plan.engine;

import io.keystay.cli.plan.engine.Plan.Load;
import io.keystay.cli.plan.engine.Plan.Outcome;
import io.keystay.cli.plan.engine.Plan.Strategy;
import io.keystay.cli.report.Figure;
import io.keystay.kafka.Placement;
import io.keystay.ring.BoundedLoad;
import io.keystay.ring.SlotRing;
import io.keystay.ring.internal.Hashes;
import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Sends records through the placements that producers use, and counts where they land. Memory does
 * not grow with the records or the keys. For one thread.
 */
public final class Trial {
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
  private final BoundedLoad boundedLoad;
  private final @Nullable ShuffledRecords shuffled;
  private final Tally stock;
  private final Tally keystay;
  private final Tally bounded;
  private final DistinctKeys distinct = new DistinctKeys();
  private final HotKeys hot = new HotKeys();
  private long records;
  private long keyless;

  /**
   * Starts a trial.
   *
   * @param weighted whether a key's records come together as a count, and not as they were sent
   */
  public Trial(Growth growth, boolean weighted) {
    this.growth = growth;
    this.stockBefore = Placement.stock(growth.from());
    this.stockAfter = Placement.stock(growth.to());
    this.before = Placement.of(growth.base(), growth.from());
    this.after = Placement.of(growth.base(), growth.to());
    this.boundedLoad = BoundedLoad.over(SlotRing.of(growth.to()), growth.loadFactor());
    this.shuffled = weighted ? new ShuffledRecords() : null;
    this.stock = new Tally(Strategy.STOCK, MOVED_BY_STOCK);
    this.keystay = new Tally(Strategy.KEYSTAY, MOVED_BY_KEYSTAY);
    this.bounded = new Tally(Strategy.BOUNDED, MOVED_BY_BOUNDED);
  }

  /** Adds so many records of a key, or of none. Unless the trial is weighted, that is one. */
  public void add(byte @Nullable [] key, long count) {
    if (key == null || count == 0) {
      keyless += count;
      return;
    }
    records = Math.addExact(records, count);
    long stockHash = stockBefore.hash(key);
    long hash = before.hash(key);
    long identity = Hashes.of(key);
    int oldHome = before.partitionOfHash(hash);
    int home = after.partitionOfHash(hash);
    int stockHome = stockAfter.partitionOfHash(stockHash);
    int marks =
        stock.add(stockBefore.partitionOfHash(stockHash), stockHome, count)
            | keystay.add(oldHome, home, count);
    if (shuffled == null) {
      marks |= routeBounded(hash, oldHome, home);
    } else {
      shuffled.add(identity, hash, count);
      marks |= oldHome == home ? 0 : MOVED_BY_BOUNDED;
    }
    distinct.add(identity, marks);
    hot.add(identity, key, count, oldHome, home);
  }

  /** Sends one record through bounded load, and returns the marks that its key earns. */
  private int routeBounded(long hash, int oldHome, int home) {
    int host = boundedLoad.route(hash, home);
    return bounded.add(oldHome, host, 1) | (host == home ? 0 : SPILLED);
  }

  /**
   * Returns the result unless no record had a key, given where the records came from and whether it
   * holds more.
   */
  public Optional<Plan> plan(String source, boolean sampled) {
    if (records == 0) {
      return Optional.empty();
    }
    if (shuffled != null) {
      shuffled.forEach(
          key -> {
            int oldHome = before.partitionOfHash(key.hash());
            int home = after.partitionOfHash(key.hash());
            distinct.add(key.identity(), routeBounded(key.hash(), oldHome, home));
          });
    }
    var keys =
        new Plan.Keys(
            source, sampled, records, keyless, distinct.count(records), hot.hottest(sampled));
    return Optional.of(
        new Plan(
            growth,
            keys,
            stock.outcome(sampled),
            keystay.outcome(sampled),
            bounded.outcome(sampled)));
  }

  private final class Tally {
    private final Strategy strategy;
    private final int mark;
    private final long[] loadBefore = new long[growth.from()];
    private final long[] loadAfter = new long[growth.to()];
    private long total;
    private long moved;

    Tally(Strategy strategy, int mark) {
      this.mark = mark;
      this.strategy = strategy;
    }

    /** Counts records, and returns the strategy's mark if they have moved. */
    int add(int from, int to, long count) {
      total += count;
      loadBefore[from] += count;
      loadAfter[to] += count;
      int moves = from == to ? 0 : 1;
      moved += moves * count;
      return moves * mark;
    }

    Outcome outcome(boolean sampled) {
      boolean spills = strategy == Strategy.BOUNDED;
      boolean isEstimate = sampled || spills;
      return new Outcome(
          strategy,
          distinct.share(mark, isEstimate),
          new Figure((double) moved / total, isEstimate),
          spills ? distinct.share(SPILLED, true) : Figure.exact(0),
          load(loadBefore, sampled || (spills && shuffled != null)),
          load(loadAfter, isEstimate));
    }

    private Load load(long[] counts, boolean isEstimate) {
      return new Load(
          Arrays.stream(counts).mapToDouble(count -> (double) count / total).toArray(), isEstimate);
    }
  }
}
