package io.keystay.flink.internal.compat;

import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.AbstractStreamOperatorV2;

/** What Flink knows about a running task, and does not tell its state backend. */
public final class TaskInternals {
  private TaskInternals() {}

  /**
   * Returns the id of the execution graph, which all tasks share until the scheduler builds a new
   * one. Attempt numbers would not do: they differ among subtasks.
   */
  public static String executionGraphId(Environment task) {
    String attempt = task.getExecutionId().toString();
    return attempt.substring(0, attempt.indexOf('_'));
  }

  /** An operator that writes raw keyed state must say so, but it tells only its own base class. */
  public static boolean headWritesRawKeyedState(Environment task) {
    Object streamTask = Reflection.get(Reflection.get(task, "containingTask"), "invokable");
    Object operator = Reflection.get(streamTask, "mainOperator");
    return (operator instanceof AbstractStreamOperator
            || operator instanceof AbstractStreamOperatorV2)
        && (boolean) Reflection.call(operator, "isUsingCustomRawKeyedState");
  }
}
