package io.keystay.kafka.growth;

import io.keystay.kafka.growth.internal.plan.PlanDraft;
import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.plan.Reporter;
import io.keystay.kafka.growth.plan.GrowthStep;
import io.keystay.kafka.internal.client.Connection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * What a growth would do, worked out without writing anything. It holds no connection, and {@link
 * #toString()} describes it for a dry run.
 *
 * <p>A plan describes the cluster at one moment, so run it soon and once. After a failure or a
 * kill, make a new plan: it finishes what the last one began.
 */
public final class GrowthPlan {
  private final Map<String, ?> clientConfig;
  private final PlanDraft draft;

  private GrowthPlan(Map<String, ?> clientConfig, PlanDraft draft) {
    this.clientConfig = new HashMap<>(clientConfig);
    this.draft = draft;
  }

  static GrowthPlan of(Map<String, ?> clientConfig, Function<Connection, PlanDraft> planner) {
    return new GrowthPlan(clientConfig, connected(clientConfig, planner));
  }

  /** Does some work on a connection of its own, and gives its refusal the public type. */
  static <T> T connected(Map<String, ?> clientConfig, Function<Connection, T> work) {
    try (Connection kafka = Connection.open(clientConfig)) {
      return work.apply(kafka);
    } catch (Refusal refusal) {
      throw new GrowthRefusedException(refusal);
    }
  }

  static Reporter reporterTo(GrowthListener listener) {
    return new Reporter() {
      @Override
      public void onProgress(long done, long total, String unit) {
        listener.onProgress(done, total, unit);
      }

      @Override
      public void onResult(String result) {
        listener.onResult(result);
      }
    };
  }

  /** Returns one sentence that says what grows, and by how much. */
  public String summary() {
    return draft.summary();
  }

  /** Returns what the checks found. */
  public List<String> findings() {
    return draft.findings();
  }

  /** Returns what {@link #execute} does, in order. It is empty if nothing is left to do. */
  public List<String> steps() {
    return typedSteps().stream().map(GrowthStep::description).toList();
  }

  /** Returns the {@linkplain #steps() steps}, each with its kind. */
  public List<GrowthStep> typedSteps() {
    return draft.actions().stream().map(PlanDraft.Action::step).toList();
  }

  /** Returns what the operator has to know or do. */
  public List<String> notes() {
    return draft.notes();
  }

  /**
   * Runs the steps, and returns when the last has ended.
   *
   * @throws GrowthRefusedException if a step finds that it is not safe to go on
   * @throws org.apache.kafka.common.KafkaException if the cluster fails a request, or the thread is
   *     interrupted
   */
  public void execute(GrowthListener listener) {
    connected(clientConfig, kafka -> run(kafka, listener));
  }

  private GrowthPlan run(Connection kafka, GrowthListener listener) {
    try {
      int index = 0;
      for (PlanDraft.Action action : draft.actions()) {
        listener.onStep(index++, action.step().description());
        action.work().accept(kafka, reporterTo(listener));
      }
      return this;
    } finally {
      draft.cleanUp();
    }
  }

  /** Returns the plan as lines of text. It never includes client settings. */
  @Override
  public String toString() {
    var text = new StringBuilder(summary()).append('\n');
    section(text, "Found", findings(), false);
    section(text, "Steps", steps(), true);
    section(text, "Notes", notes(), false);
    return text.toString();
  }

  private static void section(
      StringBuilder text, String title, List<String> lines, boolean numbered) {
    if (!lines.isEmpty()) {
      text.append('\n').append(title).append(":\n");
    }
    for (int i = 0; i < lines.size(); i++) {
      text.append(numbered ? "  " + (i + 1) + ". " : "  - ").append(lines.get(i)).append('\n');
    }
  }
}
