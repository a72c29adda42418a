package io.keystay.cli.grow;

import io.keystay.cli.support.Progress;
import io.keystay.kafka.growth.GrowthListener;
import io.keystay.kafka.internal.text.Printable;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Prints each step of a growth as it begins, with a progress bar for the long ones. They get a line
 * now and then too, since a log shows no bar.
 */
final class StepPrinter implements GrowthListener, AutoCloseable {
  private static final Duration FIRST_LINE = Duration.ofSeconds(2);
  private static final Duration LINE_PERIOD = Duration.ofSeconds(30);

  private final PrintWriter out;
  private final int steps;
  private @Nullable Progress progress;
  private volatile int step;
  private long countingSince = System.nanoTime();
  private Duration lineDue = FIRST_LINE;

  StepPrinter(PrintWriter out, int steps) {
    this.out = out;
    this.steps = steps;
  }

  @Override
  public void onStep(int index, String description) {
    step = index;
    restartCount();
    print("[" + (index + 1) + "/" + steps + "] " + description);
  }

  @Override
  public void onProgress(long done, long total, String unit) {
    Duration elapsed = Duration.ofNanos(System.nanoTime() - countingSince);
    if (elapsed.compareTo(lineDue) >= 0 && done > 0 && done < total) {
      lineDue = elapsed.plus(LINE_PERIOD);
      long left =
          unit.equals("seconds")
              ? total - done
              : (long) (elapsed.toSeconds() * (double) (total - done) / done);
      LocalTime end = LocalTime.now(ZoneId.systemDefault()).plusSeconds(left);
      onResult(
          String.format(Locale.ROOT, "%,d of %,d %s; ends at about %tT.", done, total, unit, end));
    }
    if (progress == null) {
      progress = Progress.of(unit);
    }
    progress.update(done, total);
    // What follows in the same step, if anything, counts something else.
    if (done >= total) {
      close();
      restartCount();
    }
  }

  @Override
  public void onResult(String result) {
    print("      " + result);
  }

  /** Returns the index of the step that is running. Any thread may call it. */
  int step() {
    return step;
  }

  private void restartCount() {
    countingSince = System.nanoTime();
    lineDue = FIRST_LINE;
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
