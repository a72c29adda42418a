package io.keystay.testkit;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.IntPredicate;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/** A member of a consumer group that polls one topic on a thread of its own. Thread-safe. */
public final class Member implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(50);

  /** What a member does with a record. */
  public interface Handler {
    void handle(ConsumerRecord<byte[], byte[]> record);
  }

  private final Consumer<byte[], byte[]> consumer;
  private final Worker worker;
  private volatile Set<TopicPartition> owned = Set.of();
  private volatile IntPredicate stalled = partition -> false;

  private Member(Consumer<byte[], byte[]> consumer, String topic, Handler handler) {
    this.consumer = consumer;
    consumer.subscribe(List.of(topic), new Listener());
    this.worker = Worker.start("member of " + topic, running -> run(running, handler));
  }

  /** Takes the consumer over, and closes it in the end. */
  public static Member start(Consumer<byte[], byte[]> consumer, String topic, Handler handler) {
    return new Member(consumer, topic, handler);
  }

  /** Waits until the members share so many partitions evenly, and know where to start in each. */
  public static void awaitBalance(List<Member> members, int partitions) {
    Await.until(
        "a balanced group",
        () -> {
          members.forEach(Member::check);
          var shares = members.stream().mapToInt(m -> m.owned.size()).summaryStatistics();
          return shares.getSum() == partitions && shares.getMax() - shares.getMin() <= 1;
        });
  }

  /** Throws what the member failed with, if it has. */
  public void check() {
    worker.check();
  }

  public boolean owns(int partition) {
    return owned.stream().anyMatch(mine -> mine.partition() == partition);
  }

  /** Makes the member fall behind in these partitions, and in no others. */
  public void stall(IntPredicate partitions) {
    stalled = partitions;
  }

  private void run(BooleanSupplier running, Handler handler) {
    try (consumer) {
      while (running.getAsBoolean()) {
        applyStall();
        consumer.poll(POLL).forEach(handler::handle);
        Set<TopicPartition> assignment = consumer.assignment();
        assignment.forEach(consumer::position);
        owned = assignment;
      }
    } finally {
      owned = Set.of();
    }
  }

  private void applyStall() {
    IntPredicate now = stalled;
    consumer.pause(consumer.assignment().stream().filter(p -> now.test(p.partition())).toList());
    consumer.resume(consumer.paused().stream().filter(p -> !now.test(p.partition())).toList());
  }

  /** Leaves the group, and throws what the member failed with. */
  @Override
  public void close() {
    worker.close();
  }

  private final class Listener implements ConsumerRebalanceListener {
    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
      applyStall();
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {}
  }
}
