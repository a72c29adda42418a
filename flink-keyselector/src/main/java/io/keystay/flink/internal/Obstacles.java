package io.keystay.flink.internal;

import io.keystay.flink.internal.compat.ChainedOperator;
import io.keystay.flink.internal.compat.TaskInternals;
import io.keystay.flink.internal.edge.TaskLayout;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.state.changelog.ChangelogStateBackendHandle;
import org.jspecify.annotations.Nullable;

/** The reasons that one operator can have to run as in stock Flink, each with the way out. */
final class Obstacles {
  // By name, since queryable state is deprecated.
  private static final ConfigOption<Boolean> QUERYABLE =
      ConfigOptions.key("queryable-state.enable").booleanType().defaultValue(false);

  private Obstacles() {}

  /**
   * Returns why the task's first operator needs Flink's ranges of key groups, or null.
   *
   * @param plainToo whether Keystay takes over the edges of a plain {@code keyBy}
   */
  static @Nullable String of(Environment task, TaskLayout layout, boolean plainToo) {
    ChainedOperator head = TaskInternals.headOperator(task);
    OperatorSubtaskState state = layout.restoredState();
    if (layout.jobHasLoops()) {
      return "The job has an iteration.";
    } else if (!layout.headIsKeyed()) {
      return "It has no keyed state.";
    } else if (layout.hasPlainKeyedInput() && !plainToo) {
      return "It has a plain keyBy, and keystay.keyed.edges is explicit.";
    } else if (layout.hasPlainKeyedInput() && layout.inputsAreUnaligned()) {
      return "It has a plain keyBy, whose unaligned checkpoints Flink restores by its own ranges."
          + " Use Keystay.keyBy, or turn unaligned checkpoints off.";
    } else if (layout.reinterprets()) {
      return "It is, or is chained to, an operator on a stream that is reinterpreted as keyed. Use"
          + " keyBy there.";
    } else if (!head.isStandard()) {
      return "It does not extend Flink's base classes for operators.";
    } else if (head.hasAsyncState()) {
      return "It has async state.";
    } else if (head.writesRawKeyedState()) {
      return "It has raw keyed state.";
    } else if (task.getTaskManagerInfo().getConfiguration().get(QUERYABLE)) {
      return "Queryable state is on, and Flink sends each query to the subtask of its own range.";
    } else if (state.getRawKeyedState().hasState()
        || state.getManagedKeyedState().stream()
            .anyMatch(ChangelogStateBackendHandle.class::isInstance)) {
      return "Its snapshot has heap timers or a changelog. Keystay takes over from the next one.";
    }
    return null;
  }
}
