package io.keystay.cli.plan.render;

import io.keystay.cli.plan.engine.Plan;
import io.keystay.cli.plan.engine.Plan.Outcome;
import io.keystay.cli.report.Json;
import java.util.Locale;

/** A plan for a program. {@code docs/plan-and-audit.md} lists the fields. */
public final class PlanJson {
  private PlanJson() {}

  public static String of(Plan plan, PlanAdvice advice) {
    Plan.Keys keys = plan.keys();
    Json json =
        new Json()
            .put("from", plan.growth().from())
            .put("to", plan.growth().to())
            .put("base", plan.growth().base().toString())
            .put("sampled", keys.sampled())
            .put("records", keys.records())
            .put("keylessRecords", keys.keylessRecords())
            .put("distinctKeys", (long) keys.distinct().value(), keys.distinct().isEstimate())
            .objects("hottest", keys.hottest(), PlanJson::putKey);
    for (Outcome outcome : plan.outcomes()) {
      json.object(outcome.strategy().name().toLowerCase(Locale.ROOT))
          .put("movedKeys", outcome.movedKeys())
          .put("movedRecords", outcome.movedRecords())
          .put("spilledKeys", outcome.spilledKeys())
          .put("peakOverMeanBefore", outcome.before().peakOverMean())
          .put("peakOverMean", outcome.after().peakOverMean())
          .put("loadBefore", outcome.before().shares(), outcome.before().isEstimate())
          .put("load", outcome.after().shares(), outcome.after().isEstimate());
    }
    return json.put("advice", advice.strict().text())
        .put("command", advice.strict().command())
        .put("settings", advice.strict().settings())
        .put("boundedSettings", advice.bounded())
        .putEstimates()
        .finish();
  }

  private static void putKey(Json json, Plan.HotKey key) {
    json.putKey(key.bytes())
        .put("share", key.share())
        .put("before", key.before())
        .put("after", key.after());
  }
}
