package io.keystay.flink.internal.restore;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.apache.flink.util.function.ThrowingConsumer;

/** Threads for the length of one restore. */
public final class Workers implements AutoCloseable {
  /** As many as Flink uses to fetch RocksDB's files. */
  public static final int DEFAULT_THREADS = 4;

  private final ExecutorService pool;

  /** Starts up to so many threads, as work comes. */
  public Workers(int threads) {
    pool = Executors.newFixedThreadPool(threads, new ExecutorThreadFactory("keystay-restore"));
  }

  /** Runs the action on all items, and throws the first failure once none is running. */
  public <T> void forEach(Collection<T> items, ThrowingConsumer<T, Exception> action)
      throws Exception {
    List<Future<?>> results = new ArrayList<>();
    for (T item : items) {
      results.add(
          pool.submit(
              () -> {
                action.accept(item);
                return item;
              }));
    }
    Exception failure = null;
    for (Future<?> result : results) {
      try {
        result.get();
      } catch (ExecutionException e) {
        if (failure == null) {
          failure = e.getCause() instanceof Exception cause ? cause : e;
        }
      }
    }
    if (failure != null) {
      throw failure;
    }
  }

  /** Waits even if interrupted, since the threads use native objects that are about to be freed. */
  @Override
  public void close() {
    pool.shutdownNow();
    boolean interrupted = false;
    while (!pool.isTerminated()) {
      try {
        pool.awaitTermination(1, TimeUnit.MINUTES);
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
