package io.keystay.kafka.streams.internal.guard;

import io.keystay.kafka.Placement;
import io.keystay.kafka.internal.control.Copied;
import io.keystay.kafka.internal.placement.Homes;
import io.keystay.kafka.internal.text.Printable;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/**
 * Stops a Kafka Streams application before a misplaced record reaches a store, where it would start
 * a second, wrong state for its key.
 *
 * <p>An interceptor is the only public hook that sees a key's bytes and its partition under both
 * group protocols. The consumer swallows what an interceptor throws, so this one returns a batch
 * that throws when the stream thread opens it. Nothing of that batch is processed or committed.
 */
public final class PlacementGuard implements ConsumerInterceptor<byte[], byte[]> {
  /** The consumer setting that carries the {@link Rules}. */
  public static final String RULES_CONFIG = "keystay.internal.guard";

  /** Where a topic's keys belong, and which misplaced records are to be skipped. */
  public record Rule(Placement placement, List<Copied> copied) {}

  /** The rule of each topic that is guarded. */
  public record Rules(String application, Map<String, Rule> byTopic) {}

  private Rules rules = new Rules("", Map.of());

  /** Creates a guard, which Kafka then configures. */
  public PlacementGuard() {}

  @Override
  public void configure(Map<String, ?> settings) {
    rules = (Rules) Objects.requireNonNull(settings.get(RULES_CONFIG));
  }

  @Override
  public ConsumerRecords<byte[], byte[]> onConsume(ConsumerRecords<byte[], byte[]> batch) {
    Map<TopicPartition, List<ConsumerRecord<byte[], byte[]>>> thinned = new HashMap<>();
    for (TopicPartition partition : batch.partitions()) {
      Rule rule = rules.byTopic().get(partition.topic());
      List<ConsumerRecord<byte[], byte[]>> records = batch.records(partition);
      if (rule == null || records.stream().allMatch(record -> isAtHome(record, rule))) {
        continue;
      }
      for (var record : records) {
        if (!isAtHome(record, rule)
            && rule.copied().stream().noneMatch(c -> Homes.hasCopy(c, record))) {
          return new Stop(explain(record, rule.placement()));
        }
      }
      thinned.put(partition, records.stream().filter(record -> isAtHome(record, rule)).toList());
    }
    if (thinned.isEmpty()) {
      return batch;
    }
    batch.partitions().forEach(p -> thinned.putIfAbsent(p, batch.records(p)));
    thinned.values().removeIf(List::isEmpty);
    return new ConsumerRecords<>(thinned, batch.nextOffsets());
  }

  @Override
  public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

  @Override
  public void close() {}

  private static boolean isAtHome(ConsumerRecord<byte[], byte[]> record, Rule rule) {
    return record.key() == null || rule.placement().partitionOf(record.key()) == record.partition();
  }

  private String explain(ConsumerRecord<byte[], byte[]> record, Placement placement) {
    return ("Key %s is misplaced at offset %s of %s-%s: with %s, its state is in partition %s."
            + " If a producer wrote it during a growth or with the wrong settings, mend that"
            + " producer, stop the application, and run 'keystay grow --application-id %s --to %s"
            + " --resend-misplaced'. If the base is wrong, correct keystay.base.partitions. To read"
            + " what another partitioner wrote, or a topic's records from before it grew, put"
            + " repartition() in front of the state.")
        .formatted(
            Printable.key(record.key()),
            record.offset(),
            record.topic(),
            record.partition(),
            placement,
            placement.partitionOf(record.key()),
            rules.application(),
            placement.partitions());
  }

  /** Every way in throws, or a later interceptor that copies the batch would make it empty. */
  private static final class Stop extends ConsumerRecords<byte[], byte[]> {
    private final String explanation;

    Stop(String explanation) {
      super(Map.of(), Map.of());
      this.explanation = explanation;
    }

    @Override
    public Set<TopicPartition> partitions() {
      throw new KafkaException(explanation);
    }

    @Override
    public List<ConsumerRecord<byte[], byte[]>> records(TopicPartition partition) {
      throw new KafkaException(explanation);
    }

    @Override
    public Iterable<ConsumerRecord<byte[], byte[]>> records(String topic) {
      throw new KafkaException(explanation);
    }

    @Override
    public Iterator<ConsumerRecord<byte[], byte[]>> iterator() {
      throw new KafkaException(explanation);
    }

    @Override
    public boolean isEmpty() {
      throw new KafkaException(explanation);
    }

    @Override
    public int count() {
      throw new KafkaException(explanation);
    }
  }
}
