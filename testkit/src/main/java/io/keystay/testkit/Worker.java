package io.keystay.testkit;

import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** A thread that works until it is closed, and whose failure is not lost. */
public final class Worker implements AutoCloseable {
  private final CompletableFuture<?> end;
  private volatile boolean running = true;

  private Worker(String name, Consumer<BooleanSupplier> work) {
    end =
        CompletableFuture.runAsync(
            () -> work.accept(() -> running), task -> new Thread(task, name).start());
  }

  /** Starts work that is to go on for as long as the supplier that it is given says so. */
  public static Worker start(String name, Consumer<BooleanSupplier> work) {
    return new Worker(name, work);
  }

  /** Throws what the work failed with, if it has. */
  public void check() {
    if (end.isDone()) {
      end.join();
    }
  }

  /** Waits until the work ends by itself, and throws what it failed with. */
  public void await() {
    Await.until("the work to end", end::isDone);
    end.join();
  }

  /** Waits for the work to end, and throws what it failed with. */
  @Override
  public void close() {
    running = false;
    end.join();
  }
}
