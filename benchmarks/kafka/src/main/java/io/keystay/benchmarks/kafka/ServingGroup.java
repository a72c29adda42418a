package io.keystay.benchmarks.kafka;

import io.keystay.testkit.Broker;
import io.keystay.testkit.Threads;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;

/**
 * A consumer group with one member for each partition, which reads only when told to. A member
 * waits a fixed time for each record, as it would for a database, so members need no core each.
 */
final class ServingGroup implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(20);

  private final List<KafkaConsumer<byte[], byte[]>> members;
  private final Duration serviceTime;

  ServingGroup(Broker broker, String topic, int partitions, Duration serviceTime) {
    Map<String, Object> settings =
        Map.of(
            ConsumerConfig.GROUP_ID_CONFIG,
            broker.uniqueName("servers"),
            ConsumerConfig.AUTO_OFFSET_RESET_CONFIG,
            "earliest");
    this.serviceTime = serviceTime;
    this.members = Stream.generate(() -> broker.consumer(settings)).limit(partitions).toList();
    members.forEach(member -> member.subscribe(List.of(topic)));
    while (members.stream().anyMatch(member -> member.assignment().size() != 1)) {
      members.forEach(member -> member.poll(Duration.ZERO));
      LockSupport.parkNanos(POLL.toNanos());
    }
  }

  /** Serves so many records, and returns the time until the last was done. */
  Duration drain(int records) {
    var left = new AtomicInteger(records);
    long start = System.nanoTime();
    List<Long> ends = Threads.race(members.size(), i -> serve(members.get(i), left));
    return Duration.ofNanos(Collections.max(ends) - start);
  }

  @Override
  public void close() {
    members.forEach(Consumer::close);
  }

  private long serve(Consumer<?, ?> member, AtomicInteger left) {
    long done = System.nanoTime();
    while (left.get() > 0) {
      int count = member.poll(POLL).count();
      if (count > 0) {
        done = System.nanoTime() + count * serviceTime.toNanos();
        while (System.nanoTime() < done) {
          LockSupport.parkNanos(done - System.nanoTime());
        }
        left.addAndGet(-count);
      }
    }
    return done;
  }
}
