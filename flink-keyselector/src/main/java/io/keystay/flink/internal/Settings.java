package io.keystay.flink.internal;

import io.keystay.flink.internal.compat.FlinkVersion;
import java.util.Optional;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.configuration.StateChangelogOptions;
import org.apache.flink.runtime.state.StateBackendLoader;

/** The settings under which Keystay cannot keep state in place. */
public final class Settings {
  /** The type of the backend that holds the state. */
  public static final ConfigOption<String> STATE_BACKEND =
      ConfigOptions.key("keystay.state.backend")
          .stringType()
          .defaultValue(StateBackendLoader.HASHMAP_STATE_BACKEND_NAME)
          .withDescription("The backend that holds the state: hashmap or rocksdb.");

  /** Which keyed edges Keystay serves. */
  enum Edges {
    ALL,
    EXPLICIT
  }

  static final ConfigOption<Edges> KEYED_EDGES =
      ConfigOptions.key("keystay.keyed.edges").enumType(Edges.class).defaultValue(Edges.ALL);

  /** By name, since the option's class is missing from a job that does not use RocksDB. */
  public static final String TIMER_SERVICE = "state.backend.rocksdb.timer-service.factory";

  private Settings() {}

  /** Throws if a job that asks for Keystay in its code would not get it. */
  public static void check(ReadableConfig config) {
    FlinkVersion.check();
    Optional<String> obstacle = obstacleIn(config);
    if (obstacle.isPresent()) {
      throw new IllegalConfigurationException(obstacle.get());
    }
  }

  /** Returns what rules Keystay out for the whole job, with the way to remove it. */
  static Optional<String> obstacleIn(ReadableConfig config) {
    if (config.get(ExecutionOptions.RUNTIME_MODE) == RuntimeExecutionMode.BATCH) {
      return unsupported("batch mode", ExecutionOptions.RUNTIME_MODE.key(), "STREAMING");
    }
    if (config.get(StateChangelogOptions.ENABLE_STATE_CHANGE_LOG)) {
      return unsupported(
          "the state changelog", StateChangelogOptions.ENABLE_STATE_CHANGE_LOG.key(), "false");
    }
    if (config.get(CheckpointingOptions.FILE_MERGING_ENABLED)) {
      return unsupported(
          "checkpoint file merging", CheckpointingOptions.FILE_MERGING_ENABLED.key(), "false");
    }
    if (isRocksDb(config)) {
      // Heap timers beside RocksDB are raw keyed state, which the JobManager cuts by stock range.
      return "heap".equalsIgnoreCase(config.toMap().get(TIMER_SERVICE))
          ? unsupported("RocksDB with heap timers", TIMER_SERVICE, "ROCKSDB")
          : Optional.empty();
    }
    String type = config.get(STATE_BACKEND);
    return type.equalsIgnoreCase(StateBackendLoader.HASHMAP_STATE_BACKEND_NAME)
        ? Optional.empty()
        : Optional.of(
            "Keystay cannot wrap the state backend '%s'. Use hashmap or rocksdb.".formatted(type));
  }

  static boolean isRocksDb(ReadableConfig config) {
    return config
        .get(STATE_BACKEND)
        .equalsIgnoreCase(StateBackendLoader.ROCKSDB_STATE_BACKEND_NAME);
  }

  private static Optional<String> unsupported(String what, String setting, String value) {
    return Optional.of(
        "Keystay does not support %s. Set %s to %s.".formatted(what, setting, value));
  }
}
