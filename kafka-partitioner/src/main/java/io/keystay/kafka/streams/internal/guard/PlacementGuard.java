package io.keystay.kafka.streams.internal.guard;

import io.keystay.kafka.Placement;
import io.keystay.kafka.internal.control.CopiedRanges;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.MoveMarker;
import io.keystay.kafka.internal.placement.Homes;
import io.keystay.kafka.internal.text.Printable;
import io.keystay.kafka.streams.internal.compat.Batches;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Stops a Kafka Streams application before a misplaced record reaches a store, where it would start
 * a second, wrong state for its key. On every input it also drops the tombstones that a move of
 * values left behind: they delete a row in one partition, and Streams would delete the key.
 *
 * <p>An interceptor is the only public hook that sees a key's bytes and its partition under both
 * group protocols. The consumer swallows what an interceptor throws, so this one returns a batch
 * that throws when the stream thread opens it. Nothing of that batch is processed or committed.
 */
public final class PlacementGuard implements ConsumerInterceptor<byte[], byte[]> {
  /** The consumer setting that carries the {@link Rules}. */
  public static final String RULES_CONFIG = "keystay.internal.guard";

  /**
   * Where a topic's keys belong, which misplaced records are to be skipped, and how it has grown.
   */
  public record Rule(Placement placement, List<CopiedRanges> copied, List<GrowthRecord> growths) {}

  /** The rule of each topic whose records reach a store. */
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
      if (records.stream().allMatch(record -> passes(record, rule))) {
        continue;
      }
      List<ConsumerRecord<byte[], byte[]>> kept = new ArrayList<>();
      for (var record : records) {
        if (passes(record, rule)) {
          kept.add(record);
        } else if (rule != null && !isSuperseded(record, rule)) {
          return Batches.failing(explain(record, rule));
        }
      }
      thinned.put(partition, kept);
    }
    if (thinned.isEmpty()) {
      return batch;
    }
    batch.partitions().forEach(p -> thinned.putIfAbsent(p, batch.records(p)));
    thinned.values().removeIf(List::isEmpty);
    return Batches.replacing(batch, thinned);
  }

  @Override
  public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

  @Override
  public void close() {}

  private static boolean passes(ConsumerRecord<byte[], byte[]> record, @Nullable Rule rule) {
    return !MoveMarker.deletesOriginal(record)
        && (rule == null || Homes.isAtHome(rule.placement(), record));
  }

  private static boolean isSuperseded(ConsumerRecord<byte[], byte[]> record, Rule rule) {
    return MoveMarker.deletesOriginal(record)
        || rule.copied().stream().anyMatch(ranges -> Homes.hasCopy(ranges, record));
  }

  private String explain(ConsumerRecord<byte[], byte[]> record, Rule rule) {
    Placement placement = rule.placement();
    boolean replay =
        rule.growths().stream()
            .anyMatch(g -> g.hasCut() && g.precedesCut(record.partition(), record.offset()));
    String advice =
        replay
            ? "The record is from before the topic grew. Start from offsets after the growth, or put"
                + " repartition() in front of the state, which replays each key in order. Windows"
                + " then need a grace period as long as the replayed time, as moved keys come last."
            : ("If the base is wrong, correct keystay.base.partitions. If the topic was written in"
                    + " another way, put repartition() in front of the state. If one producer has"
                    + " gone astray, mend it, stop the application, and grow %s to the same %s"
                    + " partitions with misplaced records resent.")
                .formatted(rules.application(), placement.partitions());
    return "Key %s is misplaced at offset %s of %s-%s: with %s, its state is in partition %s. %s"
        .formatted(
            Printable.key(record.key()),
            record.offset(),
            record.topic(),
            record.partition(),
            placement,
            placement.partitionOf(record.key()),
            advice);
  }
}
