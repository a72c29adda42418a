package io.keystay.flink.internal.edge;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.streaming.api.graph.StreamConfig;
import org.apache.flink.streaming.api.graph.StreamEdge;
import org.apache.flink.streaming.runtime.partitioner.StreamPartitioner;

/**
 * What a task's {@link StreamConfig} says of its edges and its first operator, none of which Flink
 * tells a state backend. An edge is named by its data set, which both of its ends know.
 */
public final class TaskLayout {
  private final Environment task;
  private final StreamConfig config;
  private final ClassLoader classLoader;

  public TaskLayout(Environment task) {
    this.task = task;
    this.config = new StreamConfig(task.getTaskConfiguration());
    this.classLoader = task.getUserCodeClassLoader().asClassLoader();
  }

  /** Returns the outgoing Keystay edges, in the order in which the task sets them up. */
  List<String> keystayOutputs() {
    return config.getVertexNonChainedOutputs(classLoader).stream()
        .filter(output -> output.getPartitioner() instanceof OwnerPartitioner)
        .map(output -> output.getDataSetId().toString())
        .toList();
  }

  /** Returns the incoming edges of every kind. */
  public List<String> inputs() {
    return Arrays.stream(task.getAllInputGates())
        .map(gate -> gate.getChannel(0).getPartitionId().getPartitionId())
        .map(partition -> partition.getIntermediateDataSetID().toString())
        .toList();
  }

  public boolean hasKeystayInput() {
    return inputPartitioners().anyMatch(OwnerPartitioner.class::isInstance);
  }

  /** Returns whether some input is neither Keystay's nor a broadcast. */
  public boolean hasStockInput() {
    return inputPartitioners().anyMatch(p -> !(p instanceof OwnerPartitioner) && !p.isBroadcast());
  }

  public OperatorID head() {
    return config.getOperatorID();
  }

  /** A backend learns which operator of the chain is asking only from its description. */
  public boolean isHead(String operatorDescription) {
    return operatorDescription.contains(head().toString());
  }

  public boolean headIsKeyed() {
    return config.getStateKeySerializer(classLoader) != null;
  }

  private Stream<StreamPartitioner<?>> inputPartitioners() {
    return config.getInPhysicalEdges(classLoader).stream().map(StreamEdge::getPartitioner);
  }
}
