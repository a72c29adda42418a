package io.keystay.spring;

import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.kafka.config.AbstractKafkaListenerContainerFactory;
import org.springframework.kafka.core.ConsumerFactory;

/**
 * Gates the listeners of each container factory. The consumer factory itself stays as it is,
 * because what else it serves, such as {@code KafkaTemplate.receive}, never commits, and a gate
 * opens on commits.
 */
final class ListenerPostProcessor implements BeanPostProcessor {
  private static final Logger LOG = LoggerFactory.getLogger(ListenerPostProcessor.class);

  private final Supplier<KeystayProperties> properties;
  private final Supplier<HeldPartitions> held;

  ListenerPostProcessor(Supplier<KeystayProperties> properties, Supplier<HeldPartitions> held) {
    this.properties = properties;
    this.held = held;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (bean instanceof AbstractKafkaListenerContainerFactory<?, ?, ?> containers) {
      gate(containers, name);
    }
    return bean;
  }

  private <K, V> void gate(AbstractKafkaListenerContainerFactory<?, K, V> containers, String name) {
    ConsumerFactory<? super K, ? super V> consumers = containers.getConsumerFactory();
    if (consumers != null) {
      containers.setConsumerFactory(GatedConsumers.of(consumers, properties.get(), held.get()));
      if (properties.get().gate().enabled()) {
        LOG.info("The listeners of '{}' get Keystay's gate", name);
      }
    }
  }
}
