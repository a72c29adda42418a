package io.keystay.kafka.internal.client;

import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.RetriableException;

/** Waits for Kafka's clients, and fails as they do. */
public final class Blocking {
  /** How long a request may keep failing: the default of Kafka's own clients. */
  public static final Duration PATIENCE = Duration.ofMinutes(1);

  private static final Duration BACKOFF = Duration.ofMillis(50);

  private Blocking() {}

  /** Waits for a client's future, and throws the exception that it failed with. */
  public static <T> T await(Future<T> future) {
    try {
      return future.get();
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : new KafkaException(e);
    }
  }

  /** Repeats a call while it fails in a way that Kafka marks as passing, up to the patience. */
  public static <T> T retrying(Supplier<T> call) {
    return retrying(PATIENCE, call);
  }

  static <T> T retrying(Duration patience, Supplier<T> call) {
    long start = System.nanoTime();
    while (true) {
      try {
        return call.get();
      } catch (RetriableException e) {
        if (System.nanoTime() - start > patience.toNanos()) {
          throw e;
        }
        sleep(BACKOFF);
      }
    }
  }

  /** Sleeps, and reports an interrupt as Kafka's clients do. */
  public static void sleep(Duration duration) {
    try {
      Thread.sleep(duration.toMillis());
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }
}
