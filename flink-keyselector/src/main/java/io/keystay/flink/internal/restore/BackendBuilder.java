package io.keystay.flink.internal.restore;

import java.util.List;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedStateBackendParametersImpl;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateBackend.KeyedStateBackendParameters;

/**
 * Makes stock backends for a subtask whose key groups have gaps between them.
 *
 * @param range from its first group to its last, since a stock backend takes nothing but one range
 */
public record BackendBuilder<K>(
    StateBackend backend, KeyedStateBackendParameters<K> parameters, KeyGroupRange range) {
  /** Returns a backend that holds all that is in the handles. */
  public AbstractKeyedStateBackend<K> restore(List<KeyedStateHandle> handles) throws Exception {
    return (AbstractKeyedStateBackend<K>)
        backend.createKeyedStateBackend(
            new KeyedStateBackendParametersImpl<>(
                parameters.getEnv(),
                parameters.getJobID(),
                parameters.getOperatorIdentifier(),
                parameters.getKeySerializer(),
                parameters.getNumberOfKeyGroups(),
                range,
                parameters.getKvStateRegistry(),
                parameters.getTtlTimeProvider(),
                parameters.getMetricGroup(),
                parameters.getCustomInitializationMetrics(),
                handles,
                parameters.getCancelStreamRegistry(),
                parameters.getManagedMemoryFraction()));
  }
}
