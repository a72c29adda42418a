package io.keystay.kafka.streams.internal.guard;

import static java.util.Comparator.comparingInt;

import io.keystay.kafka.internal.control.ControlRecord;
import io.keystay.kafka.streams.internal.compat.ConsumerDecorator;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.streams.KafkaClientSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stands in for the consumer that fills an application's global stores.
 *
 * <p>Streams restores such a store one partition after another, as the consumer lists them, and
 * Kafka promises no order there. Keys only move to higher partitions, so this lists them in rising
 * order, and a moved key ends with its newest value.
 *
 * <p>An application with nothing but global stores joins no group, so a growth could not tell that
 * it runs. For that one, this keeps a second consumer in a group.
 */
public final class GlobalConsumer implements InvocationHandler {
  private static final Logger LOG = LoggerFactory.getLogger(GlobalConsumer.class);

  private final Consumer<byte[], byte[]> consumer;
  private @Nullable Consumer<byte[], byte[]> member;

  private GlobalConsumer(
      Consumer<byte[], byte[]> consumer, @Nullable Consumer<byte[], byte[]> member) {
    this.consumer = consumer;
    this.member = member;
  }

  /**
   * Returns a decorator whose consumer is a member of the group, if there is one, until it closes.
   */
  @SuppressWarnings("unchecked") // A proxy has no type arguments.
  public static ConsumerDecorator decorator(KafkaClientSupplier clients, Optional<String> group) {
    return (consumer, config) ->
        (Consumer<byte[], byte[]>)
            Proxy.newProxyInstance(
                Consumer.class.getClassLoader(),
                new Class<?>[] {Consumer.class},
                new GlobalConsumer(
                    consumer, group.map(id -> join(clients, id, config)).orElse(null)));
  }

  @Override
  public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
    switch (method.getName()) {
      case "poll" -> stayInGroup();
      case "close" -> leaveGroup();
      default -> {}
    }
    try {
      Object result = method.invoke(consumer, arguments);
      return method.getName().equals("partitionsFor") && result instanceof List<?> partitions
          ? partitions.stream()
              .map(PartitionInfo.class::cast)
              .sorted(comparingInt(PartitionInfo::partition))
              .toList()
          : result;
    } catch (InvocationTargetException e) {
      throw e.getTargetException();
    }
  }

  /** A member needs a topic, and this is one that every application may read. */
  private static Consumer<byte[], byte[]> join(
      KafkaClientSupplier clients, String group, Map<String, Object> globalConfig) {
    Map<String, Object> config = new HashMap<>(globalConfig);
    config.remove(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG);
    config.remove(ConsumerConfig.INTERCEPTOR_CLASSES_CONFIG);
    config.merge(ConsumerConfig.CLIENT_ID_CONFIG, "keystay", (own, suffix) -> own + "-" + suffix);
    config.put(ConsumerConfig.GROUP_ID_CONFIG, group);
    config.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "latest");
    Consumer<byte[], byte[]> member = clients.getConsumer(config);
    member.subscribe(List.of(ControlRecord.TOPIC));
    return member;
  }

  /** Without the group, a growth asks its operator whether the application has stopped. */
  private void stayInGroup() {
    try {
      if (member != null) {
        member.poll(Duration.ZERO);
      }
    } catch (AuthorizationException e) {
      LOG.warn("A growth will not see that this application runs: {}", e.getMessage());
      leaveGroup();
    }
  }

  private void leaveGroup() {
    if (member != null) {
      member.close();
      member = null;
    }
  }
}
