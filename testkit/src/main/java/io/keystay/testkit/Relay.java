package io.keystay.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keystay.testkit.Ledger.Entry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Producers that take turns on every key, as the replicas of a service do. Each sends a key only
 * after the one before has been acknowledged, so all their records of a key have one order. One
 * with a transactional id sends its share of each round in a transaction. A record's timestamp is
 * from before its send, so it shows any time that the record was held.
 *
 * @param configs the settings of each producer
 * @param pause the time between rounds
 */
public record Relay(
    List<Map<String, Object>> configs, List<String> topics, List<String> keys, Duration pause) {
  /** The two settings of a coordinated producer. */
  public static final Map<String, String> COORDINATED =
      Map.of(
          "partitioner.class", "io.keystay.kafka.KeystayPartitioner",
          "interceptor.classes", "io.keystay.kafka.KeystayInterceptor");

  /** Writes on a thread of its own until closed. The entries name their topic as their producer. */
  public Worker start(Consumer<Entry> acknowledged) {
    return Worker.start("relay", running -> run(running, acknowledged));
  }

  private void run(BooleanSupplier running, Consumer<Entry> acknowledged) {
    var bytes = new ByteArraySerializer();
    List<Producer<byte[], byte[]>> producers = new ArrayList<>();
    try {
      configs.forEach(config -> producers.add(new KafkaProducer<>(config, bytes, bytes)));
      transactional(producers).forEach(Producer::initTransactions);
      for (int round = 1; running.getAsBoolean(); round++) {
        for (int turn = 0; turn < producers.size(); turn++) {
          send(producers.get(turn), turn, round).forEach(acknowledged);
        }
        LockSupport.parkNanos(pause.toNanos());
      }
    } finally {
      producers.forEach(Producer::close);
    }
  }

  private List<Entry> send(Producer<byte[], byte[]> producer, int turn, int round) {
    if (isTransactional(turn)) {
      producer.beginTransaction();
    }
    Map<Entry, Future<RecordMetadata>> sent = new LinkedHashMap<>();
    for (int key = Math.floorMod(turn - round, configs.size());
        key < keys.size();
        key += configs.size()) {
      for (String topic : topics) {
        var entry = new Entry(keys.get(key), topic, round);
        sent.put(
            entry,
            producer.send(
                new ProducerRecord<>(
                    topic,
                    null,
                    System.currentTimeMillis(),
                    entry.key().getBytes(UTF_8),
                    entry.toString().getBytes(UTF_8))));
      }
    }
    producer.flush();
    try {
      for (Future<RecordMetadata> reply : sent.values()) {
        reply.get();
      }
    } catch (ExecutionException | InterruptedException e) {
      throw new IllegalStateException("A send failed", e);
    }
    if (isTransactional(turn)) {
      producer.commitTransaction();
    }
    return List.copyOf(sent.keySet());
  }

  private Stream<Producer<byte[], byte[]>> transactional(List<Producer<byte[], byte[]>> producers) {
    return IntStream.range(0, producers.size())
        .filter(this::isTransactional)
        .mapToObj(producers::get);
  }

  private boolean isTransactional(int turn) {
    return configs.get(turn).containsKey(ProducerConfig.TRANSACTIONAL_ID_CONFIG);
  }
}
