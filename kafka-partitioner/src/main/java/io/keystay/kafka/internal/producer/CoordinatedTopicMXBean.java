package io.keystay.kafka.internal.producer;

/** One coordinated producer's metrics for one topic. JMX requires this interface to be public. */
public interface CoordinatedTopicMXBean {
  /** Returns the partitions that the producer uses. */
  int getActivePartitions();

  /** Returns the partitions that the topic has beyond those. */
  int getUnusedPartitions();

  /** Returns whether a cutover holds sends to the topic now. */
  boolean isPaused();

  /** Returns for how long sends have been held, summed over the sending threads. */
  long getPausedMillis();

  /** Returns the records that have been sent and not yet acknowledged. */
  long getRecordsInFlight();
}
