package io.keystay.kafka;

import io.keystay.kafka.internal.BoundedPlacement;
import io.keystay.kafka.internal.BoundedTopicMXBean;
import io.keystay.ring.BoundedLoad;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The load of a producer's bounded topics, which must outlive metadata refreshes, and its metrics.
 * Thread-safe.
 *
 * <p>The metrics go straight to JMX. Kafka's own way in, {@code Monitorable}, came with 4.1, and a
 * class that implements it cannot load on older clients.
 */
final class BoundedTopics implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(KeystayPartitioner.class);

  private final String clientId;
  private final double factor;
  private final Map<String, Topic> topics = new HashMap<>();
  private final List<ObjectName> registered = new ArrayList<>();
  private boolean closed;

  BoundedTopics(String clientId, double factor) {
    this.clientId = clientId.matches("[a-zA-Z0-9._-]*") ? clientId : ObjectName.quote(clientId);
    this.factor = factor;
  }

  /** Returns the topic's router, which starts afresh when the topic's size changes. */
  synchronized BoundedPlacement of(String name, Placement placement) {
    Topic topic = topics.get(name);
    if (topic == null) {
      topic = new Topic(new BoundedPlacement(placement, factor));
      topics.put(name, topic);
      register(name, topic);
    }
    return topic.router(placement);
  }

  @Override
  public synchronized void close() {
    closed = true;
    for (ObjectName name : registered) {
      try {
        ManagementFactory.getPlatformMBeanServer().unregisterMBean(name);
      } catch (JMException e) {
        log.warn("Could not remove the metrics {}", name, e);
      }
    }
    registered.clear();
  }

  private void register(String topic, BoundedTopicMXBean metrics) {
    MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    String name = "io.keystay.kafka:type=bounded-topic,client-id=" + clientId + ",topic=" + topic;
    for (int instance = 1; !closed; instance++) {
      try {
        var objectName = new ObjectName(instance == 1 ? name : name + ",instance=" + instance);
        registered.add(server.registerMBean(metrics, objectName).getObjectName());
        return;
      } catch (InstanceAlreadyExistsException e) {
        log.debug("Another producer in this JVM has the client id {}", clientId);
      } catch (JMException e) {
        log.warn("Could not publish the metrics {}", name, e);
        return;
      }
    }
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
