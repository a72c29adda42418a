package io.keystay.flink.job;

import io.keystay.testkit.flink.FlinkJob;
import org.apache.flink.core.execution.SavepointFormatType;

/** What a new job can start from. */
public enum Snapshot {
  CHECKPOINT,
  CANONICAL,
  NATIVE;

  public String take(FlinkJob job) throws Exception {
    return this == CHECKPOINT
        ? job.checkpoint()
        : job.savepoint(SavepointFormatType.valueOf(name()));
  }
}
