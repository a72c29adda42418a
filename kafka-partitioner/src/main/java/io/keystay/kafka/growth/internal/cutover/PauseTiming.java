package io.keystay.kafka.growth.internal.cutover;

import io.keystay.kafka.growth.internal.cutover.CommitRhythm.Forecast;
import java.util.Collection;
import java.util.Set;

/**
 * Chooses when to pause, so that every group's next commit comes soon after the producers have
 * drained. Times are in milliseconds. Immutable.
 */
final class PauseTiming {
  /** What producers take to drain, and consumers to process the last records. */
  static final long LEAD = 400;

  private final Set<Forecast> forecasts;

  PauseTiming(Collection<Forecast> forecasts) {
    this.forecasts = Set.copyOf(forecasts);
  }

  /** Returns how long a pause that began at this time would last. */
  long length(long start) {
    return LEAD
        + forecasts.stream().mapToLong(forecast -> forecast.waitFrom(start + LEAD)).max().orElse(0);
  }

  /** Returns the length of the shortest pause that begins within the slowest group's period. */
  long shortestLength(long now) {
    long horizon = forecasts.stream().mapToLong(Forecast::period).max().orElse(0);
    long shortest = length(now);
    for (Forecast forecast : forecasts) {
      // A quick committer's beats are many, and add little to any pause.
      long first = Math.floorMod(forecast.last() - forecast.lag() - LEAD - now, forecast.period());
      for (long ahead = first;
          forecast.longest() > LEAD && ahead <= horizon;
          ahead += forecast.period()) {
        shortest = Math.min(shortest, length(now + ahead));
      }
    }
    return shortest;
  }
}
