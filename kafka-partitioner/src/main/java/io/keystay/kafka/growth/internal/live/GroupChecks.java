package io.keystay.kafka.growth.internal.live;

import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.topic.Readers.Gating;
import io.keystay.kafka.growth.internal.topic.Readers.Reader;
import io.keystay.kafka.growth.plan.GrowthOption;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.CutProbe;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.text.Printable;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.TopicConfig;

/** Refuses a growth that the topic's groups could not follow, though they have or need no gate. */
final class GroupChecks {
  /** Longer than a Connect sink or a Flink job usually goes without a commit. */
  private static final Duration LONGEST_WATCH = Duration.ofSeconds(65);

  /** Longer than Kafka's default period of auto-commit. */
  private static final Duration SHORTEST_WATCH = Duration.ofSeconds(7);

  /** A group without members that has left a record unread for so long is not worth watching. */
  private static final Duration ABANDONED = Duration.ofMinutes(10);

  private static final Duration TICK = Duration.ofMillis(200);

  private GroupChecks() {}

  /**
   * Gates and pauses both go by commits. So this watches each group that has records to read where
   * it has no commit, or while it has no member, until it commits.
   */
  static void requireCommitting(
      Connection kafka, GrowthRecord growth, List<Reader> readers, Duration wait) {
    List<TopicPartition> old = Topics.partitions(growth.topic(), growth.from());
    long start = System.nanoTime();
    var firsts = kafka.groups().committed(readers.stream().map(Reader::group).toList());
    Map<TopicPartition, Long> ends = kafka.topics().endOffsets(old);
    try (var probe = new CutProbe(kafka, "read_committed")) {
      for (Reader reader : readers) {
        var first = within(old, firsts.getOrDefault(reader.group(), Map.of()));
        boolean stopped = reader.gating() == Gating.STOPPED;
        boolean abandoned =
            stopped
                && probe
                    .unread(first, kafka.topics().offsetsSince(old, Instant.now().minus(ABANDONED)))
                    .isPresent();
        Duration watch =
            Collections.min(List.of(LONGEST_WATCH, stopped ? wait : wait.plus(SHORTEST_WATCH)));
        while (true) {
          var commits = within(old, kafka.groups().committed(reader.group()));
          Map<TopicPartition, Long> doubtful = new HashMap<>(ends);
          if (reader.gating() == Gating.GATED && !commits.isEmpty()) {
            doubtful.clear(); // A gate knows where its consumer started in a quiet partition.
          } else if (!stopped || !commits.equals(first)) {
            doubtful.keySet().removeAll(commits.keySet());
          }
          Optional<TopicPartition> unread = probe.unread(commits, doubtful);
          if (unread.isEmpty()) {
            break;
          }
          if (abandoned || System.nanoTime() - start > watch.toNanos()) {
            throw stopped && commits.equals(first)
                ? stopped(reader, growth)
                : commits.isEmpty()
                    ? neverCommits(reader, growth)
                    : lacksCommit(reader, unread.get());
          }
          Blocking.sleep(TICK);
        }
      }
    }
  }

  /** A timed growth holds its partitions for up to twice the wait, while producers fill them. */
  static void requireRetention(Connection kafka, GrowthRecord growth, Duration wait) {
    Duration hold = wait.multipliedBy(2).plus(SHORTEST_WATCH);
    Config settings = kafka.topics().settings(growth.topic());
    long millis = Long.parseLong(settings.get(TopicConfig.RETENTION_MS_CONFIG).value());
    long bytes = Long.parseLong(settings.get(TopicConfig.RETENTION_BYTES_CONFIG).value());
    Optional<String> limit = Optional.empty();
    if (millis >= 0 && millis < hold.toMillis()) {
      limit = Optional.of(TopicConfig.RETENTION_MS_CONFIG + "=" + millis);
    } else if (bytes >= 0 && dropsRecordsYoungerThan(kafka, growth, hold)) {
      limit = Optional.of(TopicConfig.RETENTION_BYTES_CONFIG + "=" + bytes);
    }
    if (limit.isPresent()) {
      throw new Refusal(
          RefusalCode.SHORT_RETENTION,
          "Gates may hold the new partitions of '%s' for %d s, and with %s their records would expire unread."
              .formatted(growth.topic(), hold.toSeconds(), limit.get()),
          "Raise that for the growth, or coordinate the producers, so that nothing is held for long.");
    }
  }

  private static boolean dropsRecordsYoungerThan(
      Connection kafka, GrowthRecord growth, Duration age) {
    List<TopicPartition> old = Topics.partitions(growth.topic(), growth.from());
    Map<TopicPartition, Long> young = kafka.topics().offsetsSince(old, Instant.now().minus(age));
    return kafka.topics().startOffsets(old).entrySet().stream()
        .anyMatch(
            start -> start.getValue() > 0 && start.getValue().equals(young.get(start.getKey())));
  }

  private static Map<TopicPartition, OffsetAndMetadata> within(
      List<TopicPartition> partitions, Map<TopicPartition, OffsetAndMetadata> all) {
    var commits = new HashMap<>(all);
    commits.keySet().retainAll(Set.copyOf(partitions));
    return commits;
  }

  private static Refusal lacksCommit(Reader reader, TopicPartition partition) {
    return new Refusal(
        RefusalCode.GROUP_BEHIND,
        "Group '%s' has no commit in %s, which holds records, so nothing can tell whether it has yet to read them."
            .formatted(Printable.text(reader.group()), partition),
        "If it started after those records, let it process one more there, or stop it and set that partition's offset. Or accept the risk for it.",
        GrowthOption.ALLOW_UNGATED);
  }

  private static Refusal stopped(Reader reader, GrowthRecord growth) {
    return new Refusal(
        RefusalCode.GROUP_BEHIND,
        "Group '%s' has no member running, and records of '%s' left to read. When it starts, it could get moved keys out of order."
            .formatted(Printable.text(reader.group()), growth.topic()),
        "Start it, delete it if it is retired, or accept the risk for it.",
        GrowthOption.ALLOW_UNGATED);
  }

  private static Refusal neverCommits(Reader reader, GrowthRecord growth) {
    return new Refusal(
        RefusalCode.GROUP_BEHIND,
        "Group '%s' reads '%s' but commits no offsets, so nothing can tell when it has read a moved key's older records."
            .formatted(Printable.text(reader.group()), growth.topic()),
        "If it has only just started, run the growth again after its first commit. "
            + (reader.gating() == Gating.GATED
                ? "Otherwise make it commit, or its gate would hold the new partitions for ever."
                : "Otherwise make it commit, or accept the risk for it."),
        reader.gating() == Gating.GATED
            ? new GrowthOption[0]
            : new GrowthOption[] {GrowthOption.ALLOW_UNGATED});
  }
}
