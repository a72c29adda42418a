package io.keystay.kafka.streams.internal.compat;

import io.keystay.kafka.internal.control.KeyLayout;
import io.keystay.kafka.internal.control.Manifest.Obstacle;
import java.util.Optional;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.SessionWindowedSerializer;
import org.apache.kafka.streams.kstream.TimeWindowedSerializer;
import org.apache.kafka.streams.kstream.internals.OuterStreamJoinStoreFactory;
import org.apache.kafka.streams.kstream.internals.SubscriptionStoreFactory;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.internals.StoreBuilderWrapper;
import org.apache.kafka.streams.processor.internals.StoreFactory;
import org.apache.kafka.streams.state.VersionedKeyValueStore;
import org.apache.kafka.streams.state.internals.InMemoryTimeOrderedKeyValueChangeBuffer;
import org.apache.kafka.streams.state.internals.MeteredKeyValueStore;
import org.apache.kafka.streams.state.internals.MeteredSessionStore;
import org.apache.kafka.streams.state.internals.MeteredWindowStore;
import org.apache.kafka.streams.state.internals.RocksDBTimeOrderedKeyValueBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Tells how a store writes its changelog. The public interfaces do not: a join's buffer and a table
 * are both key-value stores. So this looks at Streams' own classes, and trusts no other.
 */
public record StoreInternals(
    StateStore store, StoreFactory factory, @Nullable String changelog, StreamsConfig config) {

  public String name() {
    return store.name();
  }

  public boolean isWindowed() {
    return store instanceof MeteredWindowStore || store instanceof MeteredSessionStore;
  }

  /** Returns whether the Processor API made the store, so that any key may be put in it. */
  public boolean isCustom() {
    return factory instanceof StoreBuilderWrapper && !isSuppressionBuffer();
  }

  public long windowMillis() {
    return store instanceof MeteredWindowStore ? (Long) Fields.require(store, "windowSizeMs") : 0;
  }

  public long retentionMillis() {
    return factory.isWindowStore() ? factory.retentionPeriod() : 0;
  }

  /** Returns why the store's rows cannot be moved exactly. */
  public Optional<Obstacle> obstacle() {
    if (store instanceof VersionedKeyValueStore) {
      return obstacle(
          "is versioned, and an instance that has it on disk would not restore the moved versions.",
          "Use an unversioned store, or reset the application.");
    }
    if (store instanceof RocksDBTimeOrderedKeyValueBuffer) {
      return obstacle(
          "holds a stream-table join's grace period, which Kafka Streams does not restore.",
          "Remove the grace period, or reset the application.");
    }
    if (changelog == null) {
      return obstacle(
          "has no changelog, so its rows cannot be moved.",
          "Reset the application, and let the store have a changelog from then on.");
    }
    if (!isWindowed() && !isSuppressionBuffer() && !(store instanceof MeteredKeyValueStore)) {
      return obstacle(
          "is a " + store.getClass().getName() + ", whose changelog Keystay cannot read.",
          "Build it with Kafka's Stores class, or reset the application.");
    }
    return Optional.empty();
  }

  /**
   * Returns the layout of a store without an obstacle.
   *
   * @param afterWindows whether records come from a windowed store with no repartition between.
   *     Only then is a windowed key placed by its inner key; a repartition hashes all of it.
   */
  public KeyLayout layout(boolean afterWindows) {
    if (isWindowed()) {
      return store instanceof MeteredWindowStore ? KeyLayout.WINDOW : KeyLayout.SESSION;
    }
    if (factory instanceof OuterStreamJoinStoreFactory) {
      return KeyLayout.OUTER_JOIN;
    }
    if (factory instanceof SubscriptionStoreFactory) {
      return KeyLayout.SUBSCRIPTION;
    }
    Object keys = afterWindows ? keySerializer() : null;
    if (keys instanceof TimeWindowedSerializer) {
      return KeyLayout.WINDOWED_KEY;
    }
    return keys instanceof SessionWindowedSerializer ? KeyLayout.SESSION : KeyLayout.PLAIN;
  }

  private @Nullable Object keySerializer() {
    var serde = (Serde<?>) Fields.get(store, "keySerde");
    if (serde == null && config.getClass(StreamsConfig.DEFAULT_KEY_SERDE_CLASS_CONFIG) != null) {
      serde = config.defaultKeySerde();
    }
    return serde == null ? null : serde.serializer();
  }

  private boolean isSuppressionBuffer() {
    return store instanceof InMemoryTimeOrderedKeyValueChangeBuffer;
  }

  private Optional<Obstacle> obstacle(String fact, String remedy) {
    return Optional.of(new Obstacle("Store '" + name() + "' " + fact, remedy));
  }
}
