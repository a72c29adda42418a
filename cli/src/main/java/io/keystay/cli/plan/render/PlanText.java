package io.keystay.cli.plan.render;

import io.keystay.cli.plan.engine.Plan;
import io.keystay.cli.plan.engine.Plan.Outcome;
import io.keystay.cli.report.Paragraph;
import io.keystay.cli.report.Table;
import io.keystay.kafka.internal.text.Printable;

/** A plan for a terminal. */
public final class PlanText {
  private PlanText() {}

  public static String of(Plan plan, PlanAdvice advice) {
    var text = new StringBuilder(plan.growth().title() + "\n");
    text.append(Paragraph.of(Printable.text(Captions.keys(plan.keys()))));
    text.append('\n').append(summary(plan));
    text.append('\n').append(Paragraph.of(Captions.footnote(plan)));
    text.append("\nLoad per partition after the growth\n").append(load(plan));
    if (!plan.keys().areUniform()) {
      text.append("\nHottest keys, and their partitions under Keystay\n").append(hottest(plan));
    }
    advice.paragraphs().forEach(paragraph -> text.append('\n').append(paragraph));
    return text.toString();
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
          Captions.name(outcome));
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
      return Captions.NO_HOT_KEY.indent(2);
    }
    var table = new Table("traffic", "before", "after", "key");
    for (Plan.HotKey key : plan.keys().hottest()) {
      table.row(key.share().percent(), key.before(), key.after(), Printable.key(key.bytes()));
    }
    return table.toString();
  }
}
