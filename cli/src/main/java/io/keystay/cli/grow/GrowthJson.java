package io.keystay.cli.grow;

import io.keystay.cli.report.Json;
import io.keystay.cli.support.Flags;
import io.keystay.kafka.growth.GrowthPlan;
import io.keystay.kafka.growth.GrowthRefusedException;

/** A growth's plan and how it ended, for programs. */
final class GrowthJson {
  enum Outcome {
    PLANNED,
    DONE,
    REFUSED,
    FAILED
  }

  private final Json json = new Json();

  void plan(GrowthPlan plan) {
    json.put("summary", plan.summary())
        .put("findings", plan.findings())
        .objects(
            "steps",
            plan.typedSteps(),
            (step, typed) ->
                step.put("kind", typed.kind().name()).put("description", typed.description()))
        .put("notes", plan.notes());
  }

  void outcome(Outcome outcome) {
    json.put("outcome", outcome.name());
  }

  void failure(RuntimeException failure) {
    if (failure instanceof GrowthRefusedException refusal) {
      outcome(Outcome.REFUSED);
      json.object("refusal")
          .put("code", refusal.code().name())
          .put("reason", refusal.reason())
          .put("remedy", refusal.remedy())
          .put("options", Flags.of(refusal.options()));
    } else {
      outcome(Outcome.FAILED);
      json.put("failure", failure.getMessage());
    }
  }

  String finish() {
    return json.finish();
  }
}
