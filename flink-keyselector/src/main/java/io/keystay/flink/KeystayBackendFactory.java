package io.keystay.flink;

import io.keystay.flink.internal.KeystayStateBackend;
import io.keystay.flink.internal.Settings;
import java.io.IOException;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateBackendFactory;

/**
 * The state backend that keeps the state of every keyed operator in place when the job is rescaled.
 * {@link Keystay#configure} sets it up, and so do these lines of a configuration file:
 *
 * <pre>
 * state.backend.type: io.keystay.flink.KeystayBackendFactory
 * keystay.state.backend: rocksdb
 * jobmanager.scheduler: adaptive
 * execution.state-recovery.from-local: true
 * </pre>
 */
public final class KeystayBackendFactory implements StateBackendFactory<StateBackend> {
  /** The backend that holds the state: {@code hashmap} or {@code rocksdb}. */
  public static final ConfigOption<String> STATE_BACKEND = Settings.STATE_BACKEND;

  /** Flink calls this. */
  public KeystayBackendFactory() {}

  @Override
  public StateBackend createFromConfig(ReadableConfig config, ClassLoader classLoader)
      throws IOException {
    return new KeystayStateBackend(config, classLoader);
  }
}
