package io.keystay.kafka.growth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.keystay.kafka.gate.GatedConsumer;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.testkit.Await;
import io.keystay.testkit.Ledger.Entry;
import io.keystay.testkit.Member;
import io.keystay.testkit.Worker;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** Gates that a cutover must recognise and trust, in groups that are too far behind to wait for. */
@Execution(CONCURRENT)
class GatedCutoverIT extends CutoverFixture {
  private static final Duration MAX_PAUSE = Duration.ofSeconds(8);

  @Test
  void grow_takesOverPartitionsThatWereAddedByHand_isHeldAllTheSame() {
    List<Member> members =
        List.of(
            member(new GatedConsumer<>(consumerConfig(Map.of()))),
            member(new GatedConsumer<>(consumerConfig(Map.of()))));
    Member.awaitBalance(members, FROM);
    Worker relay = relay();
    topic.broker.addPartitions(topic.name, TO);
    Member.awaitBalance(members, TO);
    members.forEach(member -> member.stall(partition -> partition < FROM));

    grow(growth().pausingAtMost(MAX_PAUSE));
    assertStillHeld(relay);
    members.forEach(member -> member.stall(partition -> false));

    assertWholeAndInOrder(relay);
  }

  @Test
  void grow_wrappedConsumerAssignsWhatItDiscovers_isNotWaitedForAndKeepsOrder() {
    Map<String, Object> config = consumerConfig(Map.of("auto.offset.reset", "latest"));
    Consumer<byte[], byte[]> consumer = GatedConsumer.wrap(new KafkaConsumer<>(config), config);
    var old = Topics.partitions(topic.name, FROM);
    consumer.assign(old);
    old.forEach(consumer::position);
    consumer.commitSync();
    var stalled = new AtomicBoolean();
    closing(
        Worker.start(
            "assigner",
            running -> {
              try (consumer) {
                while (running.getAsBoolean()) {
                  int count = consumer.partitionsFor(topic.name).size();
                  if (count > consumer.assignment().size()) {
                    consumer.assign(Topics.partitions(topic.name, count));
                  }
                  consumer.resume(old);
                  consumer.pause(stalled.get() ? old : List.of());
                  for (var record : consumer.poll(Duration.ofMillis(50))) {
                    topic.ledger.delivered(Entry.parse(record.value()));
                    partitionsRead.add(record.partition());
                  }
                }
              }
            }));
    Worker relay = relay();
    Await.until("every old partition", () -> partitionsRead.size() == FROM);
    stalled.set(true);

    grow(growth().pausingAtMost(MAX_PAUSE));
    assertStillHeld(relay);
    stalled.set(false);

    assertWholeAndInOrder(relay);
  }

  private void assertStillHeld(Worker relay) {
    awaitRounds(relay);
    assertThat(results).anyMatch(result -> result.startsWith("Still holding"));
    assertThat(recordsInNewPartitions()).isPositive();
  }
}
