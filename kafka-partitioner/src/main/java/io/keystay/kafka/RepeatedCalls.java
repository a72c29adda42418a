package io.keystay.kafka;

import org.jspecify.annotations.Nullable;

/**
 * Gives a 3.x client the same answer when it asks twice about one record. Thread-safe.
 *
 * <p>When a record opens a batch, those clients call {@code partition}, {@code onNewBatch} and
 * {@code partition} again, on one thread. A route that counts records would charge a partition for
 * one that it never got. The client also calls {@code onNewBatch} for records that name their own
 * partition, with no call before or after, so a repeat is recognized by its key's array too.
 */
final class RepeatedCalls {
  /** What {@link #earlierAnswer} returns for a call that is no repeat. */
  static final int NONE = -1;

  @SuppressWarnings("ThreadLocalUsage") // A thread may use several producers.
  private final ThreadLocal<Call> lastCalls = ThreadLocal.withInitial(Call::new);

  /** Stays false on 4.x clients, which so pay nothing for all this. */
  private volatile boolean clientRepeats;

  /** Notes that the client is about to repeat the call that it got this answer to. */
  void expect(String topic, int partition) {
    if (!clientRepeats) {
      clientRepeats = true;
    }
    Call last = lastCalls.get();
    last.repeatExpected = last.partition == partition && topic.equals(last.topic);
  }

  int earlierAnswer(String topic, byte @Nullable [] key) {
    if (!clientRepeats) {
      return NONE;
    }
    Call last = lastCalls.get();
    boolean repeat = last.repeatExpected && last.key == key && topic.equals(last.topic);
    last.repeatExpected = false;
    return repeat ? last.partition : NONE;
  }

  void remember(String topic, byte @Nullable [] key, int partition) {
    if (clientRepeats) {
      Call last = lastCalls.get();
      last.topic = topic;
      last.key = key;
      last.partition = partition;
    }
  }

  private static final class Call {
    String topic = "";
    byte @Nullable [] key;
    int partition;
    boolean repeatExpected;
  }
}
