package io.keystay.kafka.streams;

import static java.util.Comparator.comparingInt;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.streams.KafkaClientSupplier;

/**
 * An application's clients, with a global consumer that lists partitions in rising order.
 *
 * <p>Streams restores a global store one partition after another, as the consumer lists them, and
 * Kafka promises no order there. Keys only move to higher partitions, so in rising order a moved
 * key ends with its newest value.
 */
record OrderedGlobalRestore(KafkaClientSupplier clients) implements KafkaClientSupplier {
  @Override
  @SuppressWarnings("unchecked") // A proxy has no type arguments.
  public Consumer<byte[], byte[]> getGlobalConsumer(Map<String, Object> config) {
    Consumer<byte[], byte[]> consumer = clients.getGlobalConsumer(config);
    InvocationHandler sorting =
        (proxy, method, arguments) -> {
          try {
            Object result = method.invoke(consumer, arguments);
            return result != null && method.getName().equals("partitionsFor")
                ? ((List<PartitionInfo>) result)
                    .stream().sorted(comparingInt(PartitionInfo::partition)).toList()
                : result;
          } catch (InvocationTargetException e) {
            throw e.getTargetException();
          }
        };
    return (Consumer<byte[], byte[]>)
        Proxy.newProxyInstance(
            Consumer.class.getClassLoader(), new Class<?>[] {Consumer.class}, sorting);
  }

  @Override
  public Admin getAdmin(Map<String, Object> config) {
    return clients.getAdmin(config);
  }

  @Override
  public Producer<byte[], byte[]> getProducer(Map<String, Object> config) {
    return clients.getProducer(config);
  }

  @Override
  public Consumer<byte[], byte[]> getConsumer(Map<String, Object> config) {
    return clients.getConsumer(config);
  }

  @Override
  public Consumer<byte[], byte[]> getRestoreConsumer(Map<String, Object> config) {
    return clients.getRestoreConsumer(config);
  }
}
