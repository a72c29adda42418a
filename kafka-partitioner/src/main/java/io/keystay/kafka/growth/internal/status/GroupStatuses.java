package io.keystay.kafka.growth.internal.status;

import static java.util.Comparator.comparingInt;

import io.keystay.kafka.growth.internal.topic.Readers;
import io.keystay.kafka.growth.internal.topic.Readers.Reader;
import io.keystay.kafka.growth.status.GroupStatus;
import io.keystay.kafka.growth.status.GroupStatus.Gap;
import io.keystay.kafka.growth.status.GroupStatus.Kind;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.CutProbe;
import io.keystay.kafka.internal.client.GatePresence;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.GateEntry;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.TopicHistory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** Finds what the gates of one topic's groups hold, and why. */
public record GroupStatuses(Connection kafka, String topic, int partitions, TopicHistory history) {
  public List<GroupStatus> read() {
    return Readers.of(kafka, topic).stream().map(this::status).toList();
  }

  private GroupStatus status(Reader reader) {
    Kind kind =
        switch (reader.gating()) {
          case GATED -> Kind.GATED;
          case UNGATED -> Kind.UNGATED;
          case STOPPED -> Kind.STOPPED;
          case STREAMS -> Kind.STREAMS;
          case HIDDEN -> Kind.HIDDEN;
        };
    List<Integer> held = kind == Kind.GATED ? held(reader) : List.of();
    List<GrowthRecord> awaited =
        held.stream().flatMap(partition -> history.origin(partition).stream()).distinct().toList();
    return new GroupStatus(
        reader.group(),
        kind,
        held,
        awaited.stream().anyMatch(growth -> !growth.hasCut()),
        gaps(reader.group(), awaited));
  }

  /** A gate of release 0.1.0 announces nothing, but commits in a new partition once it opens it. */
  private List<Integer> held(Reader reader) {
    var members =
        kafka
            .groups()
            .describe(reader.group())
            .map(ConsumerGroupDescription::members)
            .orElse(List.of());
    Map<TopicPartition, GateEntry> entries = GatePresence.current(kafka, reader.group(), members);
    return Topics.partitions(topic, partitions).stream()
        .filter(
            partition -> {
              GateEntry entry = entries.get(partition);
              return entry == null
                  ? history.origin(partition.partition()).isPresent()
                      && !reader.committed().contains(partition)
                  : entry.held();
            })
        .map(TopicPartition::partition)
        .toList();
  }

  private List<Gap> gaps(String group, List<GrowthRecord> awaited) {
    Map<TopicPartition, Long> cut = new HashMap<>();
    awaited.forEach(
        growth -> CutProbe.cutOf(growth).forEach((p, end) -> cut.merge(p, end, Math::max)));
    if (cut.isEmpty()) {
      return List.of();
    }
    Map<TopicPartition, OffsetAndMetadata> commits = kafka.groups().committed(group);
    List<Gap> gaps = new ArrayList<>();
    kafka
        .topics()
        .startOffsets(cut.keySet())
        .forEach(
            (partition, start) -> {
              OffsetAndMetadata commit = commits.get(partition);
              long position = commit == null ? start : Math.max(start, commit.offset());
              gaps.add(new Gap(partition.partition(), position, cut.getOrDefault(partition, 0L)));
            });
    return gaps.stream()
        .filter(gap -> gap.position() < gap.cut())
        .sorted(comparingInt(Gap::partition))
        .toList();
  }
}
