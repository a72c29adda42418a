package io.keystay.kafka.internal.client;

import static java.util.Comparator.comparingLong;

import io.keystay.kafka.internal.client.LogReader.Stretch;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.MoveMarker;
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
 * Finds out whether a group's commits have passed a cut. For one thread.
 *
 * <p>Comparing commits with the cut is not enough: a commit never reaches a cut that ends in a
 * transaction marker, in aborted records, or in data that has expired or been compacted away. So
 * where a commit falls short, this reads the gap, and the group has passed if nothing is in it.
 */
public final class CutProbe implements AutoCloseable {
  /**
   * The setting that tells a gate that its application never sees the tombstones of moved rows, and
   * so commits past them only when other records follow.
   */
  public static final String SKIPS_MOVE_TOMBSTONES_CONFIG =
      "keystay.internal.skips.move.tombstones";

  /** One record is an answer, and a lagging group is asked about again and again. */
  private static final int FETCH_BYTES = 16 << 10;

  private final Connection kafka;
  private final String isolation;
  private final boolean skipsMoveTombstones;
  private @Nullable Consumer<byte[], byte[]> reader;

  /** Returns a probe that sees the records that a consumer with this isolation level sees. */
  public CutProbe(Connection kafka, String isolation) {
    this(kafka, isolation, false);
  }

  /** Returns a probe for a consumer that may skip the tombstones of moved rows. */
  public CutProbe(Connection kafka, String isolation, boolean skipsMoveTombstones) {
    this.skipsMoveTombstones = skipsMoveTombstones;
    this.kafka = kafka;
    this.isolation = isolation;
  }

  /** Returns each old partition's offset in a growth's cut. */
  public static Map<TopicPartition, Long> cutOf(GrowthRecord growth) {
    Map<TopicPartition, Long> cut = new HashMap<>();
    for (int partition = 0; partition < growth.cut().size(); partition++) {
      cut.put(new TopicPartition(growth.topic(), partition), growth.cut().get(partition));
    }
    return cut;
  }

  /** Returns a partition in which the commits have yet to pass the cut. */
  public Optional<TopicPartition> unread(
      Map<TopicPartition, OffsetAndMetadata> commits, Map<TopicPartition, Long> cut) {
    List<Stretch> gaps = new ArrayList<>();
    cut.forEach(
        (partition, end) -> {
          OffsetAndMetadata commit = commits.get(partition);
          gaps.add(new Stretch(partition, commit == null ? 0 : commit.offset(), end));
        });
    gaps.removeIf(gap -> gap.length() <= 0);
    return gaps.stream()
        .max(comparingLong(Stretch::length))
        .flatMap(widest -> anyUnread(List.of(widest)).or(() -> anyUnread(gaps)));
  }

  /** Returns a partition whose gap holds a record, or an open transaction that may become one. */
  private Optional<TopicPartition> anyUnread(List<Stretch> gaps) {
    List<TopicPartition> partitions = gaps.stream().map(Stretch::partition).toList();
    Map<TopicPartition, Long> logEnds = kafka.topics().endOffsets(partitions);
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
    return LogReader.find(
            reader(),
            readable,
            record -> !(skipsMoveTombstones && MoveMarker.deletesOriginal(record)))
        .map(record -> new TopicPartition(record.topic(), record.partition()));
  }

  private Consumer<byte[], byte[]> reader() {
    if (reader == null) {
      reader =
          kafka.consumer(
              Map.of(
                  ConsumerConfig.ISOLATION_LEVEL_CONFIG,
                  isolation,
                  ConsumerConfig.MAX_PARTITION_FETCH_BYTES_CONFIG,
                  FETCH_BYTES));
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
