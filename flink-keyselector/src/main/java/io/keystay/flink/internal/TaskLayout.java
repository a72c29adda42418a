package io.keystay.flink.internal;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.taskmanager.RuntimeEnvironment;
import org.apache.flink.runtime.taskmanager.Task;
import org.apache.flink.streaming.api.graph.StreamConfig;
import org.apache.flink.streaming.api.graph.StreamEdge;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.AbstractStreamOperatorV2;
import org.apache.flink.streaming.runtime.partitioner.StreamPartitioner;
import org.apache.flink.streaming.runtime.tasks.StreamTask;

/**
 * What a task's {@link StreamConfig} says of its edges and its first operator, none of which Flink
 * tells a state backend. An edge is named by its data set, which both of its ends know.
 */
final class TaskLayout {
  private final Environment task;
  private final StreamConfig config;
  private final ClassLoader classLoader;

  TaskLayout(Environment task) {
    this.task = task;
    this.config = new StreamConfig(task.getTaskConfiguration());
    this.classLoader = task.getUserCodeClassLoader().asClassLoader();
  }

  /** Returns the outgoing Keystay edges, in the order in which the task sets them up. */
  List<String> keystayOutputs() {
    return config.getVertexNonChainedOutputs(classLoader).stream()
        .filter(output -> output.getPartitioner() instanceof TablePartitioner)
        .map(output -> output.getDataSetId().toString())
        .toList();
  }

  /** Returns the incoming edges of every kind. */
  List<String> inputs() {
    return Arrays.stream(task.getAllInputGates())
        .map(gate -> gate.getChannel(0).getPartitionId().getPartitionId())
        .map(partition -> partition.getIntermediateDataSetID().toString())
        .toList();
  }

  boolean hasKeystayInput() {
    return inputPartitioners().anyMatch(TablePartitioner.class::isInstance);
  }

  /** Returns whether some input is neither Keystay's nor a broadcast. */
  boolean hasStockInput() {
    return inputPartitioners().anyMatch(p -> !(p instanceof TablePartitioner) && !p.isBroadcast());
  }

  OperatorID head() {
    return config.getOperatorID();
  }

  /** A backend learns which operator of the chain is asking only from its description. */
  boolean isHead(String operatorDescription) {
    return operatorDescription.contains(head().toString());
  }

  boolean headIsKeyed() {
    return config.getStateKeySerializer(classLoader) != null;
  }

  /** An operator that writes raw keyed state must say so, but it tells only its own base class. */
  boolean headWritesRawKeyedState() {
    Object container = Hidden.get(RuntimeEnvironment.class, "containingTask", task);
    Object streamTask = Hidden.get(Task.class, "invokable", container);
    Object operator = Hidden.get(StreamTask.class, "mainOperator", streamTask);
    return Stream.of(AbstractStreamOperator.class, AbstractStreamOperatorV2.class)
        .filter(base -> base.isInstance(operator))
        .anyMatch(base -> (boolean) Hidden.call(base, "isUsingCustomRawKeyedState", operator));
  }

  private Stream<StreamPartitioner<?>> inputPartitioners() {
    return config.getInPhysicalEdges(classLoader).stream().map(StreamEdge::getPartitioner);
  }
}
