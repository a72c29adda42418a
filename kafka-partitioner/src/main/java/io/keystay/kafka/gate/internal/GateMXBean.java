package io.keystay.kafka.gate.internal;

/** The metrics of one gated consumer. JMX needs the interface to be public. */
public interface GateMXBean {
  /** Returns how many of the consumer's partitions wait for a cut. */
  int getHeldPartitions();

  /** Returns how many records wait in those partitions. */
  long getHeldLag();

  /** Returns for how long the longest of those has been held by this consumer. */
  long getHeldMillis();

  /** Returns how many records the consumer has found outside their key's home. */
  long getMisplacedRecords();
}
