package io.keystay.flink.internal;

import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.configuration.StateChangelogOptions;
import org.apache.flink.runtime.util.EnvironmentInformation;

/** Refuses the versions and settings of Flink under which Keystay cannot keep state exact. */
public final class Support {
  /** What to tell a user whose job has a Keystay edge but a stock backend. */
  public static final String NO_BACKEND =
      "Keystay.keyBy needs Keystay's state backend, in streaming mode. Call"
          + " Keystay.configure(config) before making the environment, or set"
          + " state.backend.type to io.keystay.flink.KeystayBackendFactory.";

  static final String NO_ASYNC_STATE =
      "Keystay does not support async state. Remove enableAsyncState(), or give this operator a"
          + " plain keyBy.";

  static final String NO_RECORDS_IN_FLIGHT =
      "Keystay cannot restore the in-flight records of an unaligned checkpoint. Restore an aligned"
          + " checkpoint or a savepoint.";

  // By name, since the option's class is missing from a job that does not use RocksDB.
  private static final String TIMER_SERVICE = "state.backend.rocksdb.timer-service.factory";

  private Support() {}

  /** Checks the running Flink's version, and the settings that matter on every backend. */
  public static void check(ReadableConfig config) {
    checkVersion(EnvironmentInformation.getVersion());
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

  static void checkVersion(String version) {
    if (!version.matches("2\\.[23]([.-].*)?")) {
      throw new IllegalConfigurationException(
          "Keystay relies on internals of Flink 2.2 and 2.3, and this is Flink %s. Run one of those,"
              + " or a release of Keystay that names this version.",
          version);
    }
  }

  private static void requireOff(ReadableConfig config, ConfigOption<Boolean> option, String what) {
    if (config.get(option)) {
      throw new IllegalConfigurationException(
          "Keystay does not support %s. Set %s to false.", what, option.key());
    }
  }
}
