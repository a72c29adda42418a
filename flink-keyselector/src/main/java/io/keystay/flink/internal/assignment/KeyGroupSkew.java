package io.keystay.flink.internal.assignment;

import java.util.Locale;
import java.util.Optional;
import org.apache.flink.configuration.PipelineOptions;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;

/** The imbalance that is left when key groups do not divide evenly among subtasks. */
public record KeyGroupSkew(int keyGroups, int parallelism) {
  private static final double TOLERATED = 1.1;
  // With this many, the skew is tolerable at the present parallelism and every lower one.
  private static final int AMPLE_GROUPS_PER_SUBTASK = 10;

  public double fullestOverMean() {
    double mean = (double) keyGroups / parallelism;
    return Math.ceil(mean) / mean;
  }

  public Optional<String> advice() {
    if (fullestOverMean() <= TOLERATED) {
      return Optional.empty();
    }
    int perSubtask =
        Math.min(
            AMPLE_GROUPS_PER_SUBTASK,
            KeyGroupRangeAssignment.UPPER_BOUND_MAX_PARALLELISM / parallelism);
    return Optional.of(
        String.format(
            Locale.ROOT,
            "With %d key groups at parallelism %d, the fullest subtask has %.2f times the mean. Set"
                + " %s to %d for a job that starts without state; a snapshot fixes that setting, so"
                + " give this job a parallelism that divides %1$d.",
            keyGroups,
            parallelism,
            fullestOverMean(),
            PipelineOptions.MAX_PARALLELISM.key(),
            perSubtask * parallelism));
  }
}
