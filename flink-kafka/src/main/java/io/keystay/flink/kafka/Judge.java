package io.keystay.flink.kafka;

import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.CutProbe;
import io.keystay.kafka.internal.client.GatePresence;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.GateEntry;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.TopicHistory;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.connector.kafka.source.split.KafkaPartitionSplit;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compares the job's progress with the growths in the control topic. For one thread.
 *
 * <p>It goes by what the readers report, and not by the group's commits: those are ahead of a job
 * that has been restored from an older savepoint.
 */
final class Judge implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(GatedSource.class);
  private static final Duration ANNOUNCEMENT_PERIOD = GatePresence.LIFETIME.dividedBy(4);

  private final Connection kafka;
  private final ControlTopic control;
  private final CutProbe probe;
  private final @Nullable String group;
  private final boolean resetsToLatest;
  private Map<TopicPartition, GateEntry> announced = Map.of();
  private long announcedAt;

  Judge(Map<String, String> settings) {
    kafka = Connection.open(settings);
    control = new ControlTopic(kafka);
    probe =
        new CutProbe(
            kafka,
            settings.getOrDefault(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_uncommitted"));
    group = settings.get(ConsumerConfig.GROUP_ID_CONFIG);
    resetsToLatest =
        "latest".equalsIgnoreCase(settings.get(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG));
  }

  /**
   * Judges by a fresh reading of the control topic, so it cannot miss a cut before the progress.
   */
  Verdict judge(Progress progress) {
    Set<String> names = new HashSet<>();
    progress.offsets().keySet().forEach(partition -> names.add(partition.topic()));
    // A broker that knows of a new partition also knows of the control topic, which is older.
    Map<String, TopicDescription> topics =
        kafka
            .topics()
            .describe(Stream.concat(names.stream(), Stream.of(ControlTopic.NAME)).toList());
    Optional.ofNullable(topics.get(ControlTopic.NAME)).ifPresent(control::catchUp);

    Map<TopicPartition, OffsetAndMetadata> offsets = resolve(progress.offsets());
    Set<TopicPartition> open = new HashSet<>();
    Set<TopicPartition> held = new HashSet<>();
    Map<TopicPartition, Long> caps = new HashMap<>();
    for (String name : names) {
      TopicDescription topic = topics.get(name);
      if (topic == null) {
        continue;
      }
      open.addAll(Topics.partitions(name, topic.partitions().size()));
      for (GrowthRecord growth : TopicHistory.of(control.state(), topic).growths()) {
        List<TopicPartition> all = Topics.partitions(name, growth.to());
        List<TopicPartition> added = all.subList(growth.from(), growth.to());
        boolean passed = growth.hasCut() && probe.unread(offsets, CutProbe.cutOf(growth)).isEmpty();
        if (!passed) {
          held.addAll(added);
        }
        if (!passed || !progress.reading().containsAll(added)) {
          for (TopicPartition old : all.subList(0, growth.from())) {
            caps.merge(old, capOf(growth, old, progress), Math::min);
          }
        }
      }
    }
    open.removeAll(held);
    return new Verdict(open, held, caps);
  }

  /** While a cutover has no cut, all that the job has read lies before it. */
  private static long capOf(GrowthRecord growth, TopicPartition old, Progress progress) {
    if (growth.hasCut()) {
      return growth.cut().get(old.partition());
    }
    return growth.isCutover() ? progress.offsets().getOrDefault(old, 0L) : 0;
  }

  /** A split keeps its marker until it has had a record, which a quiet partition may never send. */
  private Map<TopicPartition, OffsetAndMetadata> resolve(Map<TopicPartition, Long> reported) {
    Map<TopicPartition, OffsetAndMetadata> commits =
        group != null && reported.containsValue(KafkaPartitionSplit.COMMITTED_OFFSET)
            ? kafka.groups().committed(group)
            : Map.of();
    var end = new OffsetAndMetadata(Long.MAX_VALUE);
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    reported.forEach(
        (partition, offset) -> {
          if (offset >= 0) {
            offsets.put(partition, new OffsetAndMetadata(offset));
          } else if (offset == KafkaPartitionSplit.COMMITTED_OFFSET
              && commits.containsKey(partition)) {
            offsets.put(partition, commits.get(partition));
          } else if (offset == KafkaPartitionSplit.COMMITTED_OFFSET && resetsToLatest) {
            offsets.put(partition, end);
          }
        });
    return offsets;
  }

  /** Tells growths that the job's group has a gate, if that is news or is due to be said again. */
  void announce(Verdict verdict, Progress progress) {
    Map<TopicPartition, GateEntry> entries = new HashMap<>();
    verdict.open().forEach(partition -> entries.put(partition, entry(false)));
    verdict.held().stream()
        .filter(progress.offsets()::containsKey)
        .forEach(partition -> entries.put(partition, entry(true)));
    long now = System.currentTimeMillis();
    if (!entries.equals(announced) || now - announcedAt > ANNOUNCEMENT_PERIOD.toMillis()) {
      announced = entries;
      announcedAt = now;
      write(now, progress);
    }
  }

  private static GateEntry entry(boolean held) {
    return new GateEntry("", held, 0, Integer.MAX_VALUE, 0);
  }

  /** A failure here harms nothing: a growth then waits for the job as for any other group. */
  private void write(long time, Progress progress) {
    if (group == null || announced.isEmpty()) {
      return;
    }
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    announced.forEach(
        (partition, entry) -> {
          long offset = Math.max(0, progress.offsets().getOrDefault(partition, 0L));
          offsets.put(partition, new OffsetAndMetadata(offset, entry.at(time).encode()));
        });
    String sideGroup = GatePresence.sideGroup(group);
    kafka
        .admin()
        .alterConsumerGroupOffsets(sideGroup, offsets)
        .all()
        .toCompletionStage()
        .exceptionally(
            failure -> {
              LOG.warn("Could not announce the gate in group {}", sideGroup, failure);
              return null;
            });
  }

  /** Withdraws the announcement, since nothing says that the job will start with a gate again. */
  @Override
  public void close() {
    try (kafka;
        control;
        probe) {
      write(0, Progress.NONE);
    }
  }
}
