package io.keystay.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keystay.testkit.Ledger.Entry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * A producer that writes one numbered record for every key, round after round. If its settings have
 * a transactional id, each round is a transaction, and every fifth is aborted.
 *
 * @param name tells this producer's records from all others in a {@link Ledger}
 * @param pause the time between rounds
 */
public record Traffic(
    String name, Map<String, ?> config, String topic, List<String> keys, Duration pause) {
  private static final int ABORT_EVERY = 5;

  /** Returns so many distinct keys. */
  public static List<String> keys(int count) {
    return IntStream.range(0, count).mapToObj(i -> "key-" + i).toList();
  }

  /** Writes on a thread of its own until closed, and tells of each acknowledged record. */
  public Worker start(Consumer<Entry> acknowledged) {
    return Worker.start(name, running -> run(running, acknowledged));
  }

  /** Writes whole rounds on this thread for as long as the supplier says so. */
  public void run(BooleanSupplier running, Consumer<Entry> acknowledged) {
    boolean transactional = config.containsKey(ProducerConfig.TRANSACTIONAL_ID_CONFIG);
    var bytes = new ByteArraySerializer();
    try (var producer = new KafkaProducer<>(new HashMap<String, Object>(config), bytes, bytes)) {
      if (transactional) {
        producer.initTransactions();
      }
      for (long round = 1; running.getAsBoolean(); round++) {
        if (!transactional) {
          send(producer, round).forEach(acknowledged);
        } else {
          producer.beginTransaction();
          List<Entry> sent = send(producer, round);
          if (round % ABORT_EVERY == 0) {
            producer.abortTransaction();
          } else {
            producer.commitTransaction();
            sent.forEach(acknowledged);
          }
        }
        LockSupport.parkNanos(pause.toNanos());
      }
    }
  }

  private List<Entry> send(Producer<byte[], byte[]> producer, long round) {
    var written = new ConcurrentLinkedQueue<Entry>();
    for (String key : keys) {
      var entry = new Entry(key, name, round);
      var record =
          new ProducerRecord<>(topic, key.getBytes(UTF_8), entry.toString().getBytes(UTF_8));
      var unused =
          producer.send(
              record,
              (metadata, failure) -> {
                if (failure == null) {
                  written.add(entry);
                }
              });
    }
    producer.flush();
    return new ArrayList<>(written);
  }
}
