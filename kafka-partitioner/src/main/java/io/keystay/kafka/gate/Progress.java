package io.keystay.kafka.gate;

import io.keystay.kafka.gate.Watch.Topic;
import io.keystay.kafka.internal.control.GrowthRecord;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * How far a consumer has come in its partitions, and the two kinds of commit by which it lets the
 * group's gates know. Neither puts the group's offset anywhere that the application would not. For
 * the polling thread.
 *
 * <ul>
 *   <li>A quiet partition may have no commit, because the consumer started at its end or the commit
 *       has expired. Gates would wait there for records that nobody will read. So the gap is filled
 *       with the commit that expired, or else with the offset at which the consumer started.
 *   <li>A consumer that auto-commits does so as soon as it has passed a cut, and not seconds later.
 * </ul>
 */
final class Progress {
  static final long UNKNOWN = -1;

  private static final Duration COMMIT_TIMEOUT = Duration.ofSeconds(1);

  private static final class Partition {
    /** Whether it is younger than the group, which has yet to commit there. */
    boolean isNew;

    long start = UNKNOWN;
    @Nullable OffsetAndMetadata lastCommit;
    boolean hasCommit;
  }

  private final Consumer<?, ?> consumer;
  private final boolean autoCommits;
  private final Map<TopicPartition, Partition> partitions = new HashMap<>();

  /** Those that have given the application no record since their assignment or last seek. */
  private final Set<TopicPartition> idle = new HashSet<>();

  private final Set<TopicPartition> sought = new HashSet<>();
  private final Set<GrowthRecord> cutsAhead = new HashSet<>();
  private final Interval fills = new Interval(Duration.ofMillis(250));
  private Map<TopicPartition, OffsetAndMetadata> commitsSeen = Map.of();

  Progress(Consumer<?, ?> consumer, boolean autoCommits) {
    this.consumer = consumer;
    this.autoCommits = autoCommits;
  }

  void add(TopicPartition id, @Nullable OffsetAndMetadata commit, boolean isNew) {
    var partition = new Partition();
    partition.isNew = isNew;
    partition.lastCommit = commit;
    partition.hasCommit = commit != null;
    partitions.put(id, partition);
    idle.add(id);
  }

  void forget(Collection<TopicPartition> ids) {
    for (TopicPartition id : ids) {
      partitions.remove(id);
      idle.remove(id);
      sought.remove(id);
    }
  }

  /** Returns the positions that only this consumer knows: with no commit, record or seek. */
  Map<TopicPartition, Long> uncommittedStarts(Collection<TopicPartition> ids) {
    Map<TopicPartition, Long> starts = new HashMap<>();
    for (TopicPartition id : ids) {
      Partition partition = partitions.get(id);
      if (partition != null
          && partition.lastCommit == null
          && partition.start != UNKNOWN
          && idle.contains(id)
          && !wasSought(id)) {
        starts.put(id, partition.start);
      }
    }
    return starts;
  }

  Set<TopicPartition> partitions() {
    return partitions.keySet();
  }

  /** Notes a seek by the application. */
  void sought(TopicPartition id) {
    sought.add(id);
    Partition partition = partitions.get(id);
    if (partition != null) {
      partition.start = UNKNOWN;
      idle.add(id);
    }
  }

  /** Returns the group's commit as last seen, or {@link #UNKNOWN}. */
  long lastCommit(TopicPartition id) {
    Partition partition = partitions.get(id);
    return partition == null || partition.lastCommit == null
        ? UNKNOWN
        : partition.lastCommit.offset();
  }

  boolean wasSought(TopicPartition id) {
    return sought.contains(id);
  }

  void handedOut(ConsumerRecords<?, ?> records) {
    if (!idle.isEmpty()) {
      for (TopicPartition id : records.partitions()) {
        var batch = records.records(id);
        if (!batch.isEmpty() && idle.remove(id)) {
          setStart(id, batch.get(0).offset());
        }
      }
    }
  }

  /**
   * Returns where the consumer began to read each partition, after its assignment or last seek. The
   * application has skipped whatever lies between the group's commit and there.
   */
  Map<TopicPartition, Long> starts() {
    Map<TopicPartition, Long> starts = new HashMap<>();
    partitions.forEach((id, partition) -> starts.put(id, partition.start));
    return starts;
  }

  /** Returns the consumer's position without waiting, or {@link #UNKNOWN}. */
  long position(TopicPartition id) {
    try {
      return consumer.position(id, Duration.ZERO);
    } catch (TimeoutException notYetKnown) {
      return UNKNOWN;
    }
  }

  /**
   * Returns whether the consumer is past the cut wherever the application has sought. The group's
   * commits may have passed it long ago, and say nothing of that.
   */
  boolean hasReplayed(GrowthRecord growth) {
    return hasPassed(growth, sought);
  }

  private boolean hasPassed(GrowthRecord growth, Set<TopicPartition> ids) {
    return ids.stream()
        .filter(id -> id.topic().equals(growth.topic()) && id.partition() < growth.from())
        .noneMatch(old -> growth.precedesCut(old.partition(), position(old)));
  }

  void commitOnPassing(GrowthRecord growth) {
    if (autoCommits && growth.hasCut()) {
      cutsAhead.add(growth);
    }
  }

  /** For the beginning of a poll, where Kafka's auto-commit too takes every record as processed. */
  void commitIfPassed() {
    if (cutsAhead.isEmpty()) {
      return;
    }
    List<GrowthRecord> passed =
        cutsAhead.stream().filter(growth -> hasPassed(growth, partitions.keySet())).toList();
    if (!passed.isEmpty()) {
      passed.forEach(cutsAhead::remove);
      consumer.commitAsync(
          (offsets, failure) -> {
            if (failure != null) {
              Gate.LOG.debug("An early commit failed, so gates wait for the next", failure);
            }
          });
    }
  }

  /** Remembers the group's commits, and fills in those that gates need and do not find. */
  @SuppressWarnings("ReferenceEquality") // A new map is a new reading.
  void keepCommits(Map<TopicPartition, OffsetAndMetadata> commits, Map<String, Topic> topics) {
    if (commits != commitsSeen) {
      commitsSeen = commits;
      partitions.forEach((id, partition) -> see(partition, commits.get(id)));
    }
    Map<TopicPartition, OffsetAndMetadata> missing = new HashMap<>();
    partitions.forEach(
        (id, partition) -> {
          if (idle.contains(id)) {
            partition.start = position(id);
          }
          if (partition.isNew || !Watch.history(topics, id.topic()).growths().isEmpty()) {
            if (!partition.hasCommit && partition.lastCommit != null) {
              missing.put(id, partition.lastCommit);
            } else if (!partition.hasCommit && partition.start != UNKNOWN && !wasSought(id)) {
              missing.put(id, new OffsetAndMetadata(partition.start));
            }
          }
        });
    if (!missing.isEmpty() && fills.elapse()) {
      fill(missing);
    }
  }

  /** Looks again first, since the application may have committed in the last seconds. */
  private void fill(Map<TopicPartition, OffsetAndMetadata> missing) {
    try {
      Map<TopicPartition, OffsetAndMetadata> found =
          new HashMap<>(consumer.committed(Set.copyOf(missing.keySet()), COMMIT_TIMEOUT));
      missing.keySet().removeIf(id -> found.get(id) != null);
      if (!missing.isEmpty()) {
        consumer.commitSync(missing, COMMIT_TIMEOUT);
        found.putAll(missing);
      }
      partitions.forEach(
          (id, partition) -> {
            if (found.get(id) != null) {
              see(partition, found.get(id));
            }
          });
    } catch (RebalanceInProgressException | CommitFailedException | RetriableException e) {
      Gate.LOG.debug("Could not commit {}, and will try again", missing, e);
    }
  }

  private static void see(Partition partition, @Nullable OffsetAndMetadata commit) {
    partition.hasCommit = commit != null;
    if (commit != null) {
      partition.lastCommit = commit;
    }
  }

  private void setStart(TopicPartition id, long offset) {
    Partition partition = partitions.get(id);
    if (partition != null) {
      partition.start = offset;
    }
  }
}
