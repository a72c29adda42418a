package io.keystay.kafka.gate;

import java.time.Duration;
import org.apache.kafka.common.TopicPartition;

/**
 * One wait of one partition for a cut. A verdict on it says nothing about a later assignment.
 * Thread-safe.
 */
final class Hold {
  private final TopicPartition partition;
  private final long since = System.nanoTime();
  private volatile long lag;
  private volatile long logStart;
  private volatile boolean over;

  Hold(TopicPartition partition) {
    this.partition = partition;
  }

  TopicPartition partition() {
    return partition;
  }

  Duration age() {
    return Duration.ofNanos(System.nanoTime() - since);
  }

  /** Returns how many offsets of the partition wait to be read, as last measured. */
  long lag() {
    return lag;
  }

  void setLag(long lag) {
    this.lag = lag;
  }

  /** Lets the partition open, and tells the oldest offset that it still has. */
  void end(long logStart) {
    this.logStart = logStart;
    over = true;
  }

  boolean isOver() {
    return over;
  }

  long logStart() {
    return logStart;
  }
}
