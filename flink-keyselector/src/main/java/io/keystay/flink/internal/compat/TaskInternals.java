package io.keystay.flink.internal.compat;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.io.network.api.writer.RecordWriterDelegate;
import org.apache.flink.runtime.jobgraph.JobType;
import org.apache.flink.runtime.taskmanager.RuntimeEnvironment;
import org.apache.flink.runtime.taskmanager.Task;
import org.apache.flink.streaming.runtime.partitioner.KeyGroupStreamPartitioner;
import org.apache.flink.streaming.runtime.partitioner.StreamPartitioner;
import org.apache.flink.streaming.runtime.tasks.OperatorChain;
import org.apache.flink.streaming.runtime.tasks.StreamOperatorWrapper;
import org.apache.flink.streaming.runtime.tasks.StreamTask;

/** What Flink knows about a running task, and does not tell its state backend. */
public final class TaskInternals {
  private TaskInternals() {}

  /**
   * Returns false in a batch, and in the stand-in for a task that the State Processor API makes.
   */
  public static boolean isStreamingTask(Environment task) {
    return task instanceof RuntimeEnvironment && task.getJobType() == JobType.STREAMING;
  }

  /**
   * Returns the id of the execution graph, which all tasks share until the scheduler builds a new
   * one. Attempt numbers would not do: they differ among subtasks.
   */
  public static String executionGraphId(Environment task) {
    String attempt = task.getExecutionId().toString();
    return attempt.substring(0, attempt.indexOf('_'));
  }

  /** Flink 2.2 moved this setting from each task's configuration to the job's. */
  public static boolean checkpointsAreUnaligned(Environment task) {
    return task.getJobConfiguration().get(CheckpointingOptions.ENABLE_UNALIGNED)
        || task.getTaskConfiguration().get(CheckpointingOptions.ENABLE_UNALIGNED);
  }

  /** Returns whether the task is ending by a failure of its own, and not by being cancelled. */
  public static boolean isFailing(Environment task) {
    return streamTaskOf(task).isFailing() || containerOf(task).getFailureCause() != null;
  }

  /** Returns the first operator of the task's chain. */
  public static ChainedOperator headOperator(Environment task) {
    return new ChainedOperator(Reflection.get(streamTaskOf(task), "mainOperator"));
  }

  /** Returns all operators of the task's chain. */
  public static List<ChainedOperator> operators(Environment task) {
    var chain = (OperatorChain<?, ?>) Reflection.get(streamTaskOf(task), "operatorChain");
    List<ChainedOperator> operators = new ArrayList<>();
    for (StreamOperatorWrapper<?, ?> wrapper : chain.getAllOperators()) {
      operators.add(new ChainedOperator(wrapper.getStreamOperator()));
    }
    return operators;
  }

  /** Replaces the partitioner of an output. No record may have been sent yet. */
  public static void setPartitioner(
      Environment task, int output, StreamPartitioner<?> partitioner) {
    Reflection.set(writerOf(task, output), "channelSelector", partitioner);
  }

  /** Returns the partitioner with which the task has set up an output that is no broadcast. */
  public static StreamPartitioner<?> partitionerOf(Environment task, int output) {
    return (StreamPartitioner<?>) Reflection.get(writerOf(task, output), "channelSelector");
  }

  /** Returns how the partitioner of a plain {@code keyBy} finds a record's key. */
  @SuppressWarnings("unchecked") // The constructor takes no other type.
  public static <T> KeySelector<T, ?> keySelectorOf(KeyGroupStreamPartitioner<T, ?> partitioner) {
    return (KeySelector<T, ?>) Reflection.get(partitioner, "keySelector");
  }

  private static Object writerOf(Environment task, int output) {
    var writers = (RecordWriterDelegate<?>) Reflection.get(streamTaskOf(task), "recordWriter");
    return writers.getRecordWriter(output);
  }

  private static StreamTask<?, ?> streamTaskOf(Environment task) {
    return (StreamTask<?, ?>) Reflection.get(containerOf(task), "invokable");
  }

  private static Task containerOf(Environment task) {
    return (Task) Reflection.get(task, "containingTask");
  }
}
