package io.keystay.spring;

import static java.util.Objects.requireNonNull;

import io.keystay.kafka.streams.KeystayStreams;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.streams.KafkaClientSupplier;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.Topology;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.kafka.config.KafkaStreamsCustomizer;
import org.springframework.kafka.config.StreamsBuilderFactoryBean;
import org.springframework.util.ClassUtils;

/**
 * Runs each {@link StreamsBuilderFactoryBean} on {@link KeystayStreams}. Such a bean has room for
 * one customizer, which any other bean may set. So this waits until all beans exist, and wraps it.
 */
final class StreamsInstaller implements SmartInitializingSingleton {
  private static final Logger LOG = LoggerFactory.getLogger(StreamsInstaller.class);

  private final ListableBeanFactory beans;
  private final KeystayProperties properties;

  StreamsInstaller(ListableBeanFactory beans, KeystayProperties properties) {
    this.beans = beans;
    this.properties = properties;
  }

  @Override
  public void afterSingletonsInstantiated() {
    if (properties.streams().enabled()) {
      beans.getBeansOfType(StreamsBuilderFactoryBean.class).forEach(this::install);
    }
  }

  private void install(String name, StreamsBuilderFactoryBean factory) {
    KafkaStreamsCustomizer own = customizerOf(factory);
    if (!makesItsOwnInstance(own)) {
      factory.setKafkaStreamsCustomizer(new Customizer(own, properties.clientSettings()));
      LOG.info("The topology of '{}' runs on KeystayStreams", name);
    }
    factory.addListener(
        new StreamsBuilderFactoryBean.Listener() {
          @Override
          public void streamsAdded(String id, KafkaStreams streams) {
            if (!(customizerOf(factory) instanceof Customizer)) {
              LOG.warn(
                  "Keystay leaves '{}' alone, because its KafkaStreamsCustomizer overrides"
                      + " initKafkaStreams or was set after start-up. Call KeystayStreams.create"
                      + " in that method, and set keystay.streams.enabled=false.",
                  id);
            }
          }
        });
  }

  /** Spring has no getter for it. */
  private static KafkaStreamsCustomizer customizerOf(StreamsBuilderFactoryBean factory) {
    return (KafkaStreamsCustomizer)
        requireNonNull(new DirectFieldAccessor(factory).getPropertyValue("kafkaStreamsCustomizer"));
  }

  private static boolean makesItsOwnInstance(KafkaStreamsCustomizer customizer) {
    return ClassUtils.getMethod(
                customizer.getClass(),
                "initKafkaStreams",
                Topology.class,
                Properties.class,
                KafkaClientSupplier.class)
            .getDeclaringClass()
        != KafkaStreamsCustomizer.class;
  }

  private static final class Customizer implements KafkaStreamsCustomizer {
    private final KafkaStreamsCustomizer own;
    private final Map<String, Object> settings;

    Customizer(KafkaStreamsCustomizer own, Map<String, Object> settings) {
      this.own = own;
      this.settings = settings;
    }

    @Override
    public KafkaStreams initKafkaStreams(
        Topology topology, Properties properties, KafkaClientSupplier clients) {
      var all = (Properties) properties.clone();
      settings.forEach(all::putIfAbsent);
      return KeystayStreams.create(topology, all, clients);
    }

    @Override
    public void customize(KafkaStreams streams) {
      own.customize(streams);
    }
  }
}
