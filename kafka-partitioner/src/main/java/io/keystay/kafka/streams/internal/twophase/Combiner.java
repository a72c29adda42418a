package io.keystay.kafka.streams.internal.twophase;

import io.keystay.kafka.streams.internal.compat.CommitHook;
import java.time.Duration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.processor.Cancellable;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;

/**
 * The first phase of a {@code TwoPhase}: adds records into parts on the heap.
 *
 * <p>It sends them on before every commit, so no offset is committed for a record that is still
 * here, and there is nothing to restore after a crash or to move on growth. It also sends them when
 * they have waited long enough and when there are too many.
 */
public final class Combiner<K, V, A> extends ContextualProcessor<K, V, K, A>
    implements CommitHook.Buffer {
  /** Bounds the memory held, and the time that a commit waits for a flush. */
  static final int MAX_PARTS = 8_192;

  private final Aggregation<K, V, A> aggregation;
  private final Serializer<K> keys;
  private final String hook;
  private final Duration maxDelay;

  /** By serialized key, because to Streams two keys are the same when their bytes are. */
  private final Map<Bytes, Record<K, A>> parts = new HashMap<>();

  private @Nullable Cancellable timer;
  private boolean initializerChecked;

  public Combiner(
      Aggregation<K, V, A> aggregation, Serializer<K> keys, String hook, Duration maxDelay) {
    this.aggregation = aggregation;
    this.keys = keys;
    this.hook = hook;
    this.maxDelay = maxDelay;
  }

  @Override
  public void init(ProcessorContext<K, A> context) {
    super.init(context);
    context.<CommitHook>getStateStore(hook).attach(this, context);
  }

  @Override
  public void process(Record<K, V> record) {
    String topic = context().recordMetadata().orElseThrow().topic();
    K key = record.key();
    Bytes id = Bytes.wrap(keys.serialize(topic, record.headers(), key));
    Record<K, A> before = parts.get(id);
    A part = aggregation.add(key, record.value(), before == null ? null : before.value());
    if (!initializerChecked) {
      aggregation.checkInitializer(key, part, aggregation.mergeTopic(topic));
      initializerChecked = true;
    }
    long timestamp = Math.max(record.timestamp(), before == null ? 0 : before.timestamp());
    parts.put(id, new Record<>(key, part, timestamp));
    if (parts.size() >= MAX_PARTS) {
      flush();
    } else if (timer == null) {
      // Only while parts wait: every punctuation makes Streams commit, even when it is idle.
      timer = context().schedule(maxDelay, PunctuationType.WALL_CLOCK_TIME, now -> flush());
    }
  }

  @Override
  public void flush() {
    for (Iterator<Record<K, A>> unsent = parts.values().iterator(); unsent.hasNext(); ) {
      context().forward(unsent.next());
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
