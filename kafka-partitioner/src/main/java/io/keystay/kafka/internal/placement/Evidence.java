package io.keystay.kafka.internal.placement;

/**
 * The one rule for whether keys that fit a placement show that it placed them.
 *
 * <p>Any placement is right about some keys by chance: about half of them on two partitions, and
 * all of them on one. So what counts is how unlikely the fit is as luck.
 *
 * @param surprise minus the logarithm of the chance of so good a fit, or of a bound on it
 */
public record Evidence(double surprise) {
  private static final double ONE_IN_A_MILLION = Math.log(1e6);

  /** One in 500 million, which leaves room for the thousands of placements that an audit tries. */
  private static final double BEST_OF_MANY = 20;

  /** Weighs so many distinct keys, all of which are at home among so many partitions. */
  public static Evidence ofKeysAtHome(long keys, int partitions) {
    return new Evidence(keys * Math.log(partitions));
  }

  /** Weighs some hits among tries, given how many luck would have had, by Chernoff's bound. */
  public static Evidence ofHits(long hits, double expected, long tries) {
    if (hits <= expected) {
      return new Evidence(0);
    }
    long misses = tries - hits;
    return new Evidence(
        hits * Math.log(hits / expected)
            + (misses == 0 ? 0 : misses * Math.log(misses / (tries - expected))));
  }

  /** Returns whether luck can be ruled out for a placement that was stated or is the only fit. */
  public boolean isEnough() {
    return surprise >= ONE_IN_A_MILLION;
  }

  /** Returns whether luck can be ruled out for a placement that is the best of very many. */
  public boolean isEnoughForASearch() {
    return surprise > BEST_OF_MANY;
  }
}
