package io.keystay.kafka.gate;

import io.keystay.kafka.gate.internal.GateMXBean;
import java.lang.management.ManagementFactory;
import javax.management.JMX;
import javax.management.MalformedObjectNameException;
import javax.management.ObjectName;

/** Reads a gate's metrics as a monitor does. */
final class GateMetrics {
  private GateMetrics() {}

  static GateMXBean of(String clientId) {
    return JMX.newMXBeanProxy(
        ManagementFactory.getPlatformMBeanServer(), name(clientId), GateMXBean.class);
  }

  static boolean exist(String clientId) {
    return ManagementFactory.getPlatformMBeanServer().isRegistered(name(clientId));
  }

  private static ObjectName name(String clientId) {
    try {
      return new ObjectName("io.keystay.kafka:type=gate,client-id=" + clientId);
    } catch (MalformedObjectNameException e) {
      throw new IllegalArgumentException(e);
    }
  }
}
