package io.keystay.cli.plan.engine;

import io.keystay.cli.report.Figure;
import java.util.List;

/** What a growth does to some keys under each placement. */
public record Plan(Growth growth, Keys keys, Outcome stock, Outcome keystay, Outcome bounded) {
  /**
   * The keys that were tried.
   *
   * @param source where they came from, to follow the word "from"
   * @param sampled whether the source holds more
   * @param records how many records had a key; zero for uniform keys
   */
  public record Keys(
      String source,
      boolean sampled,
      long records,
      long keylessRecords,
      Figure distinct,
      List<HotKey> hottest) {
    static final Keys UNIFORM = new Keys("uniform keys", false, 0, 0, Figure.exact(0), List.of());

    public boolean areUniform() {
      return records == 0;
    }
  }

  /** A busy key, with its homes under Keystay. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  public record HotKey(byte[] bytes, Figure share, int before, int after) {}

  /**
   * What one placement does. All figures are fractions.
   *
   * @param movedKeys the distinct keys with a record away from the key's home before the growth
   * @param movedRecords those records
   * @param spilledKeys the distinct keys with a record away from the key's home after the growth
   */
  public record Outcome(
      Strategy strategy,
      Figure movedKeys,
      Figure movedRecords,
      Figure spilledKeys,
      Load before,
      Load after) {}

  /** Each partition's share of the records. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  public record Load(double[] shares, boolean isEstimate) {
    public Figure share(int partition) {
      return new Figure(shares[partition], isEstimate);
    }

    public Figure peakOverMean() {
      return Figure.peakOverMean(shares, isEstimate);
    }
  }

  /** The placements that a plan compares. */
  public enum Strategy {
    STOCK,
    KEYSTAY,
    BOUNDED
  }

  public List<Outcome> outcomes() {
    return List.of(stock, keystay, bounded);
  }
}
