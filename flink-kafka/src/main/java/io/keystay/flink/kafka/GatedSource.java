package io.keystay.flink.kafka;

import static org.apache.flink.util.Preconditions.checkArgument;

import java.io.IOException;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.KafkaSourceOptions;
import org.apache.flink.connector.kafka.source.enumerator.KafkaSourceEnumState;
import org.apache.flink.connector.kafka.source.split.KafkaPartitionSplit;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.datastream.DataStreamSource;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.FlinkRuntimeException;

/**
 * Reads a {@link KafkaSource} so that a topic can grow under it, however far behind the job is.
 *
 * <pre>{@code
 * DataStream<Order> orders = GatedSource.from(env, source, watermarks, "orders");
 * }</pre>
 *
 * <p>A key that moves has older records in an old partition and newer ones in a new partition. The
 * gate holds the new partition back until a checkpoint has covered the older records, and holds the
 * watermark back so that the wait makes no record late. A growth therefore need not wait for the
 * job. The state is that of the Kafka source, so a job can take up or drop the gate with a
 * savepoint.
 */
public final class GatedSource {
  private GatedSource() {}

  /**
   * Takes the place of {@code env.fromSource(source, watermarks, name)}. Configure checkpoints
   * first.
   *
   * @param source a source that reads all partitions of its topics
   * @throws IllegalArgumentException if the gate could not keep the order or would never open: with
   *     no checkpoints or unaligned ones, a bounded source, no partition discovery, or watermark
   *     alignment
   */
  public static <T> DataStreamSource<T> from(
      StreamExecutionEnvironment env,
      KafkaSource<T> source,
      WatermarkStrategy<T> watermarks,
      String name) {
    Map<String, String> settings = settingsOf(source);
    checkArgument(
        env.getCheckpointConfig().isCheckpointingEnabled(),
        "The gate opens on checkpoints. Set execution.checkpointing.interval before adding it.");
    checkArgument(
        !env.getCheckpointConfig().isUnalignedCheckpointsEnabled(),
        "An unaligned checkpoint overtakes records, so it cannot tell the gate that they have been"
            + " processed. Set execution.checkpointing.unaligned.enabled to false.");
    checkArgument(
        source.getBoundedness() == Boundedness.CONTINUOUS_UNBOUNDED,
        "The gate needs an unbounded source. Remove setBounded.");
    checkArgument(
        Configuration.fromMap(settings).get(KafkaSourceOptions.PARTITION_DISCOVERY_INTERVAL_MS) > 0,
        "The source would never find new partitions. Set partition.discovery.interval.ms above 0.");
    checkArgument(
        !watermarks.getAlignmentParameters().isEnabled(),
        "Watermark alignment could pause the partitions that the gate waits for. Remove it.");

    UUID id = UUID.randomUUID();
    return env.fromSource(
        new Gated<>(source, settings, id),
        new CappedWatermarks<>(watermarks, id),
        name,
        source.getProducedType());
  }

  /** The source shows its settings to its own package alone. */
  private static Map<String, String> settingsOf(KafkaSource<?> source) {
    try {
      Method getter = KafkaSource.class.getDeclaredMethod("getConfiguration");
      getter.setAccessible(true);
      return new HashMap<>(((Configuration) getter.invoke(source)).toMap());
    } catch (ReflectiveOperationException e) {
      throw new FlinkRuntimeException("The gate does not fit this release of the connector", e);
    }
  }

  /** The Kafka source, with a gate round its readers and its enumerator. */
  private record Gated<T>(KafkaSource<T> source, Map<String, String> settings, UUID id)
      implements Source<T, KafkaPartitionSplit, KafkaSourceEnumState> {
    @Override
    public SourceReader<T, KafkaPartitionSplit> createReader(SourceReaderContext context)
        throws Exception {
      return new GatedReader<>(source.createReader(context), context, WatermarkCaps.of(id));
    }

    @Override
    public SplitEnumerator<KafkaPartitionSplit, KafkaSourceEnumState> createEnumerator(
        SplitEnumeratorContext<KafkaPartitionSplit> context) {
      return new GatedEnumerator(source.createEnumerator(context), context, settings);
    }

    @Override
    public SplitEnumerator<KafkaPartitionSplit, KafkaSourceEnumState> restoreEnumerator(
        SplitEnumeratorContext<KafkaPartitionSplit> context, KafkaSourceEnumState state)
        throws IOException {
      return new GatedEnumerator(source.restoreEnumerator(context, state), context, settings);
    }

    @Override
    public Boundedness getBoundedness() {
      return source.getBoundedness();
    }

    @Override
    public SimpleVersionedSerializer<KafkaPartitionSplit> getSplitSerializer() {
      return source.getSplitSerializer();
    }

    @Override
    public SimpleVersionedSerializer<KafkaSourceEnumState> getEnumeratorCheckpointSerializer() {
      return source.getEnumeratorCheckpointSerializer();
    }
  }
}
