package io.keystay.cli.report;

import java.util.Arrays;
import java.util.Locale;

/** A number in a report. If it is an estimate, its text starts with a tilde. */
public record Figure(double value, boolean isEstimate) {
  public static Figure exact(double value) {
    return new Figure(value, false);
  }

  /** Returns the load of the fullest partition over the mean, which is 1 if there is no load. */
  public static Figure peakOverMean(double[] load, boolean isEstimate) {
    var loads = Arrays.stream(load).summaryStatistics();
    return new Figure(loads.getSum() == 0 ? 1 : loads.getMax() / loads.getAverage(), isEstimate);
  }

  /** Returns a count with its noun, such as "1 key" or "1,200 keys". */
  public static String count(long count, String noun) {
    return exact((double) count).count(noun);
  }

  public String count(String noun) {
    return count() + " " + noun + (value == 1 ? "" : "s");
  }

  public String count() {
    return format("%,.0f", value);
  }

  /** Formats a fraction, with as many decimals as tell it from both none and all. */
  public String percent() {
    double margin = Math.min(value, 1 - value);
    int decimals = margin < 1e-12 ? 1 : Math.max(1, 1 - (int) Math.floor(Math.log10(100 * margin)));
    return format("%." + decimals + "f%%", 100 * value);
  }

  public String ratio() {
    return format("%.2f", value);
  }

  private String format(String pattern, double number) {
    return (isEstimate ? "~" : "") + String.format(Locale.ROOT, pattern, number);
  }
}
