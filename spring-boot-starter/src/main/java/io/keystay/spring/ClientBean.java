package io.keystay.spring;

import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Objects;
import javax.management.InstanceNotFoundException;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;

/** One of the JMX beans that Keystay's producers and gates publish in this JVM. */
record ClientBean(ObjectName name) {
  static final MBeanServer SERVER = ManagementFactory.getPlatformMBeanServer();

  static List<ClientBean> all() {
    return SERVER.queryNames(null, null).stream()
        .filter(ClientBean::isOurs)
        .sorted()
        .map(ClientBean::new)
        .toList();
  }

  static boolean isOurs(ObjectName name) {
    return name.getDomain().equals("io.keystay.kafka");
  }

  String type() {
    return key("type", "");
  }

  boolean isGate() {
    return type().equals("gate");
  }

  String clientId() {
    return key("client-id", "");
  }

  String key(String key, String otherwise) {
    String value = Objects.requireNonNullElse(name.getKeyProperty(key), otherwise);
    return value.startsWith("\"") ? ObjectName.unquote(value) : value;
  }

  /** Returns an attribute as a number, which is NaN if the client has closed meanwhile. */
  double read(String attribute) {
    try {
      Object value = SERVER.getAttribute(name, attribute);
      return value instanceof Boolean flag ? (flag ? 1 : 0) : ((Number) value).doubleValue();
    } catch (InstanceNotFoundException closed) {
      return Double.NaN;
    } catch (JMException e) {
      throw new IllegalStateException("Could not read " + attribute + " of " + name, e);
    }
  }
}
