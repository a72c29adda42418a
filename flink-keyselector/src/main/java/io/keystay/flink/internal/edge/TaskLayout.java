package io.keystay.flink.internal.edge;

import io.keystay.flink.internal.assignment.Vertex;
import io.keystay.flink.internal.compat.TaskInternals;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.runtime.checkpoint.InflightDataRescalingDescriptor;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.streaming.api.graph.NonChainedOutput;
import org.apache.flink.streaming.api.graph.StreamConfig;
import org.apache.flink.streaming.api.graph.StreamEdge;
import org.apache.flink.streaming.runtime.partitioner.KeyGroupStreamPartitioner;
import org.apache.flink.streaming.runtime.partitioner.StreamPartitioner;

/** A task's edges and operators, none of which Flink tells a state backend. */
public final class TaskLayout {
  private final Environment task;
  private final StreamConfig config;
  private final ClassLoader classLoader;
  private final List<StreamEdge> inputs;
  private final List<NonChainedOutput> outputs;

  /** Reads the layout of a task whose operators have been made. */
  public TaskLayout(Environment task) {
    this.task = task;
    this.config = new StreamConfig(task.getTaskConfiguration());
    this.classLoader = task.getUserCodeClassLoader().asClassLoader();
    this.inputs = config.getInPhysicalEdges(classLoader);
    this.outputs = config.getVertexNonChainedOutputs(classLoader);
  }

  /** Returns the task's place in the job's graph. */
  public Vertex vertex() {
    return new Vertex(
        Arrays.stream(task.getAllInputGates())
            .map(gate -> gate.getChannel(0).getPartitionId().getPartitionId())
            .map(partition -> partition.getIntermediateDataSetID().toString())
            .toList(),
        outputs.stream()
            .filter(output -> output.getPartitioner().isPointwise())
            .map(output -> output.getDataSetId().toString())
            .toList(),
        reinterprets());
  }

  /** Returns whether some input comes through a {@code keyBy}, Keystay's or a plain one. */
  public boolean hasKeyedInput() {
    return inputPartitioners().anyMatch(TaskLayout::isKeyBy);
  }

  /** Returns whether some input comes through a plain {@code keyBy}. */
  public boolean hasPlainKeyedInput() {
    return inputPartitioners().anyMatch(TaskLayout::isPlainKeyBy);
  }

  /** Returns whether some input keeps the partitioning that its records had before. */
  public boolean hasForwardInput() {
    return inputPartitioners().anyMatch(StreamPartitioner::isPointwise);
  }

  /** Returns whether checkpoints may save records in flight on the task's inputs. */
  public boolean inputsAreUnaligned() {
    return TaskInternals.checkpointsAreUnaligned(task)
        && inputs.stream().anyMatch(StreamEdge::supportsUnalignedCheckpoints);
  }

  /** Returns whether the snapshot being restored may have records on their way to this task. */
  public boolean restoresRecordsInFlight() {
    return restoredState().getInputChannelState().hasState()
        || !InflightDataRescalingDescriptor.NO_RESCALE.equals(
            task.getTaskStateManager().getInputRescalingDescriptor());
  }

  /** Returns whether the job iterates, which Flink 1.20 does with tasks that have no backend. */
  public boolean jobHasLoops() {
    return config.isGraphContainingLoops();
  }

  /** Returns the first operator of the chain, the only one that can be behind a {@code keyBy}. */
  public OperatorID head() {
    return config.getOperatorID();
  }

  /** A backend learns which operator of the chain is asking only from its description. */
  public boolean isHead(String operatorDescription) {
    return operatorDescription.contains(head().toString());
  }

  /** Returns false for a sink, say, which may be behind a {@code keyBy} and yet have no key. */
  public boolean headIsKeyed() {
    return config.getStateKeySerializer(classLoader) != null;
  }

  /** Returns what the JobManager gave the first operator to restore. */
  public OperatorSubtaskState restoredState() {
    return task.getTaskStateManager()
        .getSubtaskJobManagerRestoredState(head())
        .orElseGet(() -> OperatorSubtaskState.builder().build());
  }

  /** Returns whether an operator has keyed state for records that no keyBy sent straight to it. */
  public boolean reinterprets() {
    return (headIsKeyed() && !inputPartitioners().allMatch(p -> isKeyBy(p) || p.isBroadcast()))
        || TaskInternals.operators(task).stream()
            .flatMap(operator -> operator.idIfKeyed(classLoader).stream())
            .anyMatch(id -> !id.equals(head()));
  }

  List<NonChainedOutput> outputs() {
    return outputs;
  }

  /** Returns the indexes of the inputs that come through {@code Keystay.keyBy}. */
  List<Integer> keystayGates() {
    return IntStream.range(0, inputs.size())
        .filter(gate -> inputs.get(gate).getPartitioner() instanceof OwnerPartitioner)
        .boxed()
        .toList();
  }

  /** A subclass may route in some way of its own. */
  static boolean isPlainKeyBy(StreamPartitioner<?> partitioner) {
    return partitioner.getClass() == KeyGroupStreamPartitioner.class;
  }

  private static boolean isKeyBy(StreamPartitioner<?> partitioner) {
    return partitioner instanceof OwnerPartitioner || isPlainKeyBy(partitioner);
  }

  private Stream<StreamPartitioner<?>> inputPartitioners() {
    return inputs.stream().map(StreamEdge::getPartitioner);
  }
}
