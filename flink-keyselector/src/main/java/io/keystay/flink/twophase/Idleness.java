package io.keystay.flink.twophase;

import org.apache.flink.streaming.runtime.streamrecord.RecordAttributes;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;

/**
 * Carries idleness from the first phase, across the merge, to the operators beyond.
 *
 * <p>The first phase cannot simply declare itself idle. When its input resumes, the merge would
 * follow the watermark of whichever subtask it hears from first, and drop the others' parts as
 * late. So the first phase always counts as active, and reports its true status as a record
 * attribute. That is the only other signal that Flink broadcasts in order with records, and Flink
 * combines it as idleness needs: true while any channel says so.
 */
final class Idleness {
  private Idleness() {}

  static RecordAttributes encode(WatermarkStatus status) {
    return new RecordAttributes(status.isActive());
  }

  static WatermarkStatus decode(RecordAttributes attributes) {
    return attributes.isBacklog() ? WatermarkStatus.ACTIVE : WatermarkStatus.IDLE;
  }
}
