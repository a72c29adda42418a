package io.keystay.kafka.streams.internal.twophase;

/**
 * Tells whether adding a record costs more than sending it to another task. It goes by a vote of
 * recent samples, so one pause of the thread changes nothing. For one thread.
 */
final class CostGauge {
  /** Well above what a record's way through a repartition topic costs the two tasks. */
  private static final long EXPENSIVE_NANOS = 20_000;

  private static final int DECISIVE_LEAD = 4;
  private static final int RECORDS_PER_SAMPLE = 128;

  /** The expensive samples less the cheap ones, kept within the decisive lead. */
  private int lead;

  private int sinceSample;

  /** Returns whether the next record is to be timed, as each one is while the vote is open. */
  boolean wantsSample() {
    return Math.abs(lead) < DECISIVE_LEAD || ++sinceSample >= RECORDS_PER_SAMPLE;
  }

  void sample(long nanos) {
    sinceSample = 0;
    int vote = nanos > EXPENSIVE_NANOS ? 1 : -1;
    lead = Math.max(-DECISIVE_LEAD, Math.min(DECISIVE_LEAD, lead + vote));
  }

  boolean isExpensive() {
    return lead > 0;
  }
}
