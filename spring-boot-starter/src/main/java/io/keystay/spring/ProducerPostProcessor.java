package io.keystay.spring;

import static org.apache.kafka.clients.producer.ProducerConfig.INTERCEPTOR_CLASSES_CONFIG;
import static org.apache.kafka.clients.producer.ProducerConfig.PARTITIONER_CLASS_CONFIG;

import io.keystay.kafka.KeystayInterceptor;
import io.keystay.kafka.KeystayPartitioner;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Supplier;
import org.apache.kafka.common.config.ConfigDef;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.core.ProducerFactory;
import org.springframework.kafka.core.RoutingKafkaTemplate;

/** Makes the producers of each factory coordinated, whether it is a bean or a template's own. */
final class ProducerPostProcessor implements BeanPostProcessor {
  private static final Logger LOG = LoggerFactory.getLogger(ProducerPostProcessor.class);
  private static final String ENABLED = "keystay.producer.enabled";
  private static final String PARTITIONER = KeystayPartitioner.class.getName();
  private static final String INTERCEPTOR = KeystayInterceptor.class.getName();

  private final Supplier<KeystayProperties> properties;
  private final Set<ProducerFactory<?, ?>> seen =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  ProducerPostProcessor(Supplier<KeystayProperties> properties) {
    this.properties = properties;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (bean instanceof ProducerFactory<?, ?> factory) {
      process(factory, name);
    } else if (bean instanceof KafkaTemplate<?, ?> template
        && !(bean instanceof RoutingKafkaTemplate)) {
      process(template.getProducerFactory(), name);
    }
    return bean;
  }

  private void process(ProducerFactory<?, ?> factory, String name) {
    if (!seen.add(factory)) {
      return;
    }
    boolean enabled = properties.get().producer().enabled();
    if (!(factory instanceof DefaultKafkaProducerFactory)) {
      if (enabled) {
        warnUncoordinated(name, "factory", factory.getClass().getName());
      }
      return;
    }
    Map<String, Object> settings = new HashMap<>(factory.getConfigurationProperties());
    // Stays in a factory that it turns off, so that a template's copy of the factory is off too.
    if (!KeystayProperties.takeSwitch(settings, ENABLED, enabled)) {
      if (enabled) {
        release(factory);
      }
      return;
    }
    factory.removeConfig(ENABLED);
    String partitioner = className(settings.get(PARTITIONER_CLASS_CONFIG));
    if (partitioner.isEmpty() || partitioner.equals(PARTITIONER)) {
      coordinate(factory, settings);
      LOG.info("The producers of '{}' get Keystay's partitioner and interceptor", name);
    } else {
      release(factory);
      warnUncoordinated(name, "partitioner", partitioner);
    }
  }

  private void coordinate(ProducerFactory<?, ?> factory, Map<String, Object> settings) {
    Map<String, Object> added = properties.get().clientSettings();
    added.keySet().removeAll(settings.keySet());
    // Keystay's goes last, to see each record as it is sent.
    List<Object> interceptors = otherInterceptors(settings);
    interceptors.add(INTERCEPTOR);
    added.put(INTERCEPTOR_CLASSES_CONFIG, interceptors);
    added.put(PARTITIONER_CLASS_CONFIG, PARTITIONER);
    factory.updateConfigs(added);
  }

  /** Removes what a template's copy of a coordinated factory has inherited. */
  private static void release(ProducerFactory<?, ?> factory) {
    Map<String, Object> settings = factory.getConfigurationProperties();
    if (settings.containsKey(INTERCEPTOR_CLASSES_CONFIG)) {
      factory.updateConfigs(Map.of(INTERCEPTOR_CLASSES_CONFIG, otherInterceptors(settings)));
    }
    if (className(settings.get(PARTITIONER_CLASS_CONFIG)).equals(PARTITIONER)) {
      factory.removeConfig(PARTITIONER_CLASS_CONFIG);
    }
  }

  private static List<Object> otherInterceptors(Map<String, Object> settings) {
    List<Object> interceptors = new ArrayList<>();
    Object given = settings.get(INTERCEPTOR_CLASSES_CONFIG);
    if (ConfigDef.parseType(INTERCEPTOR_CLASSES_CONFIG, given, ConfigDef.Type.LIST)
        instanceof List<?> list) {
      interceptors.addAll(list);
    }
    interceptors.removeIf(interceptor -> className(interceptor).equals(INTERCEPTOR));
    return interceptors;
  }

  private static String className(@Nullable Object setting) {
    if (setting instanceof Class<?> type) {
      return type.getName();
    }
    return setting == null ? "" : setting.toString().strip();
  }

  private static void warnUncoordinated(String name, String part, String type) {
    LOG.warn(
        "Keystay leaves the producers of '{}' alone, because their {} is a {}. A topic to which"
            + " they write keys cannot grow by a cutover. Use Spring's default {}, or set {}=false.",
        name,
        part,
        type,
        part,
        ENABLED);
  }
}
