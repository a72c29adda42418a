package io.keystay.kafka.streams.internal.compat;

import java.util.Map;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.internals.InternalProcessorContext;
import org.apache.kafka.streams.processor.internals.ProcessorNode;
import org.apache.kafka.streams.processor.internals.ProcessorRecordContext;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.internals.CacheFlushListener;
import org.apache.kafka.streams.state.internals.CachedStateStore;
import org.jspecify.annotations.Nullable;

/**
 * Lets a processor forward what it has buffered just before its task commits.
 *
 * <p>The public API has no such call, so this poses as a store with a record cache, which Streams
 * flushes at that moment. A buffer with a changelog would need no internals, but without
 * transactions a crash could keep a part's tombstone and lose the part.
 */
public final class CommitHook implements StateStore, CachedStateStore<Void, Void> {
  /** What a processor holds back between commits. */
  public interface Buffer {
    /** Forwards everything. */
    void flush();

    /** Forgets everything, because the task will read those records again. */
    void discard();
  }

  private final String name;
  private @Nullable Attachment attachment;
  private volatile boolean open;

  private CommitHook(String name) {
    this.name = name;
  }

  public static StoreBuilder<CommitHook> builder(String name) {
    return new Builder(name);
  }

  /** Call from the processor's {@code init}, when it is the context's current node. */
  public void attach(Buffer buffer, ProcessorContext<?, ?> context) {
    var internal = (InternalProcessorContext<?, ?>) context;
    attachment = new Attachment(buffer, internal, internal.currentNode());
  }

  @Override
  public void flushCache() {
    if (attachment != null) {
      attachment.flush();
    }
  }

  @Override
  public void clearCache() {
    if (attachment != null) {
      attachment.buffer().discard();
      attachment = null;
    }
  }

  @Override
  public boolean setFlushListener(CacheFlushListener<Void, Void> listener, boolean sendOldValues) {
    return false;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public void init(StateStoreContext context, StateStore root) {
    context.register(root, (key, value) -> {});
    open = true;
  }

  @Override
  @SuppressWarnings("deprecation") // Abstract before Kafka 4.3.
  public void flush() {}

  @Override
  public void close() {
    clearCache();
    open = false;
  }

  @Override
  public boolean persistent() {
    return false;
  }

  @Override
  public boolean isOpen() {
    return open;
  }

  private record Attachment(
      Buffer buffer, InternalProcessorContext<?, ?> context, ProcessorNode<?, ?, ?, ?> node) {
    /** Runs the flush as Streams runs a punctuation: at the processor's node, with no record. */
    void flush() {
      ProcessorNode<?, ?, ?, ?> previousNode = context.currentNode();
      ProcessorRecordContext previousRecord = context.recordContext();
      context.setCurrentNode(node);
      context.setRecordContext(new ProcessorRecordContext(0, -1, -1, null, new RecordHeaders()));
      try {
        buffer.flush();
      } finally {
        context.setCurrentNode(previousNode);
        context.setRecordContext(previousRecord);
      }
    }
  }

  /** Builds hooks. They store nothing, so they have no cache or changelog to switch. */
  private record Builder(String name) implements StoreBuilder<CommitHook> {
    @Override
    public CommitHook build() {
      return new CommitHook(name);
    }

    @Override
    public boolean loggingEnabled() {
      return false;
    }

    @Override
    public Map<String, String> logConfig() {
      return Map.of();
    }

    @Override
    public Builder withCachingEnabled() {
      return this;
    }

    @Override
    public Builder withCachingDisabled() {
      return this;
    }

    @Override
    public Builder withLoggingEnabled(Map<String, String> config) {
      return this;
    }

    @Override
    public Builder withLoggingDisabled() {
      return this;
    }
  }
}
