package io.keystay.flink.job;

import io.keystay.testkit.flink.FlinkCluster;
import org.apache.flink.util.function.FunctionUtils;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/** Gives a test's constructor the one cluster for all tests that do it no harm. */
public final class SharedCluster implements ParameterResolver {
  private static final int TASK_MANAGERS = 6;

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return parameter.getParameter().getType() == FlinkCluster.class;
  }

  @Override
  public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
    return context
        .getRoot()
        .getStore(ExtensionContext.Namespace.GLOBAL)
        .getOrComputeIfAbsent(
            SharedCluster.class,
            FunctionUtils.uncheckedFunction(unused -> FlinkCluster.start(TASK_MANAGERS)));
  }
}
