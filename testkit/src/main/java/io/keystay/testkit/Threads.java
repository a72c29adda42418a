package io.keystay.testkit;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Phaser;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Runs code on many threads at once. */
public final class Threads {
  private Threads() {}

  /** Starts the threads together, passes each its number, and returns their results in order. */
  public static <T> List<T> race(int threads, IntFunction<T> task) {
    var start = new Phaser(threads);
    Executor newThread = command -> new Thread(command).start();
    List<CompletableFuture<T>> results =
        IntStream.range(0, threads)
            .mapToObj(
                thread ->
                    CompletableFuture.supplyAsync(
                        () -> {
                          start.arriveAndAwaitAdvance();
                          return task.apply(thread);
                        },
                        newThread))
            .toList();
    return results.stream().map(CompletableFuture::join).toList();
  }
}
