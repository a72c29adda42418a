package io.keystay.kafka.growth.internal.plan;

/** Where a step tells how it is getting on. */
public interface Reporter {
  /** Ignores everything. */
  Reporter NONE = new Reporter() {};

  /** Tells how far a long step is, with amounts in a unit such as "records". */
  default void onProgress(long done, long total, String unit) {}

  /** Tells what a step did or found, in a sentence. */
  default void onResult(String result) {}
}
