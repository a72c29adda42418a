package io.keystay.cli.plan;

import io.keystay.cli.plan.Plan.Outcome;
import io.keystay.cli.report.Advice;
import io.keystay.cli.report.Table;
import io.keystay.kafka.internal.text.Printable;

/** A plan for a terminal. */
final class PlanText {
  static final String NO_HOT_KEY = "No key stands out: each has under 0.02% of the records.";

  private PlanText() {}

  static String of(Plan plan, PlanAdvice advice) {
    var text = new StringBuilder(plan.growth().title() + "\n");
    text.append(Advice.wrap(Printable.text(plan.keys().describe())));
    text.append('\n').append(summary(plan));
    text.append('\n').append(Advice.wrap(plan.footnote()));
    text.append("\nLoad per partition after the growth\n").append(load(plan));
    if (!plan.keys().areUniform()) {
      text.append("\nHottest keys, and their partitions under Keystay\n").append(hottest(plan));
    }
    text.append('\n').append(advice.strict());
    return text + (advice.hasSettings() ? "\n" + advice.bounded() : "");
  }

  private static Table summary(Plan plan) {
    var table =
        new Table("keys", "traffic", "keys", "peak/mean", "peak/mean", "")
            .row("moved", "moved", "spilled", "before", "after", "");
    for (Outcome outcome : plan.outcomes()) {
      table.row(
          outcome.movedKeys().percent(),
          outcome.movedRecords().percent(),
          outcome.spilledKeys().percent(),
          outcome.before().peakOverMean().ratio(),
          outcome.after().peakOverMean().ratio(),
          outcome.strategy().title);
    }
    return table;
  }

  private static Table load(Plan plan) {
    return new Table("partition", "default", "Keystay", "bounded", "")
        .partitionRows(
            plan.growth().to(),
            p -> plan.outcomes().stream().mapToDouble(o -> o.after().shares()[p]).max().orElse(0),
            p ->
                new Object[] {
                  p,
                  plan.stock().after().share(p).percent(),
                  plan.keystay().after().share(p).percent(),
                  plan.bounded().after().share(p).percent(),
                  p < plan.growth().from() ? "" : "new"
                });
  }

  private static String hottest(Plan plan) {
    if (plan.keys().hottest().isEmpty()) {
      return NO_HOT_KEY.indent(2);
    }
    var table = new Table("traffic", "before", "after", "key");
    for (HotKeys.Key key : plan.keys().hottest()) {
      table.row(key.share().percent(), key.before(), key.after(), Printable.key(key.bytes()));
    }
    return table.toString();
  }
}
