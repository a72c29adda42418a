package io.keystay.kafka.growth;

import io.keystay.kafka.internal.Connection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/**
 * What a growth would do, worked out without writing anything. It holds no connection, and {@link
 * #toString()} describes it for a dry run.
 *
 * <p>A plan describes the cluster at one moment, so run it soon and once. After a failure or a
 * kill, make a new plan: it finishes what the last one began.
 */
public final class GrowthPlan {
  private record Step(String description, BiConsumer<Connection, GrowthListener> action) {}

  private final Map<String, ?> clientConfig;
  private final String summary;
  private final List<String> findings;
  private final List<Step> steps;
  private final List<String> notes;

  private GrowthPlan(Builder builder) {
    clientConfig = builder.clientConfig;
    summary = builder.summary;
    findings = List.copyOf(builder.findings);
    steps = List.copyOf(builder.steps);
    notes = List.copyOf(builder.notes);
  }

  static Builder builder(Map<String, ?> clientConfig, String summary) {
    return new Builder(clientConfig, summary);
  }

  /** Returns one sentence that says what grows, and by how much. */
  public String summary() {
    return summary;
  }

  /** Returns what the checks found. */
  public List<String> findings() {
    return findings;
  }

  /** Returns what {@link #execute} does, in order. It is empty if nothing is left to do. */
  public List<String> steps() {
    return steps.stream().map(Step::description).toList();
  }

  /** Returns what the operator has to know or do. */
  public List<String> notes() {
    return notes;
  }

  /**
   * Runs the steps, and returns when the last has ended.
   *
   * @throws GrowthRefusedException if a step finds that it is not safe to go on
   * @throws org.apache.kafka.common.KafkaException if the cluster fails a request, or the thread is
   *     interrupted
   */
  public void execute(GrowthListener listener) {
    try (Connection kafka = Connection.open(clientConfig)) {
      for (int index = 0; index < steps.size(); index++) {
        listener.onStep(index, steps.get(index).description());
        steps.get(index).action().accept(kafka, listener);
      }
    }
  }

  /** Returns the plan as lines of text. It never includes client settings. */
  @Override
  public String toString() {
    var text = new StringBuilder(summary).append('\n');
    section(text, "Found", findings, false);
    section(text, "Steps", steps(), true);
    section(text, "Notes", notes, false);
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

  static final class Builder {
    private final Map<String, ?> clientConfig;
    private final String summary;
    private final List<String> findings = new ArrayList<>();
    private final List<Step> steps = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();

    private Builder(Map<String, ?> clientConfig, String summary) {
      this.clientConfig = new HashMap<>(clientConfig);
      this.summary = summary;
    }

    Builder finding(String sentence) {
      findings.add(sentence);
      return this;
    }

    /** Adds a step. The action must be safe to kill at any point and to plan again. */
    Builder step(String description, BiConsumer<Connection, GrowthListener> action) {
      steps.add(new Step(description, action));
      return this;
    }

    Builder note(String sentence) {
      notes.add(sentence);
      return this;
    }

    GrowthPlan build() {
      return new GrowthPlan(this);
    }
  }
}
