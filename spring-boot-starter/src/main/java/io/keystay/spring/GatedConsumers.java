package io.keystay.spring;

import static org.apache.kafka.clients.consumer.ConsumerConfig.DEFAULT_GROUP_PROTOCOL;
import static org.apache.kafka.clients.consumer.ConsumerConfig.GROUP_ID_CONFIG;
import static org.apache.kafka.clients.consumer.ConsumerConfig.GROUP_PROTOCOL_CONFIG;
import static org.apache.kafka.clients.consumer.ConsumerConfig.PARTITION_ASSIGNMENT_STRATEGY_CONFIG;

import io.keystay.kafka.gate.GatedConsumer;
import io.keystay.kafka.gate.KeystayAssignor;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.kafka.core.ConsumerFactory;

/**
 * Puts a gate on the consumers that listener containers get from a factory.
 *
 * <p>The factory still makes them, so its listeners, among them Boot's metrics, see each one. A
 * {@code ConsumerPostProcessor} would not do: it is not told of a listener's own settings, and the
 * gate must know the cluster, the isolation level and who commits.
 */
final class GatedConsumers implements MethodInterceptor {
  private static final String ENABLED = "keystay.gate.enabled";

  /** Kafka's defaults follow Keystay's, so that a group can switch one member at a time. */
  private static final String ASSIGNORS =
      String.join(
          ",",
          KeystayAssignor.class.getName(),
          RangeAssignor.class.getName(),
          CooperativeStickyAssignor.class.getName());

  private final ConsumerFactory<?, ?> factory;
  private final KeystayProperties properties;
  private final HeldPartitions held;

  private GatedConsumers(
      ConsumerFactory<?, ?> factory, KeystayProperties properties, HeldPartitions held) {
    this.factory = factory;
    this.properties = properties;
    this.held = held;
  }

  @SuppressWarnings("unchecked") // The proxy returns the consumers of the factory.
  static <K, V> ConsumerFactory<K, V> of(
      ConsumerFactory<K, V> factory, KeystayProperties properties, HeldPartitions held) {
    var proxies = new ProxyFactory(factory);
    proxies.addAdvice(new GatedConsumers(factory, properties, held));
    return (ConsumerFactory<K, V>) proxies.getProxy(factory.getClass().getClassLoader());
  }

  @Override
  public @Nullable Object invoke(MethodInvocation call) throws Throwable {
    @Nullable Object[] arguments = call.getArguments();
    if (call.getMethod().getName().equals("createConsumer")
        && arguments.length == 4
        && arguments[3] instanceof Properties overrides) {
      return create((String) arguments[0], (String) arguments[1], (String) arguments[2], overrides);
    }
    return call.proceed();
  }

  private Consumer<?, ?> create(
      @Nullable String group, @Nullable String prefix, @Nullable String suffix, Properties given) {
    Map<String, Object> settings = settings(group, given);
    boolean enabled = KeystayProperties.takeSwitch(settings, ENABLED, properties.gate().enabled());
    if (!enabled || !settings.containsKey(GROUP_ID_CONFIG)) {
      return factory.createConsumer(group, prefix, suffix, given);
    }
    var overrides = (Properties) given.clone();
    Object protocol = settings.getOrDefault(GROUP_PROTOCOL_CONFIG, DEFAULT_GROUP_PROTOCOL);
    if (protocol.toString().strip().equalsIgnoreCase("classic")
        && !settings.containsKey(PARTITION_ASSIGNMENT_STRATEGY_CONFIG)) {
      overrides.setProperty(PARTITION_ASSIGNMENT_STRATEGY_CONFIG, ASSIGNORS);
    }
    Consumer<?, ?> consumer = factory.createConsumer(group, prefix, suffix, overrides);
    try {
      return held.watch(GatedConsumer.wrap(consumer, settings), consumer);
    } catch (RuntimeException e) {
      consumer.close();
      throw e;
    }
  }

  /** Returns the settings of a listener: its own, then its factory's, then the application's. */
  private Map<String, Object> settings(@Nullable String group, Properties own) {
    Map<String, Object> settings = new HashMap<>(properties.clientSettings());
    settings.putAll(factory.getConfigurationProperties());
    own.stringPropertyNames().forEach(name -> settings.put(name, own.getProperty(name)));
    own.forEach((name, value) -> settings.put(name.toString(), value));
    if (group != null) {
      settings.put(GROUP_ID_CONFIG, group);
    }
    return settings;
  }
}
