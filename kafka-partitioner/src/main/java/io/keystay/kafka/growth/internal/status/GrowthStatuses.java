package io.keystay.kafka.growth.internal.status;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingInt;

import io.keystay.kafka.growth.internal.topic.Registrations;
import io.keystay.kafka.growth.status.GrowthUnderWay;
import io.keystay.kafka.growth.status.GrowthUnderWay.Command;
import io.keystay.kafka.growth.status.GrowthUnderWay.Heartbeat;
import io.keystay.kafka.growth.status.GrowthUnderWay.Producers;
import io.keystay.kafka.growth.status.PastGrowth;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.control.ControlState;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.PauseRecord;
import io.keystay.kafka.internal.control.RunRecord;
import io.keystay.kafka.internal.control.TopicHistory;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.admin.TopicDescription;

/**
 * Tells how growths stand, from one reading of the control topic.
 *
 * <p>A heartbeat bears its command's time, which may differ from ours. So a command counts as
 * running only if its heartbeat is seen to change, and {@link #watch} waits a moment for that.
 */
public final class GrowthStatuses implements AutoCloseable {
  private static final Duration WATCH = RunRecord.PERIOD.multipliedBy(3);

  private final Connection kafka;
  private final ControlTopic control;
  private final Map<String, RunRecord> firstBeats = new HashMap<>();

  public GrowthStatuses(Connection kafka) {
    this.kafka = kafka;
    this.control = new ControlTopic(kafka);
  }

  /** Reads the control topic, if there is one, and returns its state. */
  public ControlState read() {
    kafka.topics().describe(ControlTopic.NAME).ifPresent(control::catchUp);
    return control.state();
  }

  /** Reads on until the command of each of these topics' growths has beaten, or should have. */
  public void watch(Collection<TopicDescription> topics) {
    for (TopicDescription topic : topics) {
      unswitched(TopicHistory.of(control.state(), topic))
          .flatMap(growth -> RunRecord.of(control.state(), growth.run()))
          .ifPresent(beat -> firstBeats.put(beat.id(), beat));
    }
    long start = System.nanoTime();
    while (firstBeats.values().stream().anyMatch(this::isLatest)
        && System.nanoTime() - start < WATCH.toNanos()) {
      control.await(RunRecord.PERIOD.dividedBy(4));
      control.catchUp();
    }
  }

  /** Returns the growths that have switched, the oldest first. */
  public static List<PastGrowth> past(TopicHistory history) {
    return history.growths().stream()
        .filter(GrowthRecord::hasCut)
        .map(growth -> new PastGrowth(growth.from(), growth.to(), growth.isCutover()))
        .sorted(comparingInt(PastGrowth::from))
        .toList();
  }

  public Optional<GrowthUnderWay> underWay(TopicHistory history) {
    return unswitched(history).map(this::describe);
  }

  private static Optional<GrowthRecord> unswitched(TopicHistory history) {
    return history.latest().filter(growth -> !growth.hasCut());
  }

  private GrowthUnderWay describe(GrowthRecord growth) {
    Optional<RunRecord> beat = RunRecord.of(control.state(), growth.run());
    Set<Long> pauses = PauseRecord.inForce(control.state(), growth.topic()).keySet();
    return new GrowthUnderWay(
        growth.from(),
        growth.to(),
        growth.isCutover(),
        growth.isCutover() ? beat.map(this::command).orElse(Command.STOPPED) : Command.UNKNOWN,
        beat.map(last -> new Heartbeat(last.step(), last.time())),
        !pauses.isEmpty(),
        growth.isCutover() ? producers(growth.run(), pauses) : List.of());
  }

  private Command command(RunRecord beat) {
    if (!beat.equals(firstBeats.get(beat.id()))) {
      return Command.RUNNING;
    }
    boolean lapsed = beat.time().plus(RunRecord.LAPSE).isBefore(Instant.now());
    return lapsed ? Command.STOPPED : Command.SILENT;
  }

  private List<Producers> producers(String run, Set<Long> pauses) {
    return Registrations.read(kafka, run, Set.of()).values().stream()
        .filter(process -> process.producers() > 0)
        .map(
            process ->
                new Producers(
                    process.client(),
                    process.producers(),
                    pauses.contains(process.drained()),
                    Optional.of(process.problem()).filter(problem -> !problem.isEmpty())))
        .sorted(comparing(Producers::client))
        .toList();
  }

  private boolean isLatest(RunRecord beat) {
    return RunRecord.of(control.state(), beat.id()).equals(Optional.of(beat));
  }

  @Override
  public void close() {
    control.close();
  }
}
