package io.keystay.spring;

import io.micrometer.core.instrument.MeterRegistry;
import org.apache.kafka.streams.KafkaStreams;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnExpression;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.kafka.core.KafkaTemplate;

/**
 * Makes an application's producers coordinated, gates its listeners, runs its topologies on {@code
 * KeystayStreams}, and reports on them to Micrometer and the actuator.
 *
 * <p>Boot 4 moved its Kafka and health classes to other packages. One jar serves 3.5 too because
 * this one names none of them: it amends the beans of Spring for Apache Kafka, whoever made them.
 */
@AutoConfiguration
@ConditionalOnClass(KafkaTemplate.class)
@EnableConfigurationProperties(KeystayProperties.class)
public final class KeystayAutoConfiguration {
  private static final String HEALTH_ENABLED =
      "${management.health.keystay.enabled:${management.health.defaults.enabled:true}}";

  KeystayAutoConfiguration() {}

  @Bean
  static ProducerPostProcessor keystayProducers(ObjectProvider<KeystayProperties> properties) {
    return new ProducerPostProcessor(properties::getObject);
  }

  @Bean
  static ListenerPostProcessor keystayListeners(
      ObjectProvider<KeystayProperties> properties, ObjectProvider<HeldPartitions> held) {
    return new ListenerPostProcessor(properties::getObject, held::getObject);
  }

  @Bean
  HeldPartitions keystayHeldPartitions(KeystayProperties properties) {
    return new HeldPartitions(properties.health().heldTooLong());
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(KafkaStreams.class)
  static class Streams {
    @Bean
    StreamsInstaller keystayStreamsInstaller(
        ListableBeanFactory beans, KeystayProperties properties) {
      return new StreamsInstaller(beans, properties);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterRegistry.class)
  static class Metrics {
    @Bean
    KeystayMetrics keystayMetrics() {
      return new KeystayMetrics();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = HealthIndicatorFactory.BOOT_3 + ".HealthIndicator")
  @ConditionalOnExpression(HEALTH_ENABLED)
  static class Boot3Health {
    @Bean
    HealthIndicatorFactory keystayHealthIndicator(ObjectProvider<HeldPartitions> held) {
      return new HealthIndicatorFactory(HealthIndicatorFactory.BOOT_3, held::getObject);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = HealthIndicatorFactory.BOOT_4 + ".HealthIndicator")
  @ConditionalOnExpression(HEALTH_ENABLED)
  static class Boot4Health {
    @Bean
    HealthIndicatorFactory keystayHealthIndicator(ObjectProvider<HeldPartitions> held) {
      return new HealthIndicatorFactory(HealthIndicatorFactory.BOOT_4, held::getObject);
    }
  }
}
