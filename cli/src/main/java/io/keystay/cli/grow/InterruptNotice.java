package io.keystay.cli.grow;

import io.keystay.kafka.growth.GrowthPlan;
import io.keystay.kafka.growth.plan.GrowthStep;
import java.io.PrintWriter;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;

/** On Ctrl-C, lets a running growth end its pause, and says what it leaves behind. */
final class InterruptNotice implements AutoCloseable {
  private static final int CLEAN_UP_SECONDS = 10;

  private final CountDownLatch ended = new CountDownLatch(1);
  private final Thread hook;

  /** Stands guard over the calling thread until it is closed. */
  InterruptNotice(GrowthPlan plan, IntSupplier step, PrintWriter out) {
    Thread growth = Thread.currentThread();
    hook =
        new Thread(
            () -> {
              growth.interrupt();
              try {
                var unused = ended.await(CLEAN_UP_SECONDS, TimeUnit.SECONDS);
              } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
              }
              out.println("Interrupted. " + aftermath(plan.typedSteps(), step.getAsInt()));
            });
    Runtime.getRuntime().addShutdownHook(hook);
  }

  static String aftermath(List<GrowthStep> steps, int running) {
    int switching = steps.stream().map(GrowthStep::kind).toList().indexOf(GrowthStep.Kind.SWITCH);
    if (switching < 0) {
      return "Gates hold any partition that was added, and an application may refuse to start,"
          + " until the same command has run to its end.";
    }
    if (running > switching) {
      return "The producers have switched. Each gate opens by itself, and nothing is left to do.";
    }
    return (running < switching
            ? "Producers keep to the old partitions, and any new ones stay unused."
            : "Producers go on, either all with the old partitions or all with the new.")
        + " Run the same command again to finish.";
  }

  @Override
  public void close() {
    ended.countDown();
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException shuttingDown) {
      // The hook is running.
    }
  }
}
