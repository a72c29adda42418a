package io.keystay.flink;

import io.keystay.flink.internal.KeystayStateBackend;
import io.keystay.flink.internal.Settings;
import java.io.IOException;
import java.util.Locale;
import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.runtime.state.StateBackend;
import org.apache.flink.runtime.state.StateBackendFactory;

/**
 * The state backend that {@link Keystay#keyBy} needs. {@link Keystay#configure} sets it up, and so
 * do these lines of a configuration file:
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
  public static final ConfigOption<String> STATE_BACKEND =
      ConfigOptions.key("keystay.state.backend")
          .stringType()
          .defaultValue("hashmap")
          .withDescription("The backend that holds the state: hashmap or rocksdb.");

  /** Flink calls this. */
  public KeystayBackendFactory() {}

  @Override
  public StateBackend createFromConfig(ReadableConfig config, ClassLoader classLoader)
      throws IOException {
    check(config);
    return new KeystayStateBackend(
        typeOf(config), config.getOptional(STATE_BACKEND).isPresent(), config, classLoader);
  }

  static void check(ReadableConfig config) {
    Settings.check(config);
    String type = typeOf(config);
    if (!Set.of("hashmap", "rocksdb").contains(type)) {
      throw new IllegalConfigurationException(
          "Keystay cannot wrap the state backend '%s'. Use hashmap or rocksdb.", type);
    }
    if (type.equals("rocksdb")) {
      Settings.checkRocksDb(config);
    }
  }

  private static String typeOf(ReadableConfig config) {
    return config.get(STATE_BACKEND).toLowerCase(Locale.ROOT);
  }
}
