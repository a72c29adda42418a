package io.keystay.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keystay.kafka.KeystayInterceptor;
import io.keystay.kafka.KeystayPartitioner;
import io.keystay.kafka.internal.client.Blocking;
import io.keystay.testkit.Broker;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;

/** Topics on the shared broker, written by real producers. */
public final class Topics {
  /** The settings of a producer with Kafka's default partitioner. */
  public static final Map<String, String> STOCK = Map.of();

  public static final Map<String, String> COORDINATED =
      Map.of(
          "partitioner.class", KeystayPartitioner.class.getName(),
          "interceptor.classes", KeystayInterceptor.class.getName());

  private Topics() {}

  public static Map<String, String> keystay(String base) {
    return Map.of(
        "partitioner.class", KeystayPartitioner.class.getName(), "keystay.base.partitions", base);
  }

  public static String create(int partitions) {
    return Broker.shared().createTopic(Broker.shared().uniqueName("orders"), partitions);
  }

  /** Sends a record for each key or null, and returns where the broker put every one. */
  public static int[] send(String topic, Map<String, ?> settings, List<String> keys) {
    try (var producer = Broker.shared().producer(settings)) {
      List<Future<RecordMetadata>> sent =
          keys.stream()
              .map(key -> key == null ? null : key.getBytes(UTF_8))
              .map(key -> producer.send(new ProducerRecord<>(topic, key, new byte[1])))
              .toList();
      return sent.stream().mapToInt(record -> Blocking.await(record).partition()).toArray();
    }
  }

  /** Does what a report ends with: runs its command, if it has one, and returns its settings. */
  public static Map<String, String> followAdvice(String report) {
    Map<String, String> settings = new HashMap<>();
    for (String line : report.lines().toList()) {
      if (line.startsWith("  keystay adopt ")) {
        Cli.run((Object[]) line.substring("  keystay ".length()).split(" ")).output();
      } else if (line.matches("  [a-z.]+=\\S+") && !line.contains("bounded")) {
        settings.put(line.substring(2, line.indexOf('=')), line.substring(line.indexOf('=') + 1));
      }
    }
    return settings;
  }

  /** Deletes all of a topic's records, as retention would. */
  public static void expire(String topic) {
    Map<TopicPartition, RecordsToDelete> all = new HashMap<>();
    for (int partition = 0; partition < Broker.shared().partitionCount(topic); partition++) {
      all.put(new TopicPartition(topic, partition), RecordsToDelete.beforeOffset(-1));
    }
    Broker.join(Broker.shared().admin().deleteRecords(all).all());
  }

  /** Runs a command on a topic. */
  public static Cli run(String command, String topic, String options) {
    String line = "%s --bootstrap-server %s --topic %s %s";
    return Cli.run(
        (Object[])
            line.formatted(command, Broker.shared().bootstrapServers(), topic, options)
                .strip()
                .split(" "));
  }
}
