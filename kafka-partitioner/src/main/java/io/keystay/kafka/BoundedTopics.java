package io.keystay.kafka;

import io.keystay.kafka.internal.client.JmxBeans;
import io.keystay.kafka.internal.producer.BoundedTopicMXBean;
import io.keystay.ring.BoundedLoad;
import java.util.HashMap;
import java.util.Map;

/**
 * The load of a producer's bounded topics, which must outlive metadata refreshes, and its metrics.
 * Thread-safe.
 */
final class BoundedTopics implements AutoCloseable {
  private final JmxBeans beans;
  private final double factor;
  private final Map<String, Topic> topics = new HashMap<>();

  BoundedTopics(String clientId, double factor) {
    this.beans = new JmxBeans(clientId);
    this.factor = factor;
  }

  /** Returns the topic's router, which starts afresh when the topic's size changes. */
  synchronized BoundedPlacement of(String name, Placement placement) {
    Topic topic = topics.get(name);
    if (topic == null) {
      topic = new Topic(new BoundedPlacement(placement, factor));
      topics.put(name, topic);
      beans.register("bounded-topic", name, topic);
    }
    return topic.router(placement);
  }

  @Override
  public void close() {
    beans.close();
  }

  private final class Topic implements BoundedTopicMXBean {
    private BoundedPlacement router;
    private long earlierRecords;
    private long earlierSpills;

    Topic(BoundedPlacement router) {
      this.router = router;
    }

    synchronized BoundedPlacement router(Placement placement) {
      if (!router.placement().equals(placement)) {
        BoundedLoad.Stats stats = router.stats();
        earlierRecords += stats.records();
        earlierSpills += stats.spilled();
        router = new BoundedPlacement(placement, factor);
      }
      return router;
    }

    @Override
    public synchronized long getRecords() {
      return earlierRecords + router.stats().records();
    }

    @Override
    public synchronized long getSpilledRecords() {
      return earlierSpills + router.stats().spilled();
    }

    @Override
    public synchronized double getPeakOverMean() {
      return router.stats().peakOverMean();
    }
  }
}
