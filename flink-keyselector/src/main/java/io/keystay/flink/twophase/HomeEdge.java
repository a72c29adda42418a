package io.keystay.flink.twophase;

import io.keystay.flink.Keystay;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;

/**
 * The edge into the merge: Keystay's {@code keyBy} if the job is configured for it, else Flink's.
 *
 * <p>It reaches the internal partitioner to keep checkpoints aligned on this edge. A watermark
 * restored in flight would put the merge ahead of the first phase, which starts without one, and
 * the merge would drop parts whose records belong in the late-data output.
 */
final class HomeEdge {
  private HomeEdge() {}

  static <K, A> KeyedStream<Tuple3<K, long[], A>, K> from(
      DataStream<Tuple3<K, long[], A>> parts, TypeInformation<K> keyType) {
    KeyedStream<Tuple3<K, long[], A>, K> keyed =
        Keystay.isConfigured(parts.getExecutionEnvironment().getConfiguration())
            ? Keystay.keyBy(parts, Parts.key(), keyType)
            : parts.keyBy(Parts.key(), keyType);
    ((PartitionTransformation<?>) keyed.getTransformation())
        .getPartitioner()
        .disableUnalignedCheckpoints();
    return keyed;
  }
}
