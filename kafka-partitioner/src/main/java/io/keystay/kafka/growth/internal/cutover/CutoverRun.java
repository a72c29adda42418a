package io.keystay.kafka.growth.internal.cutover;

import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.topic.Registrations;
import io.keystay.kafka.growth.internal.topic.TopicSteps;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.ControlWriter;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.PauseRecord;
import io.keystay.kafka.internal.control.RunRecord;
import io.keystay.kafka.internal.control.TopicHistory;
import io.keystay.kafka.internal.control.TopicRecord;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * One run of a cutover's command: its id, its clients, and all that it writes. For one thread.
 *
 * <p>The growth's record names the run, and the latest to write it wins. So running the command
 * again takes over from one that was killed, and also from one that was only frozen.
 */
final class CutoverRun implements AutoCloseable {
  private final Connection kafka;
  private final CutoverRequest request;
  private final String id = Uuid.randomUuid().toString();
  private final long start = System.nanoTime();
  private final ProducerRoster roster = new ProducerRoster();
  private final Deque<Runnable> closers = new ArrayDeque<>();
  private @Nullable Clients clients;
  private @Nullable Arbiter arbiter;

  private record Clients(ControlWriter writer, ControlTopic control, Heartbeat heartbeat) {}

  CutoverRun(Connection kafka, CutoverRequest request) {
    this.kafka = kafka;
    this.request = request;
  }

  /** Records the topics' bases and their growths. */
  void begin() {
    Arbiter unused = arbiter(); // A missing permission shows here, before any write.
    var writer = new ControlWriter(kafka);
    closers.push(writer::close);
    var control = new ControlTopic(kafka);
    closers.push(control::close);
    closers.push(() -> Registrations.remove(kafka, id));
    var heartbeat = new Heartbeat(writer, id, "Recording the growth.");
    closers.push(heartbeat::close);
    clients = new Clients(writer, control, heartbeat);
    control.catchUp(
        Blocking.retrying(
            () ->
                kafka
                    .topics()
                    .describe(ControlTopic.NAME)
                    .orElseThrow(UnknownTopicOrPartitionException::new)));
    List<TopicHistory> histories = request.growths().stream().map(this::requireAsPlanned).toList();
    for (int i = 0; i < histories.size(); i++) {
      GrowthRecord growth = request.growths().get(i);
      if (histories.get(i).adoption().isEmpty()) {
        writer.put(
            new TopicRecord(growth.topic(), growth.topicId(), growth.base(), growth.from())
                .toControlRecord());
      }
      writer.put(growth.byCutover(id).toControlRecord());
      histories
          .get(i)
          .latest()
          .filter(earlier -> earlier.isCutover() && !earlier.hasCut())
          .ifPresent(this::clearAway);
    }
  }

  /** Returns milliseconds since the run began, on a clock that never jumps. */
  long now() {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
  }

  void setStep(String description) {
    clients().heartbeat().setStep(description);
  }

  /** Reads the registrations, looking for new ones too if asked. */
  ProducerRoster producers(boolean list) {
    long asked = now();
    var registrations =
        list
            ? Registrations.read(kafka, id, roster.groups())
            : Registrations.reread(kafka, roster.groups());
    roster.update(asked, now(), registrations);
    return roster;
  }

  /** Makes a group start the growth's partitions at their beginning, where it has no commit yet. */
  void seed(String group, GrowthRecord growth) {
    Map<TopicPartition, OffsetAndMetadata> starts = TopicSteps.missingStarts(kafka, growth, group);
    try {
      if (!starts.isEmpty()) {
        arbiter().commitFor(group, starts);
      }
    } catch (KafkaException e) {
      dropArbiter();
      throw e;
    }
  }

  long pause(Duration grace) {
    return arbiter().pause(new PauseRecord(id, request.topics(), grace));
  }

  /** Switches the producers. If this throws, {@link #resume} tells whether it did. */
  void switchTo(List<GrowthRecord> cuts) {
    arbiter().switchTo(cuts);
  }

  /** Ends a pause that has failed, and returns the cuts if its switch had committed after all. */
  Optional<List<GrowthRecord>> resume() {
    if (!arbiter().abort()) {
      dropArbiter();
      if (switched().isEmpty()) {
        requireInCharge();
      }
      Arbiter unused = arbiter(); // Returns once the old transaction has ended.
    }
    Optional<List<GrowthRecord>> cuts = switched();
    if (cuts.isEmpty()) {
      clients().writer().delete(PauseRecord.key(id));
    }
    return cuts;
  }

  /** Writes what the transaction decided as plain records, which every gate can read. */
  void publish(List<GrowthRecord> cuts) {
    publish(clients().writer(), cuts);
  }

  static void publish(ControlWriter writer, List<GrowthRecord> cuts) {
    cuts.forEach(cut -> writer.put(cut.toSwitch(false)));
    cuts.stream()
        .map(GrowthRecord::run)
        .distinct()
        .forEach(run -> writer.delete(PauseRecord.key(run)));
    cuts.forEach(cut -> writer.put(cut.toControlRecord()));
  }

  /** Refuses if another run has taken over, whose registrations this one does not see. */
  void requireInCharge() {
    clients().control().catchUp();
    for (GrowthRecord growth : request.growths()) {
      if (!recorded(growth).equals(Optional.of(growth.byCutover(id)))) {
        throw new Refusal(
            RefusalCode.CHANGED_MEANWHILE,
            "Another run has taken over the growth of '" + growth.topic() + "'.",
            "Let that one finish. If it has been stopped, run the growth again.");
      }
    }
  }

  /** Returns the growth as this run records it. */
  GrowthRecord own(GrowthRecord growth) {
    return growth.byCutover(id);
  }

  private Optional<List<GrowthRecord>> switched() {
    ControlTopic control = clients().control();
    Blocking.retrying(
        () -> {
          control.catchUp();
          if (request.topics().stream()
              .anyMatch(topic -> PauseRecord.isSwitchPending(control.state(), topic))) {
            throw new TimeoutException("The transaction that switches the producers has not ended");
          }
          return control;
        });
    List<GrowthRecord> cuts =
        request.growths().stream()
            .flatMap(growth -> recorded(growth).stream())
            .filter(growth -> growth.hasCut() && growth.run().equals(id))
            .toList();
    return cuts.isEmpty() ? Optional.empty() : Optional.of(cuts);
  }

  private Optional<GrowthRecord> recorded(GrowthRecord growth) {
    return TopicHistory.of(clients().control().state(), growth.topic(), growth.topicId())
        .growths()
        .stream()
        .filter(stored -> stored.from() == growth.from())
        .findAny();
  }

  private TopicHistory requireAsPlanned(GrowthRecord growth) {
    Optional<TopicDescription> topic = kafka.topics().describe(growth.topic());
    int count = topic.map(found -> found.partitions().size()).orElse(0);
    TopicHistory history =
        TopicHistory.of(clients().control().state(), growth.topic(), growth.topicId());
    if (!topic.map(TopicHistory::idOf).equals(Optional.of(growth.topicId()))
        || history.activeCount(count) != growth.from()
        || !history.base(count).orElse(growth.base()).equals(growth.base())) {
      throw new Refusal(
          RefusalCode.CHANGED_MEANWHILE,
          "Topic '" + growth.topic() + "' has changed since the plan was made.",
          "Run the growth again.");
    }
    return history;
  }

  private void clearAway(GrowthRecord superseded) {
    clients().writer().delete(RunRecord.key(superseded.run()));
    closers.push(() -> Registrations.remove(kafka, superseded.run()));
  }

  private Clients clients() {
    return Objects.requireNonNull(clients, "The run has not begun");
  }

  private Arbiter arbiter() {
    if (arbiter == null) {
      arbiter = new Arbiter(kafka, request.transactionalId(), request.maxPause());
    }
    return arbiter;
  }

  private void dropArbiter() {
    if (arbiter != null) {
      arbiter.close();
      arbiter = null;
    }
  }

  /** Ends an open pause at once, also after an interrupt. What fails here lapses by itself. */
  @Override
  public void close() {
    boolean interrupted = Thread.interrupted();
    closers.push(this::dropArbiter);
    closers.forEach(closer -> Utils.closeQuietly(closer::run, "a client of the growth"));
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
