package io.keystay.kafka;

import io.keystay.kafka.internal.control.Stamp;
import io.keystay.kafka.internal.producer.CoordinatedProducer;
import io.keystay.kafka.internal.producer.Send;
import io.keystay.kafka.internal.producer.TopicView;
import io.keystay.kafka.internal.producer.WindowedTopics;
import java.util.Map;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/** Places the records of a producer that has the interceptor. Thread-safe. */
final class CoordinatedRoutes implements AutoCloseable {
  private final KeystayConfig config;
  private final RepeatedCalls repeats;
  private final BoundedTopics boundedTopics;
  private final WindowedTopics windowedTopics;
  private final CoordinatedProducer<StampedRoute> producer;

  CoordinatedRoutes(Map<String, ?> settings, KeystayConfig config, RepeatedCalls repeats) {
    this.config = config;
    this.repeats = repeats;
    this.boundedTopics = new BoundedTopics(config.clientId(), config.loadFactor());
    this.windowedTopics = WindowedTopics.of(settings);
    this.producer = CoordinatedProducer.offer(settings, StampedRoute::new);
  }

  int partition(String topic, byte @Nullable [] key, byte @Nullable [] value, Cluster cluster) {
    Send send = producer.currentSend(topic);
    StampedRoute stamped = producer.admit(send, cluster);
    try {
      return stamped.partition(key, value, send);
    } catch (ConfigException refusal) {
      // The way out is to record the topic, which must not need a restart.
      send.doubtRecord();
      throw refusal;
    }
  }

  @Override
  public void close() {
    try (boundedTopics) {
      producer.close();
    }
  }

  private final class StampedRoute {
    private final Route route;

    // Threads that race to set this set equal values.
    private @Nullable EncodedStamp last;

    StampedRoute(String topic, TopicView view, Cluster cluster) {
      route =
          new Route(
              topic,
              view.activeCount(),
              cluster,
              () -> RecordedBases.resolve(topic, view, config.givenBases()),
              config,
              repeats,
              boundedTopics);
    }

    int partition(byte @Nullable [] key, byte @Nullable [] value, Send send) {
      if (key == null || config.ignoreKeys()) {
        return route.partition(key, value);
      }
      EncodedStamp encoded = stamp(windowedTopics.windowBytes(route.topic()));
      send.stamp(encoded.bytes);
      return route.partition(encoded.stamp.placingPart(key), value);
    }

    private EncodedStamp stamp(int windowBytes) {
      EncodedStamp known = last;
      if (known == null || known.stamp.windowBytes() != windowBytes) {
        Placement placement = route.placement();
        boolean bounded = config.isBounded(route.topic());
        var stamp =
            new Stamp(placement.base().partitions(), placement.partitions(), bounded, windowBytes);
        last = known = new EncodedStamp(stamp, route.topic());
      }
      return known;
    }
  }

  private static final class EncodedStamp {
    final Stamp stamp;
    final byte[] bytes;

    EncodedStamp(Stamp stamp, String topic) {
      this.stamp = stamp;
      this.bytes = stamp.encode(topic);
    }
  }
}
