package io.keystay.kafka.internal.client;

import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One client's metrics in JMX, which it withdraws when it closes. Thread-safe.
 *
 * <p>Kafka's own way in, {@code Monitorable}, came with 4.1, and a class that implements it cannot
 * load on older clients.
 */
public final class JmxBeans implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(JmxBeans.class);

  private final String clientId;
  private final List<ObjectName> registered = new ArrayList<>();
  private boolean closed;

  public JmxBeans(String clientId) {
    this.clientId = clientId.matches("[a-zA-Z0-9._-]*") ? clientId : ObjectName.quote(clientId);
  }

  /** Publishes an MXBean about the client as a whole. */
  public void register(String type, Object bean) {
    publish("io.keystay.kafka:type=" + type + ",client-id=" + clientId, bean);
  }

  /** Publishes an MXBean about one of the client's topics. */
  public void register(String type, String topic, Object bean) {
    publish("io.keystay.kafka:type=" + type + ",client-id=" + clientId + ",topic=" + topic, bean);
  }

  private synchronized void publish(String name, Object bean) {
    MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    for (int instance = 1; !closed; instance++) {
      try {
        var objectName = new ObjectName(instance == 1 ? name : name + ",instance=" + instance);
        registered.add(server.registerMBean(bean, objectName).getObjectName());
        return;
      } catch (InstanceAlreadyExistsException e) {
        LOG.debug("Another client in this JVM has the id {}", clientId);
      } catch (JMException e) {
        LOG.warn("Could not publish the metrics {}", name, e);
        return;
      }
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    for (ObjectName name : registered) {
      try {
        ManagementFactory.getPlatformMBeanServer().unregisterMBean(name);
      } catch (JMException e) {
        LOG.warn("Could not remove the metrics {}", name, e);
      }
    }
    registered.clear();
  }
}
