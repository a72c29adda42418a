package io.keystay.cli.plan.render;

import io.keystay.cli.plan.engine.Plan;
import io.keystay.cli.report.Figure;

/** The words that a plan's text and its page share. */
final class Captions {
  static final String NO_HOT_KEY = "No key stands out: each has under 0.02% of the records.";

  private Captions() {}

  static String name(Plan.Outcome outcome) {
    return switch (outcome.strategy()) {
      case STOCK -> "Kafka's default";
      case KEYSTAY -> "Keystay";
      case BOUNDED -> "Keystay with bounded load";
    };
  }

  static String keys(Plan.Keys keys) {
    if (keys.areUniform()) {
      return "No keys were read from a file or a topic, so these are the shares for uniform keys.";
    }
    return "%s with %s, from %s%s.%s"
        .formatted(
            Figure.count(keys.records(), "record"),
            keys.distinct().count("distinct key"),
            keys.sampled() ? "the newest of " : "",
            keys.source(),
            keys.keylessRecords() == 0
                ? ""
                : " Left out: "
                    + Figure.count(keys.keylessRecords(), "record")
                    + " without a key.");
  }

  /** Says what the tildes mean, and what the hottest key leaves possible. */
  static String footnote(Plan plan) {
    if (plan.keys().areUniform()) {
      return "Uniform keys are even already, so bounded load changes nothing.";
    }
    String estimates =
        "A ~ marks an estimate. Bounded load always is one, as it follows each producer's timing.";
    return plan.keys().hottest().stream()
        .findFirst()
        .map(key -> new Figure(key.share().value() * plan.growth().to(), key.share().isEstimate()))
        .filter(floor -> floor.value() > plan.growth().loadFactor())
        .map(floor -> "The hottest key alone is " + floor.ratio() + " times a partition's mean. ")
        .orElse("")
        .concat(estimates);
  }
}
