package io.keystay.flink.internal.assignment;

import java.io.Serializable;
import java.util.List;

/**
 * A chain of operators, by its edges. An edge is named by its data set, which both ends know.
 *
 * @param forwardOutputs the outputs that keep the partitioning of the records
 * @param reinterprets whether an operator has keyed state without a {@code keyBy} of its own, and
 *     so counts on the ranges of a {@code keyBy} further up
 */
public record Vertex(List<String> inputs, List<String> forwardOutputs, boolean reinterprets)
    implements Serializable {}
