package io.keystay.flink.job;

import io.keystay.testkit.flink.FlinkCluster;
import java.time.Duration;
import java.util.Random;
import org.apache.flink.util.function.ThrowingConsumer;

/** Rescales and crashes at seeded moments: in a round, in a checkpoint and in a restore. */
public final class Churn {
  private Churn() {}

  /** Makes the job checkpoint all the time, and survive. */
  public static CheckedJob prepare(CheckedJob job) {
    return job.withRestarts().withSmallTables().set(FlinkCluster.checkpointEvery("100ms"));
  }

  /**
   * Disturbs the job so many times, and returns once it has settled.
   *
   * @param crash makes a task or its TaskManager fail
   */
  public static void run(
      CheckedJob job,
      long seed,
      int steps,
      int maxParallelism,
      Duration longestPause,
      ThrowingConsumer<Random, Exception> crash)
      throws Exception {
    var random = new Random(seed);
    for (int step = 0; step < steps; step++) {
      // A loaded machine would otherwise never get as far as a checkpoint.
      if (step % 2 == 0) {
        job.awaitNextCheckpoint();
      }
      job.allowRound();
      Thread.sleep(random.nextLong(longestPause.toMillis()));
      int parallelism = 1 + random.nextInt(maxParallelism);
      if (random.nextInt(3) > 0) {
        job.flink().requestParallelism(parallelism, parallelism);
      } else {
        crash.accept(random);
      }
    }
    job.flink().await("the last crash", () -> !job.crashIsPending());
    job.feed().awaitNextCheckpoint();
  }
}
