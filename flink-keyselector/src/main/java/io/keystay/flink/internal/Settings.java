package io.keystay.flink.internal;

import io.keystay.flink.internal.compat.FlinkVersion;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.configuration.StateChangelogOptions;

/** Refuses the settings of Flink under which Keystay cannot keep state exact. */
public final class Settings {
  // By name, since the option's class is missing from a job that does not use RocksDB.
  private static final String TIMER_SERVICE = "state.backend.rocksdb.timer-service.factory";

  private Settings() {}

  /** Checks the running Flink's version, and the settings that matter on every backend. */
  public static void check(ReadableConfig config) {
    FlinkVersion.check();
    if (config.get(ExecutionOptions.RUNTIME_MODE) == RuntimeExecutionMode.BATCH) {
      throw new IllegalConfigurationException(
          "Keystay does not support batch mode. Set %s to STREAMING, or use a plain keyBy.",
          ExecutionOptions.RUNTIME_MODE.key());
    }
    requireOff(config, StateChangelogOptions.ENABLE_STATE_CHANGE_LOG, "the state changelog");
    requireOff(config, CheckpointingOptions.FILE_MERGING_ENABLED, "checkpoint file merging");
  }

  /** Heap timers beside RocksDB are raw keyed state, which the JobManager cuts by stock range. */
  public static void checkRocksDb(ReadableConfig config) {
    if ("heap".equalsIgnoreCase(config.toMap().get(TIMER_SERVICE))) {
      throw new IllegalConfigurationException(
          "Keystay does not support RocksDB with heap timers. Set %s to ROCKSDB.", TIMER_SERVICE);
    }
  }

  private static void requireOff(ReadableConfig config, ConfigOption<Boolean> option, String what) {
    if (config.get(option)) {
      throw new IllegalConfigurationException(
          "Keystay does not support %s. Set %s to false.", what, option.key());
    }
  }
}
