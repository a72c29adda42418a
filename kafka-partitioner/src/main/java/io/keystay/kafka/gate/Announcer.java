package io.keystay.kafka.gate;

import static io.keystay.kafka.internal.client.Blocking.await;

import io.keystay.kafka.gate.Watch.Report;
import io.keystay.kafka.gate.Watch.Topic;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.GatePresence;
import io.keystay.kafka.internal.control.GateEntry;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.AlterConsumerGroupOffsetsOptions;
import org.apache.kafka.clients.admin.DeleteConsumerGroupsOptions;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.RetriableException;

/**
 * Writes the entries by which a growth knows that this consumer has a gate; {@link GatePresence}
 * reads them. Nothing that goes wrong here harms the consumer: its group then counts as ungated.
 * For one thread, but for {@link #awaitFirst}.
 *
 * <p>Each entry repeats the group's own commit as its offset, so that a lag monitor which shows the
 * side group shows about the lag of the real one.
 */
final class Announcer {
  private static final Duration TIMEOUT = Duration.ofSeconds(3);

  private final Connection kafka;
  private final String group;
  private final Interval renewals = new Interval(GatePresence.LIFETIME.dividedBy(4));
  private final CountDownLatch triedOnce = new CountDownLatch(1);
  private boolean awaited;
  private Report tried = Report.NOTHING;
  private Map<TopicPartition, Announcement> written = Map.of();
  private String standbyGroup = "";
  private boolean refused;

  private record Announcement(long offset, GateEntry entry) {}

  Announcer(Connection kafka, String group) {
    this.kafka = kafka;
    this.group = group;
  }

  /** Waits a little for the first entries, so that a consumer that has started shows its gate. */
  void awaitFirst(Report report) {
    if (!awaited && hasNews(report)) {
      awaited = true;
      try {
        boolean unused = triedOnce.await(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Returns whether the report differs from the last in a way that cannot wait for a round. */
  boolean isBehind(Report report) {
    return hasNews(report)
        && !(report.member().equals(tried.member())
            && report.generation() == tried.generation()
            && report.partitions().equals(tried.partitions())
            && report.held().equals(tried.held()));
  }

  private static boolean hasNews(Report report) {
    return !report.partitions().isEmpty() || !report.member().isEmpty();
  }

  void announce(
      Report report, Map<String, Topic> topics, Map<TopicPartition, OffsetAndMetadata> commits) {
    if (!hasNews(report)) {
      return;
    }
    boolean urgent = isBehind(report);
    tried = report;
    boolean standby = report.partitions().isEmpty();
    Set<TopicPartition> partitions =
        standby
            ? Set.copyOf(
                topics.keySet().stream()
                    .sorted()
                    .limit(1)
                    .map(t -> new TopicPartition(t, 0))
                    .toList())
            : report.partitions();
    Map<String, Integer> firstCounts = new HashMap<>();
    topics.forEach((name, topic) -> firstCounts.put(name, firstCount(name, topic, commits)));
    Map<TopicPartition, Announcement> entries = new HashMap<>();
    for (TopicPartition partition : partitions) {
      OffsetAndMetadata commit = commits.get(partition);
      long offset = commit == null ? 0 : commit.offset();
      long start = report.starts().getOrDefault(partition, Progress.UNKNOWN);
      var entry =
          new GateEntry(
              report.member(),
              report.held().contains(partition),
              start > offset ? start : 0,
              firstCounts.getOrDefault(partition.topic(), Integer.MAX_VALUE),
              0);
      entries.put(partition, new Announcement(offset, entry));
    }

    String target = standby ? GatePresence.standbyGroup(group, report.member()) : "";
    if (!target.equals(standbyGroup)) {
      leaveStandby();
      standbyGroup = target;
    }
    if (renewals.elapse() || (!refused && (urgent || !entries.equals(written)))) {
      write(standby ? target : GatePresence.sideGroup(group), entries, System.currentTimeMillis());
    }
    triedOnce.countDown();
  }

  /** A partition stops being new to the group once it has a commit, which may expire later. */
  private static int firstCount(
      String name, Topic topic, Map<TopicPartition, OffsetAndMetadata> commits) {
    int count = topic.firstCount();
    while (commits.containsKey(new TopicPartition(name, count))) {
      count++;
    }
    return count;
  }

  /** The entries of a member lapse with its membership, but those of any other consumer do not. */
  void withdraw() {
    leaveStandby();
    if (tried.member().isEmpty() && !refused) {
      write(GatePresence.sideGroup(group), written, 0);
    }
  }

  private void write(String sideGroup, Map<TopicPartition, Announcement> entries, long time) {
    if (entries.isEmpty()) {
      return;
    }
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    entries.forEach(
        (partition, it) ->
            offsets.put(
                partition, new OffsetAndMetadata(it.offset(), it.entry().at(time).encode())));
    var options = new AlterConsumerGroupOffsetsOptions().timeoutMs((int) TIMEOUT.toMillis());
    try {
      await(kafka.admin().alterConsumerGroupOffsets(sideGroup, offsets, options).all());
      written = entries;
      refused = false;
    } catch (RetriableException e) {
      written = Map.of();
      Gate.LOG.debug("Could not commit to group {}, and will try again", sideGroup, e);
    } catch (ApiException e) {
      if (!refused) {
        Gate.LOG.warn(
            "The gate cannot commit to group {}: {} The gate works, but a growth will not see it,"
                + " and will treat group {} as one without a gate. The consumer needs Read on the"
                + " groups whose names begin with {}.",
            sideGroup,
            e.getMessage(),
            group,
            group);
      }
      refused = true;
    }
  }

  private void leaveStandby() {
    if (!standbyGroup.isEmpty() && !refused) {
      var options = new DeleteConsumerGroupsOptions().timeoutMs((int) TIMEOUT.toMillis());
      try {
        await(kafka.admin().deleteConsumerGroups(List.of(standbyGroup), options).all());
      } catch (ApiException e) {
        Gate.LOG.debug("Could not delete group {}, which will expire", standbyGroup, e);
      }
    }
  }
}
