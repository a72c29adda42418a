package io.keystay.flink.internal;

import java.util.List;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyedStateBackendParametersImpl;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateBackend.KeyedStateBackendParameters;

/** Makes stock backends that span all key groups, since they take nothing but one range. */
public record FullRange<K>(StateBackend backend, KeyedStateBackendParameters<K> parameters) {
  /** Returns all key groups. */
  public KeyGroupRange range() {
    return KeyGroupRange.of(0, parameters.getNumberOfKeyGroups() - 1);
  }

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
                range(),
                parameters.getKvStateRegistry(),
                parameters.getTtlTimeProvider(),
                parameters.getMetricGroup(),
                parameters.getCustomInitializationMetrics(),
                handles,
                parameters.getCancelStreamRegistry(),
                parameters.getManagedMemoryFraction()));
  }
}
