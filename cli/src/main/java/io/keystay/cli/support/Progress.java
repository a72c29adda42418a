package io.keystay.cli.support;

import io.keystay.kafka.internal.text.Printable;
import java.io.IOException;
import java.time.Duration;
import me.tongfei.progressbar.ConsoleProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jline.terminal.spi.SystemStream;
import org.jline.terminal.spi.TerminalProvider;
import org.jspecify.annotations.Nullable;

/**
 * A progress bar on standard error if that is a terminal, and otherwise nothing. It appears once a
 * task has lasted a moment, and is wiped when closed. For one thread.
 */
public final class Progress implements AutoCloseable {
  /** The total of a task whose size is not known. */
  public static final long UNKNOWN = -1;

  private static final int WIDTH = 79;
  private static final Duration DELAY = Duration.ofMillis(300);

  private final ProgressBarBuilder builder;
  private final long start = System.nanoTime();
  private boolean due;
  private @Nullable ProgressBar bar;

  private Progress(String task) {
    builder =
        new ProgressBarBuilder()
            .setTaskName(Printable.text(task))
            .setStyle(ProgressBarStyle.ASCII)
            .setUpdateIntervalMillis(200)
            .clearDisplayOnFinish();
  }

  /** Returns a bar that counts things. */
  public static Progress of(String task) {
    return new Progress(task);
  }

  /** Returns a bar that is given bytes and shows kilobytes. */
  public static Progress ofBytes(String task) {
    var progress = new Progress(task);
    progress.builder.setUnit(" kB", 1_000);
    return progress;
  }

  public void update(long done, long total) {
    if (!due && System.nanoTime() - start > DELAY.toNanos()) {
      due = true;
      if (standardErrorIsTerminal()) {
        var screen = new ConsoleProgressBarConsumer(System.err, WIDTH);
        builder.setConsumer(screen).setInitialMax(total);
        bar = builder.startsFrom(done, Duration.ZERO).build();
      }
    }
    if (bar != null) {
      bar.maxHint(total).stepTo(done);
    }
  }

  @Override
  public void close() {
    if (bar != null) {
      bar.close();
    }
  }

  /** {@code System.console()} would say no whenever the keys or the report go through a pipe. */
  private static boolean standardErrorIsTerminal() {
    try {
      return TerminalProvider.load("exec").isSystemStream(SystemStream.Error);
    } catch (IOException e) {
      return false;
    }
  }
}
