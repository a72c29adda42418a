package io.keystay.kafka.internal.producer;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The topics whose keys end in a window, which takes no part in placing them. Kafka Streams fills
 * this in, and gives it to its coordinated producers as the setting {@link #CONFIG}. Thread-safe.
 */
public final class WindowedTopics {
  public static final String CONFIG = "keystay.internal.windowed.topics";

  private final Map<String, Integer> windowBytes = new ConcurrentHashMap<>();

  /** Returns the instance among a producer's settings, or an empty one. */
  public static WindowedTopics of(Map<String, ?> settings) {
    return settings.get(CONFIG) instanceof WindowedTopics given ? given : new WindowedTopics();
  }

  /** Says, before a record is sent, that the topic's keys end in so many bytes: 8 or 16. */
  public void put(String topic, int bytes) {
    if (windowBytes(topic) != bytes) {
      windowBytes.put(topic, bytes);
    }
  }

  public int windowBytes(String topic) {
    return windowBytes.getOrDefault(topic, 0);
  }
}
