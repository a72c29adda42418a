package io.keystay.benchmarks.harness;

import java.util.Collection;
import java.util.function.ToDoubleFunction;

/**
 * A figure and how far it can be trusted.
 *
 * @param value the median of the samples
 * @param error half the distance between their quartiles; with few samples, half their range
 */
public record Measurement(double value, double error) {
  /** Summarizes repeated measurements of one thing. */
  public static Measurement of(Collection<? extends Number> samples) {
    double[] sorted = samples.stream().mapToDouble(Number::doubleValue).sorted().toArray();
    int last = sorted.length - 1;
    double median = (sorted[last / 2] + sorted[(last + 1) / 2]) / 2;
    return new Measurement(median, (sorted[last - last / 4] - sorted[last / 4]) / 2);
  }

  /** Summarizes one figure of repeated trials. */
  public static <T> Measurement of(Collection<T> trials, ToDoubleFunction<T> figure) {
    return of(trials.stream().map(figure::applyAsDouble).toList());
  }

  /** Returns this figure divided by a number. */
  public Measurement over(double divisor) {
    return new Measurement(value / divisor, error / divisor);
  }

  @Override
  public String toString() {
    int decimals = value < 10 ? 2 : value < 100 ? 1 : 0;
    return Report.decimals(value, decimals)
        + (error == 0 ? "" : " ± " + Report.decimals(error, decimals));
  }
}
