package io.keystay.cli.plan;

import io.keystay.cli.report.Figure;
import java.util.List;

/** What a growth does to some keys under each placement. */
record Plan(Growth growth, Keys keys, Outcome stock, Outcome keystay, Outcome bounded) {
  /**
   * The keys that were tried.
   *
   * @param source where they came from, to follow the word "from"
   * @param sampled whether the source holds more
   * @param records how many records had a key; zero for uniform keys
   */
  record Keys(
      String source,
      boolean sampled,
      long records,
      long keylessRecords,
      Figure distinct,
      List<HotKeys.Key> hottest) {
    static final Keys UNIFORM = new Keys("uniform keys", false, 0, 0, Figure.exact(0), List.of());

    boolean areUniform() {
      return records == 0;
    }

    String describe() {
      if (areUniform()) {
        return "The shares for uniform keys. Give --keys or --topic to see your own.";
      }
      return "%s with %s, from %s%s.%s"
          .formatted(
              Figure.count(records, "record"),
              distinct.count("distinct key"),
              sampled ? "the newest of " : "",
              source,
              keylessRecords == 0
                  ? ""
                  : " Left out: " + Figure.count(keylessRecords, "record") + " without a key.");
    }
  }

  /**
   * What one placement does. All figures are fractions.
   *
   * @param movedKeys the distinct keys with a record away from the key's home before the growth
   * @param movedRecords those records
   * @param spilledKeys the distinct keys with a record away from the key's home after the growth
   */
  record Outcome(
      Strategy strategy,
      Figure movedKeys,
      Figure movedRecords,
      Figure spilledKeys,
      Load before,
      Load after) {}

  /** Each partition's share of the records. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Load(double[] shares, boolean isEstimate) {
    Figure share(int partition) {
      return new Figure(shares[partition], isEstimate);
    }

    Figure peakOverMean() {
      return Figure.peakOverMean(shares, isEstimate);
    }
  }

  /** The placements that a plan compares. */
  enum Strategy {
    STOCK("Kafka's default"),
    KEYSTAY("Keystay"),
    BOUNDED("Keystay with bounded load");

    final String title;

    Strategy(String title) {
      this.title = title;
    }
  }

  List<Outcome> outcomes() {
    return List.of(stock, keystay, bounded);
  }

  /** Says what the tildes mean, and what the hottest key leaves possible. */
  String footnote() {
    if (keys.areUniform()) {
      return "Uniform keys are even already, so bounded load changes nothing.";
    }
    String estimates =
        "A ~ marks an estimate. Bounded load always is one, as it follows each producer's timing.";
    return keys.hottest().stream()
        .findFirst()
        .map(key -> new Figure(key.share().value() * growth.to(), key.share().isEstimate()))
        .filter(floor -> floor.value() > growth.loadFactor())
        .map(floor -> "The hottest key alone is " + floor.ratio() + " times a partition's mean. ")
        .orElse("")
        .concat(estimates);
  }
}
