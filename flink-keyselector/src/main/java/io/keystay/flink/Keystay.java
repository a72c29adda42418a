package io.keystay.flink;

import static org.apache.flink.configuration.JobManagerOptions.SCHEDULER;
import static org.apache.flink.configuration.StateBackendOptions.STATE_BACKEND;
import static org.apache.flink.configuration.StateRecoveryOptions.LOCAL_RECOVERY;

import io.keystay.flink.internal.Settings;
import io.keystay.flink.internal.compat.FlinkVersion;
import io.keystay.flink.internal.edge.KeyTypes;
import io.keystay.flink.internal.edge.KeystayKeyedStream;
import io.keystay.flink.internal.edge.OwnerPartitioner;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.api.java.typeutils.TypeExtractor;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.configuration.JobManagerOptions.SchedulerType;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * Keyed streams whose state stays where it is when the job is rescaled.
 *
 * <pre>{@code
 * Keystay.configure(config);
 * var env = StreamExecutionEnvironment.getExecutionEnvironment(config);
 * ...
 * Keystay.keyBy(orders, Order::customerId).process(new CustomerTotals());
 * }</pre>
 *
 * <p>Keys hash to key groups as in stock Flink. But a subtask owns any set of groups in place of a
 * range, so on a rescale each slot keeps what it has on local disk and only the fewest groups that
 * restore the balance move.
 */
public final class Keystay {
  private Keystay() {}

  /**
   * Wraps the job's state backend, and turns on the adaptive scheduler and local recovery unless
   * they are already set. Call it after choosing the backend and before making the environment.
   *
   * @return the same configuration
   * @throws IllegalConfigurationException if a setting rules Keystay out; the configuration is then
   *     unchanged
   */
  public static Configuration configure(Configuration config) {
    FlinkVersion.check();
    // An environment adds the deployment's config.yaml, which is where most jobs name a backend.
    ReadableConfig deployed =
        StreamExecutionEnvironment.getExecutionEnvironment(config.clone()).getConfiguration();
    Configuration settings = Configuration.fromMap(deployed.toMap());
    if (!isConfigured(settings)) {
      settings
          .getOptional(STATE_BACKEND)
          .ifPresent(type -> settings.set(KeystayBackendFactory.STATE_BACKEND, type));
    }
    Settings.check(settings);

    settings
        .getOptional(KeystayBackendFactory.STATE_BACKEND)
        .ifPresent(type -> config.set(KeystayBackendFactory.STATE_BACKEND, type));
    return config
        .set(STATE_BACKEND, KeystayBackendFactory.class.getName())
        .set(SCHEDULER, settings.getOptional(SCHEDULER).orElse(SchedulerType.Adaptive))
        .set(LOCAL_RECOVERY, settings.getOptional(LOCAL_RECOVERY).orElse(true));
  }

  /** Returns whether the configuration names Keystay's state backend, which keyBy needs. */
  public static boolean isConfigured(ReadableConfig config) {
    return config.get(STATE_BACKEND).equals(KeystayBackendFactory.class.getName());
  }

  /**
   * Takes the place of {@code stream.keyBy(selector)}. Keystay's backend serves a plain {@code
   * keyBy} too, but this one also while checkpoints are unaligned.
   *
   * @throws org.apache.flink.api.common.InvalidProgramException if the key's hash would differ
   *     between JVMs, as that of an enum or an array does
   * @throws IllegalConfigurationException if a setting of the job rules Keystay out
   */
  public static <T, K> KeyedStream<T, K> keyBy(DataStream<T> stream, KeySelector<T, K> selector) {
    return keyBy(stream, selector, TypeExtractor.getKeySelectorTypes(selector, stream.getType()));
  }

  /** Takes the place of {@code stream.keyBy(selector, keyType)}. */
  public static <T, K> KeyedStream<T, K> keyBy(
      DataStream<T> stream, KeySelector<T, K> selector, TypeInformation<K> keyType) {
    StreamExecutionEnvironment env = stream.getExecutionEnvironment();
    Settings.check(env.getConfiguration());
    // If the job names no backend, a session cluster may; then the tasks find out as they start.
    if (env.getConfiguration().getOptional(STATE_BACKEND).isPresent()
        && !isConfigured(env.getConfiguration())) {
      throw new IllegalConfigurationException(OwnerPartitioner.NO_BACKEND);
    }
    KeyTypes.requireStableHash(keyType);
    return new KeystayKeyedStream<>(stream, env.clean(selector), keyType);
  }
}
