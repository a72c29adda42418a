package io.keystay.spring.service;

import static java.util.stream.Collectors.toSet;

import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.config.StreamsBuilderFactoryBean;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.KafkaOperations;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.MessageListenerContainer;

/** Starts {@link Shop}, and works it from outside. */
public final class BootService implements Service {
  private final ConfigurableApplicationContext context;
  private final KafkaTemplate<String, String> template;
  private final String topic;

  /** Tells the last argument of each listener's id and each value that it has processed. */
  @SuppressWarnings("unchecked")
  public BootService(Map<String, Object> properties, BiConsumer<String, String> heard) {
    topic = (String) properties.get("topic");
    context =
        new SpringApplicationBuilder(Shop.class)
            .properties(properties)
            .registerShutdownHook(false)
            .initializers(c -> c.getBeanFactory().registerSingleton("log", new Shop.Log(heard)))
            .run();
    template = context.getBean(KafkaTemplate.class);
    template.setConsumerFactory(context.getBean(ConsumerFactory.class));
  }

  @Override
  public void send(String topic, Map<String, String> records) {
    KafkaOperations.OperationsCallback<String, String, Void> sending =
        operations ->
            CompletableFuture.allOf(
                    records.entrySet().stream()
                        .map(record -> operations.send(topic, record.getKey(), record.getValue()))
                        .toArray(CompletableFuture<?>[]::new))
                .join();
    if (template.isTransactional()) {
      template.executeInTransaction(sending);
    } else {
      sending.doInOperations(template);
    }
  }

  @Override
  public List<String> listeners() {
    return containers().map(MessageListenerContainer::getListenerId).toList();
  }

  @Override
  public boolean isListening() {
    return containers().allMatch(container -> !container.getAssignedPartitions().isEmpty());
  }

  @Override
  public void setPaused(int number, boolean paused) {
    var partition = new TopicPartition(topic, number);
    containers()
        .forEach(
            container -> {
              if (paused) {
                container.pausePartition(partition);
              } else {
                container.resumePartition(partition);
              }
            });
  }

  private Stream<MessageListenerContainer> containers() {
    return context.getBean(KafkaListenerEndpointRegistry.class).getListenerContainers().stream()
        .filter(c -> List.of(c.getContainerProperties().getTopics()).contains(topic));
  }

  @Override
  public void restartStreams() {
    var streams = context.getBean(StreamsBuilderFactoryBean.class);
    streams.stop();
    streams.start();
  }

  @Override
  public String receive(int partition, long offset) {
    return template.receive(topic, partition, offset, Duration.ofMinutes(1)).value();
  }

  @Override
  public Object evaluate(String expression) {
    var beans = new StandardEvaluationContext();
    beans.setBeanResolver(new BeanFactoryResolver(context));
    return new SpelExpressionParser().parseExpression(expression).getValue(beans);
  }

  @Override
  public Set<String> meterNames() {
    return context.getBean(MeterRegistry.class).getMeters().stream()
        .map(meter -> meter.getId().getName())
        .collect(toSet());
  }

  @Override
  public double meter(String name) {
    return context.getBean(MeterRegistry.class).find(name).meters().stream()
        .mapToDouble(meter -> meter.measure().iterator().next().getValue())
        .sum();
  }

  @Override
  public void close() {
    context.close();
  }
}
