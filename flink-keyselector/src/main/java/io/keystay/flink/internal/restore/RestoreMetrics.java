package io.keystay.flink.internal.restore;

import io.keystay.flink.internal.assignment.KeyGroupSkew;
import io.keystay.flink.internal.assignment.Ownership;
import java.util.concurrent.atomic.LongAdder;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.MetricGroup;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What one subtask's restore kept and fetched. Any thread may count bytes. */
public final class RestoreMetrics {
  private static final Logger LOG = LoggerFactory.getLogger(RestoreMetrics.class);

  private final LongAdder localBytes = new LongAdder();
  private final LongAdder remoteBytes = new LongAdder();
  private final LongAdder verifiedBytes = new LongAdder();
  private int kept;

  RestoreMetrics() {}

  /** Counts bytes that were read or linked from this slot's disk. */
  public void readLocally(long bytes) {
    localBytes.add(bytes);
  }

  /** Counts bytes that came from checkpoint storage. */
  public void readRemotely(long bytes) {
    remoteBytes.add(bytes);
  }

  /** Counts bytes on this slot's disk that were read only to check them. */
  public void verified(long bytes) {
    verifiedBytes.add(bytes);
  }

  static void publishObstacle(MetricGroup operator, String obstacle) {
    operator.addGroup("keystay").gauge("stockReason", constant(obstacle));
  }

  void kept(int keyGroups) {
    kept += keyGroups;
  }

  void publish(MetricGroup operator, Ownership ownership) {
    int gained = ownership.groups().cardinality() - kept;
    var skew = new KeyGroupSkew(ownership.keyGroups(), ownership.parallelism());
    MetricGroup group = operator.addGroup("keystay");
    group.gauge("keyGroupsKept", constant(kept));
    group.gauge("keyGroupsGained", constant(gained));
    group.gauge("bytesReadLocally", constant(localBytes.sum()));
    group.gauge("bytesReadRemotely", constant(remoteBytes.sum()));
    group.gauge("bytesVerified", constant(verifiedBytes.sum()));
    group.gauge("keyGroupSkew", constant(skew.fullestOverMean()));
    LOG.info(
        "Subtask {} of {} kept {} key groups and gained {}, reading {} bytes locally and {} remotely",
        ownership.subtask(),
        ownership.parallelism(),
        kept,
        gained,
        localBytes,
        remoteBytes);
    if (ownership.subtask() == 0) {
      skew.advice().ifPresent(LOG::warn);
    }
  }

  private static <T> Gauge<T> constant(T value) {
    return () -> value;
  }
}
