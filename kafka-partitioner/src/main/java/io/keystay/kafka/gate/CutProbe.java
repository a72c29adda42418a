package io.keystay.kafka.gate;

import static java.util.Comparator.comparingLong;

import io.keystay.kafka.internal.Connection;
import io.keystay.kafka.internal.GrowthRecord;
import io.keystay.kafka.internal.LogSearch;
import io.keystay.kafka.internal.LogSearch.Stretch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether a group has passed a cut. For one thread.
 *
 * <p>Comparing commits with the cut is not enough: a commit never reaches a cut that ends in a
 * transaction marker, in aborted records, or in data that has expired or been compacted away. So
 * where a commit falls short, this reads the gap, and the group has passed if nothing is in it.
 */
final class CutProbe implements AutoCloseable {
  /** One record is an answer, and a lagging group is asked about again and again. */
  private static final int FETCH_BYTES = 16 << 10;

  private final Connection kafka;
  private final GateConfig config;
  private @Nullable Consumer<byte[], byte[]> reader;

  CutProbe(Connection kafka, GateConfig config) {
    this.kafka = kafka;
    this.config = config;
  }

  /** Says what the growth's partitions still wait for, or nothing if they may open. */
  Optional<String> obstacle(GrowthRecord growth) {
    if (!growth.hasCut()) {
      return Optional.of("the growth to end; if its command was stopped, run that again");
    }
    Map<TopicPartition, OffsetAndMetadata> commits = kafka.committed(config.group());
    List<Stretch> gaps = new ArrayList<>();
    for (TopicPartition old : Connection.partitions(growth.topic(), growth.from())) {
      OffsetAndMetadata commit = commits.get(old);
      long cut = growth.cut().get(old.partition());
      gaps.add(new Stretch(old, commit == null ? 0 : commit.offset(), cut));
    }
    gaps.removeIf(gap -> gap.length() <= 0);
    return gaps.stream()
        .max(comparingLong(Stretch::length))
        .flatMap(widest -> anyUnread(List.of(widest)).or(() -> anyUnread(gaps)))
        .map(
            old ->
                "group %s to commit %s up to offset %d"
                    .formatted(config.group(), old, growth.cut().get(old.partition())));
  }

  /** Returns a partition whose gap holds a record, or an open transaction that may become one. */
  private Optional<TopicPartition> anyUnread(List<Stretch> gaps) {
    List<TopicPartition> partitions = gaps.stream().map(Stretch::partition).toList();
    Map<TopicPartition, Long> logEnds = kafka.endOffsets(partitions);
    reader().assign(partitions);
    Map<TopicPartition, Long> readableEnds = reader().endOffsets(partitions);
    List<Stretch> readable = new ArrayList<>();
    for (Stretch gap : gaps) {
      // An unclean election can leave the log shorter than the cut.
      long end = Math.min(gap.end(), logEnds.getOrDefault(gap.partition(), gap.end()));
      if (readableEnds.getOrDefault(gap.partition(), 0L) < end) {
        return Optional.of(gap.partition());
      }
      readable.add(new Stretch(gap.partition(), gap.start(), end));
    }
    return LogSearch.find(reader(), readable, record -> true)
        .map(record -> new TopicPartition(record.topic(), record.partition()));
  }

  private Consumer<byte[], byte[]> reader() {
    if (reader == null) {
      Map<String, Object> settings = new HashMap<>(config.isolation());
      settings.put(ConsumerConfig.MAX_PARTITION_FETCH_BYTES_CONFIG, FETCH_BYTES);
      reader = kafka.consumer(settings);
    }
    return reader;
  }

  @Override
  public void close() {
    if (reader != null) {
      reader.close();
    }
  }
}
