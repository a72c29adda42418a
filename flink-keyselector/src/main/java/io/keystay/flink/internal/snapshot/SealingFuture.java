package io.keystay.flink.internal.snapshot;

import io.keystay.flink.internal.assignment.Ownership;
import java.io.IOException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.runtime.state.KeyedStateHandle;
import org.apache.flink.runtime.state.SnapshotResult;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot in progress, whose result is put in an {@link Envelope}. Flink cleans up after an
 * aborted checkpoint by {@code cancel} and {@code isDone}, so these must answer for the real one.
 */
final class SealingFuture implements RunnableFuture<SnapshotResult<KeyedStateHandle>> {
  private final RunnableFuture<SnapshotResult<KeyedStateHandle>> snapshot;
  private final long checkpointId;
  private final Ownership writer;
  private @Nullable SnapshotResult<KeyedStateHandle> sealed;

  SealingFuture(
      RunnableFuture<SnapshotResult<KeyedStateHandle>> snapshot,
      long checkpointId,
      Ownership writer) {
    this.snapshot = snapshot;
    this.checkpointId = checkpointId;
    this.writer = writer;
  }

  @Override
  public SnapshotResult<KeyedStateHandle> get() throws InterruptedException, ExecutionException {
    return seal(snapshot.get());
  }

  @Override
  public SnapshotResult<KeyedStateHandle> get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    return seal(snapshot.get(timeout, unit));
  }

  private synchronized SnapshotResult<KeyedStateHandle> seal(
      SnapshotResult<KeyedStateHandle> result) throws ExecutionException {
    if (sealed == null) {
      try {
        sealed = Envelope.seal(result, checkpointId, writer);
      } catch (IOException e) {
        throw new ExecutionException(e);
      }
    }
    return sealed;
  }

  @Override
  public void run() {
    snapshot.run();
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    return snapshot.cancel(mayInterruptIfRunning);
  }

  @Override
  public boolean isCancelled() {
    return snapshot.isCancelled();
  }

  @Override
  public boolean isDone() {
    return snapshot.isDone();
  }
}
