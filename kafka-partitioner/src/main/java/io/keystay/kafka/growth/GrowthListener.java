package io.keystay.kafka.growth;

/**
 * Follows a {@link GrowthPlan} as it runs, on the thread that runs it. An exception thrown here
 * stops the growth where it stands; a new plan picks it up from there.
 */
public interface GrowthListener {
  /** Ignores everything. */
  GrowthListener NONE = new GrowthListener() {};

  /** Called before each of the plan's {@linkplain GrowthPlan#steps() steps}, counted from zero. */
  default void onStep(int index, String description) {}

  /** Called now and then during a long step, with amounts in a unit such as "records". */
  default void onProgress(long done, long total, String unit) {}

  /** Called with a sentence that says what a step did. */
  default void onResult(String result) {}
}
