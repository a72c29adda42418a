package io.keystay.kafka.streams.internal.twophase;

import io.keystay.kafka.streams.internal.compat.CommitHook;
import java.time.Duration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.processor.Cancellable;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;

/**
 * The short-lived aggregates of one task, on the heap.
 *
 * <p>They are sent on before every commit, so no offset is committed for a record that is still
 * here, and there is nothing to restore after a crash or to move on growth. They are also sent when
 * they have waited long enough and when there are too many.
 */
final class Parts<K, V, A> implements CommitHook.Buffer {
  /** Bounds the memory held, and the time that a commit waits for a flush. */
  private static final int MAX_PARTS = 8_192;

  private final Aggregation<K, V, A> aggregation;
  private final Duration maxDelay;
  private final ProcessorContext<?, ?> context;
  private final Consumer<Record<K, A>> out;

  /** By serialized key, because to Streams two keys are the same when their bytes are. */
  private final Map<Bytes, Record<K, A>> parts = new HashMap<>();

  private @Nullable Cancellable timer;
  private boolean initializerChecked;

  Parts(
      Aggregation<K, V, A> aggregation,
      Duration maxDelay,
      ProcessorContext<?, ?> context,
      Consumer<Record<K, A>> out) {
    this.aggregation = aggregation;
    this.maxDelay = maxDelay;
    this.context = context;
    this.out = out;
  }

  /** Adds a value to its key's part. The key is asked for only if that part is new. */
  void add(byte[] keyBytes, Supplier<K> newKey, V value, long timestamp) {
    Bytes id = Bytes.wrap(keyBytes);
    Record<K, A> before = parts.get(id);
    K key = before == null ? newKey.get() : before.key();
    A part = aggregation.add(key, value, before == null ? null : before.value());
    if (!initializerChecked) {
      aggregation.checkInitializer(key, part, aggregation.mergeTopic(context.applicationId()));
      initializerChecked = true;
    }
    parts.put(
        id, new Record<>(key, part, Math.max(timestamp, before == null ? 0 : before.timestamp())));
    if (parts.size() >= MAX_PARTS) {
      flush();
    } else if (timer == null) {
      // Only while parts wait: every punctuation makes Streams commit, even when it is idle.
      timer = context.schedule(maxDelay, PunctuationType.WALL_CLOCK_TIME, now -> flush());
    }
  }

  @Override
  public void flush() {
    for (Iterator<Record<K, A>> unsent = parts.values().iterator(); unsent.hasNext(); ) {
      out.accept(unsent.next());
      unsent.remove();
    }
    stopTimer();
  }

  @Override
  public void discard() {
    parts.clear();
    stopTimer();
  }

  private void stopTimer() {
    if (timer != null) {
      timer.cancel();
      timer = null;
    }
  }
}
