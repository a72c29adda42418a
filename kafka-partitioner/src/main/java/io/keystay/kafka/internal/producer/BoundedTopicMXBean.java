package io.keystay.kafka.internal.producer;

/** One producer's metrics for one bounded topic. JMX requires this interface to be public. */
public interface BoundedTopicMXBean {
  /** Returns the keyed records placed. */
  long getRecords();

  /** Returns the records that went elsewhere than their key's home. */
  long getSpilledRecords();

  /** Returns the recent load of the fullest partition over the mean. */
  double getPeakOverMean();
}
