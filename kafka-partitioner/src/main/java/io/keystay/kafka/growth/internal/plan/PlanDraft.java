package io.keystay.kafka.growth.internal.plan;

import io.keystay.kafka.growth.plan.GrowthStep;
import io.keystay.kafka.internal.client.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;

/** A plan as a planner builds it. */
public final class PlanDraft {
  /** A step, and the work that it stands for. */
  public record Action(GrowthStep step, BiConsumer<Connection, Reporter> work) {}

  private final String summary;
  private final List<String> findings = new ArrayList<>();
  private final List<Action> actions = new ArrayList<>();
  private final List<String> notes = new ArrayList<>();
  private Runnable cleanUp = () -> {};

  public PlanDraft(String summary) {
    this.summary = summary;
  }

  public PlanDraft finding(String sentence) {
    findings.add(sentence);
    return this;
  }

  /** Adds a step. Its work must be safe to kill at any point and to plan again. */
  public PlanDraft step(
      GrowthStep.Kind kind, String description, BiConsumer<Connection, Reporter> work) {
    actions.add(new Action(new GrowthStep(kind, description), work));
    return this;
  }

  public PlanDraft note(String sentence) {
    notes.add(sentence);
    return this;
  }

  /** Sets what closes whatever the steps share, however they end. */
  public PlanDraft finallyDo(Runnable action) {
    cleanUp = action;
    return this;
  }

  public String summary() {
    return summary;
  }

  public List<String> findings() {
    return List.copyOf(findings);
  }

  public List<Action> actions() {
    return List.copyOf(actions);
  }

  public List<String> notes() {
    return List.copyOf(notes);
  }

  public void cleanUp() {
    cleanUp.run();
  }
}
