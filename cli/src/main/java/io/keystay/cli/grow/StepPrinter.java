package io.keystay.cli.grow;

import io.keystay.cli.support.Progress;
import io.keystay.kafka.growth.GrowthListener;
import io.keystay.kafka.internal.text.Printable;
import java.io.PrintWriter;
import org.jspecify.annotations.Nullable;

/** Prints each step of a growth as it begins, with a progress bar for the long ones. */
final class StepPrinter implements GrowthListener, AutoCloseable {
  private final PrintWriter out;
  private final int steps;
  private @Nullable Progress progress;

  StepPrinter(PrintWriter out, int steps) {
    this.out = out;
    this.steps = steps;
  }

  @Override
  public void onStep(int index, String description) {
    print("[" + (index + 1) + "/" + steps + "] " + description);
  }

  @Override
  public void onProgress(long done, long total, String unit) {
    if (progress == null) {
      progress = Progress.of(unit);
    }
    progress.update(done, total);
    // What follows in the same step, if anything, counts something else.
    if (done >= total) {
      close();
    }
  }

  @Override
  public void onResult(String result) {
    print("      " + result);
  }

  private void print(String line) {
    close();
    out.println(Printable.text(line));
  }

  /** Wipes the bar, if one shows. */
  @Override
  public void close() {
    if (progress != null) {
      progress.close();
      progress = null;
    }
  }
}
