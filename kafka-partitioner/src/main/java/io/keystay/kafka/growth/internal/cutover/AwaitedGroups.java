package io.keystay.kafka.growth.internal.cutover;

import io.keystay.kafka.growth.internal.cutover.CommitRhythm.Forecast;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.CutProbe;
import io.keystay.kafka.internal.text.Printable;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * Follows the groups that have no gate, and must so commit up to the cut before the producers
 * switch. Times are in milliseconds. For one thread.
 */
final class AwaitedGroups implements AutoCloseable {
  /** One group's reading of one partition. */
  record Reading(String group, TopicPartition partition) {}

  private final Connection kafka;
  private final CutProbe probe;
  private final Map<Reading, CommitRhythm> rhythms = new LinkedHashMap<>();
  private Map<String, Map<TopicPartition, OffsetAndMetadata>> commits = Map.of();

  AwaitedGroups(Connection kafka) {
    this.kafka = kafka;
    // Order among aborted records concerns nobody, so a group need not pass those.
    this.probe = new CutProbe(kafka, "read_committed");
  }

  /** Follows these readings from now on, and keeps what it has learned of them. */
  void follow(Collection<Reading> readings) {
    rhythms.keySet().retainAll(Set.copyOf(readings));
    readings.forEach(reading -> rhythms.computeIfAbsent(reading, same -> new CommitRhythm()));
  }

  boolean isEmpty() {
    return rhythms.isEmpty();
  }

  /** Samples commits and ends, and returns whether a group without a forecast has committed. */
  boolean sample(LongSupplier clock) {
    if (rhythms.isEmpty()) {
      return false;
    }
    readCommits();
    var ends =
        kafka
            .topics()
            .endOffsets(rhythms.keySet().stream().map(Reading::partition).distinct().toList());
    long now = clock.getAsLong();
    boolean learning = false;
    for (var entry : rhythms.entrySet()) {
      TopicPartition partition = entry.getKey().partition();
      OffsetAndMetadata commit = commitsOf(entry.getKey().group()).get(partition);
      boolean unknown = entry.getValue().forecast(now).isEmpty();
      learning |=
          entry
                  .getValue()
                  .sample(
                      now, commit == null ? 0 : commit.offset(), ends.getOrDefault(partition, 0L))
              && unknown;
    }
    return learning;
  }

  /**
   * Reads the gaps of those that seem stalled, which may hold only transaction markers. It stops at
   * the first that really is, since that one is enough to put off a pause.
   */
  void passEmptyGaps(long now) {
    for (var entry : rhythms.entrySet()) {
      CommitRhythm rhythm = entry.getValue();
      while (rhythm.forecast(now).isEmpty() && rhythm.oldestUncommitted().isPresent()) {
        long end = rhythm.oldestUncommitted().getAsLong();
        if (probe
            .unread(commitsOf(entry.getKey().group()), Map.of(entry.getKey().partition(), end))
            .isPresent()) {
          return;
        }
        rhythm.pass(end);
      }
    }
  }

  /** Returns nothing while some group's next commit cannot be foreseen. */
  Optional<PauseTiming> timing(long now) {
    List<Optional<Forecast>> forecasts =
        rhythms.values().stream().map(rhythm -> rhythm.forecast(now)).toList();
    return forecasts.contains(Optional.<Forecast>empty())
        ? Optional.empty()
        : Optional.of(new PauseTiming(forecasts.stream().map(Optional::orElseThrow).toList()));
  }

  /** Says in a sentence which group is furthest from letting a pause succeed. */
  String describeSlowest(long now) {
    var slowest =
        Collections.max(
            rhythms.entrySet(),
            Comparator.comparingLong(
                (Map.Entry<Reading, CommitRhythm> entry) ->
                    entry
                        .getValue()
                        .forecast(now)
                        .map(Forecast::longest)
                        .orElse(Integer.MAX_VALUE + entry.getValue().backlogAge(now))));
    Reading reading = slowest.getKey();
    String state =
        slowest
            .getValue()
            .forecast(now)
            .map(
                forecast ->
                    "commits %s every %d s, and is then %d s behind"
                        .formatted(
                            reading.partition(),
                            Math.round(forecast.period() / 1e3),
                            Math.round(forecast.lag() / 1e3)))
            .orElse(
                "has left records of %s uncommitted for %d s"
                    .formatted(reading.partition(), slowest.getValue().backlogAge(now) / 1_000));
    return "Group '" + Printable.text(reading.group()) + "' " + state + ".";
  }

  /**
   * Returns a reading that has yet to pass the cut. Reading the gaps costs more than comparing the
   * commits, so it happens only if asked for.
   */
  Optional<Reading> behind(Map<TopicPartition, Long> cut, boolean readGaps) {
    readCommits();
    Map<String, Map<TopicPartition, Long>> owed = new TreeMap<>();
    for (Reading reading : rhythms.keySet()) {
      OffsetAndMetadata commit = commitsOf(reading.group()).get(reading.partition());
      long end = cut.getOrDefault(reading.partition(), 0L);
      if ((commit == null ? 0 : commit.offset()) < end) {
        if (!readGaps) {
          return Optional.of(reading);
        }
        owed.computeIfAbsent(reading.group(), group -> new HashMap<>())
            .put(reading.partition(), end);
      }
    }
    return owed.entrySet().stream()
        .flatMap(
            debt ->
                probe
                    .unread(commitsOf(debt.getKey()), debt.getValue())
                    .map(partition -> new Reading(debt.getKey(), partition))
                    .stream())
        .findFirst();
  }

  private void readCommits() {
    commits =
        kafka.groups().committed(rhythms.keySet().stream().map(Reading::group).distinct().toList());
  }

  private Map<TopicPartition, OffsetAndMetadata> commitsOf(String group) {
    return commits.getOrDefault(group, Map.of());
  }

  @Override
  public void close() {
    probe.close();
  }
}
