package io.keystay.flink.internal.compat;

import java.util.Optional;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.streaming.api.graph.StreamConfig;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.AbstractStreamOperatorV2;

/** One operator of a running task, and how it uses keyed state. */
public final class ChainedOperator {
  private final Object operator;

  ChainedOperator(Object operator) {
    this.operator = operator;
  }

  /** Returns whether it extends one of Flink's base classes. Nothing is known of any other. */
  public boolean isStandard() {
    return operator instanceof AbstractStreamOperator
        || operator instanceof AbstractStreamOperatorV2;
  }

  /** Returns the operator's id if it is known to have keyed state. */
  public Optional<OperatorID> idIfKeyed(ClassLoader classLoader) {
    return Optional.of(operator)
        .filter(unused -> isStandard())
        .map(standard -> (StreamConfig) Reflection.get(standard, "config"))
        .filter(config -> config.getStateKeySerializer(classLoader) != null)
        .map(StreamConfig::getOperatorID);
  }

  /** An operator that writes raw keyed state must say so, but it tells only its own base class. */
  public boolean writesRawKeyedState() {
    return isStandard() && (boolean) Reflection.call(operator, "isUsingCustomRawKeyedState");
  }

  /** The base classes of async state have had several names, all in packages of this name. */
  public boolean hasAsyncState() {
    return Reflection.classesOf(operator)
        .anyMatch(type -> type.getPackageName().contains(".asyncprocessing"));
  }
}
