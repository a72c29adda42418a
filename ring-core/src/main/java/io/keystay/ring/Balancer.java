package io.keystay.ring;

import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.function.IntPredicate;
import java.util.function.LongSupplier;

/**
 * The recent load of each owner, and the rule that keeps it under the cap. One thread at a time may
 * route; any may read the figures, which can then be a few records old.
 *
 * <p>The textbook rule (Mirrokni, Thorup and Zadimoghaddam, 2018) spills whichever key arrives at a
 * full owner, so one celebrity scatters every key that shares its home. Here the <em>margin</em>
 * between the mean and the cap is divided up so that hot keys yield first:
 *
 * <pre>
 *   cap   -+-
 *          |   a key stays only while there is room for as many again as it has sent
 *   1/2   -+-
 *          |   every key stays; spills are turned away
 *   1/4   -+-
 *          |   every key stays; spills are taken in
 *   mean  -+-
 * </pre>
 *
 * <p>So a celebrity leaves half way up, a warm key leaves later and only if that was not enough,
 * and a cold key leaves at the cap itself. Spills stop well short of where the host's own keys
 * would have to yield. Keys are counted only in the top band, so even traffic never touches the
 * sketch. A hot key that spills takes its next few records along; see {@link Runs}.
 *
 * <p>Loads and counts are halved as records pass, which lets a key that cools return home. The
 * margin starts with some slack, as the first few records say nothing about a stream. Records wear
 * the slack away; only quiet gives it back, by halving everything as time passes.
 */
final class Balancer {
  /** The records that an owner may take over the cap at the start. Time gives them back. */
  private static final int SLACK = 32;

  /** How long load takes to halve, unless enough records come to halve it sooner. */
  private static final long HALF_LIFE_NANOS = TimeUnit.SECONDS.toNanos(5);

  private static final double HOSTS_UP_TO = 0.25;
  private static final double CROWDED_FROM = 0.5;

  /** How far a spill looks from its key's own arc before it takes any owner that has room. */
  private static final int NEARBY_ARCS = 16;

  /**
   * The most records that follow a spill. Only a key that has sent four times as many gets them.
   */
  private static final int LONGEST_RUN = 32;

  private final Circle circle;
  private final double[] recordWeights;
  private final double marginOverMean;
  private final double window;
  private final LongSupplier clock;
  private final IntPredicate canHost = this::canHost;

  /** Each owner's recent records, scaled by its weight so that all compare with one mean. */
  private final double[] loads;

  private final KeySketch keys;
  private final Runs runs;
  private final double meanPerRecord;
  private double mean;
  private double slack = SLACK;
  private long halvedAt;
  private int walkCursor;
  private long records;
  private long spills;

  /**
   * Creates a balancer that has seen no records.
   *
   * @param recordWeights for each owner, the mean weight over its own: the load that a record adds
   */
  Balancer(Circle circle, double[] recordWeights, double factor, LongSupplier clock) {
    this.circle = circle;
    this.recordWeights = recordWeights;
    this.marginOverMean = factor - 1;
    // Chance moves a load by about its square root. The margin must dwarf that, or even keys spill.
    double recordsPerOwner = Math.max(2048, 128 / (marginOverMean * marginOverMean));
    double lightest = Arrays.stream(recordWeights).max().orElseThrow();
    this.window = Math.min(recordsPerOwner * lightest, 1 << 26);
    this.clock = clock;
    this.loads = new double[circle.owners()];
    this.keys = new KeySketch(circle.owners());
    this.runs = new Runs(circle.owners());
    this.meanPerRecord = 1.0 / circle.owners();
    this.halvedAt = clock.getAsLong();
  }

  /** Picks the owner of one record, and charges the record to it. */
  int route(long hash, int home) {
    int owner = runs.follow(hash, home);
    if (isCrowded(owner)) {
      owner = routeFromCrowded(hash, home);
    }
    spills += Math.min(owner ^ home, 1);
    loads[owner] += recordWeights[owner];
    mean += meanPerRecord;
    records++;
    if (mean >= window && !fadeWithTime()) {
      halve(1, 0);
      halvedAt = clock.getAsLong();
    }
    return owner;
  }

  long records() {
    return records;
  }

  long spills() {
    return spills;
  }

  /** Adds each owner's recent load to the sums. */
  void addLoadsTo(double[] sums) {
    double kept = Math.scalb(1.0, -(int) Math.min(halfLivesPassed(), Integer.MAX_VALUE));
    for (int owner = 0; owner < loads.length; owner++) {
      sums[owner] += kept * loads[owner];
    }
  }

  /** Routes a record whose home, or the host of whose run, is crowded. */
  private int routeFromCrowded(long hash, int home) {
    if (!isCrowded(home)) {
      return home;
    }
    int count = keys.add(hash, 1);
    if (loads[home] + count * recordWeights[home] <= level(home, 1)) {
      return home;
    }
    // Reading the clock is dear, and old load does no harm until it would make a key spill.
    if (fadeWithTime()) {
      return routeFromCrowded(hash, home);
    }
    int host = findHost(hash, home);
    int run = Math.min(count / 4, LONGEST_RUN);
    if (run > 0) {
      runs.start(hash, host, run);
      keys.add(hash, run);
    }
    return host;
  }

  private boolean isCrowded(int owner) {
    return loads[owner] >= level(owner, CROWDED_FROM);
  }

  /**
   * Walks clockwise from the key. When one key fills hundreds of owners, starting there each time
   * would pass all of them again, so a long walk resumes just past where the last long one ended.
   * That also deals such spills out in turn, where they would flood one host after another.
   */
  private int findHost(long hash, int home) {
    int position = circle.firstPosition(circle.positionOf(hash), NEARBY_ARCS, canHost);
    if (position == Circle.NONE) {
      position = circle.firstPosition(walkCursor, circle.positions(), canHost);
      if (position == Circle.NONE) {
        return home; // Some owner is always at or under the mean, but it may have no arcs.
      }
      walkCursor = (position + 1) % circle.positions();
    }
    return circle.ownerAt(position);
  }

  private boolean canHost(int owner) {
    return loads[owner] <= level(owner, HOSTS_UP_TO);
  }

  /** Returns the load that lies the given share of the way from the mean to the cap. */
  private double level(int owner, double shareOfMargin) {
    return mean + shareOfMargin * (marginOverMean * mean + slack * recordWeights[owner]);
  }

  private long halfLivesPassed() {
    return (clock.getAsLong() - halvedAt) / HALF_LIFE_NANOS;
  }

  private boolean fadeWithTime() {
    long halfLives = halfLivesPassed();
    if (halfLives <= 0) {
      return false;
    }
    halve((int) Math.min(halfLives, Integer.SIZE - 1), SLACK);
    halvedAt += halfLives * HALF_LIFE_NANOS;
    return true;
  }

  /** Halves loads and counts so many times, and the slack's distance from where it is heading. */
  private void halve(int times, double finalSlack) {
    double kept = Math.scalb(1.0, -times);
    for (int owner = 0; owner < loads.length; owner++) {
      loads[owner] *= kept;
    }
    mean *= kept;
    slack = finalSlack + (slack - finalSlack) * kept;
    keys.halve(times);
    runs.endAll();
  }
}
