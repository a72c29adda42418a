package io.keystay.kafka.growth.internal.cutover;

import io.keystay.kafka.growth.internal.cutover.AwaitedGroups.Reading;
import io.keystay.kafka.growth.internal.plan.Reporter;
import io.keystay.kafka.growth.internal.topic.Readers;
import io.keystay.kafka.growth.internal.topic.Readers.Reader;
import io.keystay.kafka.growth.internal.topic.TopicSteps;
import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.Registration;
import io.keystay.kafka.internal.text.Printable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.RetriableException;

/**
 * Does a cutover's long wait, which delays nobody, and then picks a moment at which a pause can
 * succeed and will be short. Times are in milliseconds on the run's clock. For one thread.
 */
final class PauseScheduler implements AutoCloseable {
  private static final Duration TICK = Duration.ofMillis(50);
  private static final long CHECK_PERIOD = 1_000;
  private static final long LISTING_PERIOD = 3_000;

  /** Commits are sampled for this long before the wait ends: three periods of a Connect sink. */
  private static final long SAMPLING = 190_000;

  /** How much longer than the shortest a pause may be. It grows while no moment is taken. */
  private static final long SLACK = 250;

  /** Groups get so many times the longest pause to show that they can be waited for. */
  private static final int PATIENCE = 3;

  private final Connection kafka;
  private final CutoverRequest request;
  private final CutoverRun run;
  private final AwaitedGroups groups;
  private final List<WriterCheck> writers = new ArrayList<>();
  private final Map<GrowthRecord, List<Reader>> readers = new HashMap<>();
  private final Set<String> said = new HashSet<>();
  private Optional<Registration> silent = Optional.empty();
  private long checkDue;
  private long listingDue;

  PauseScheduler(Connection kafka, CutoverRequest request, CutoverRun run) {
    this.kafka = kafka;
    this.request = request;
    this.run = run;
    this.groups = new AwaitedGroups(kafka);
    request.growths().forEach(growth -> writers.add(new WriterCheck(kafka, growth)));
  }

  AwaitedGroups groups() {
    return groups;
  }

  /** Returns the groups that read a growth's topic when they were last listed. */
  List<Reader> readers(GrowthRecord growth) {
    return readers.getOrDefault(growth, List.of());
  }

  /** Lists the readers, and makes each that has no gate start the new partitions at offset 0. */
  void listReaders(Reporter reporter) {
    List<Reading> readings = new ArrayList<>();
    for (GrowthRecord growth : request.growths()) {
      readers.put(growth, Readers.of(kafka, growth.topic()));
      for (Reader reader : readers(growth)) {
        if (reader.gating() != Readers.Gating.GATED
            && !reader.committed().containsAll(TopicSteps.added(growth))) {
          seed(reader, growth, reporter);
        }
        if (request.waitsFor(reader)) {
          Topics.partitions(growth.topic(), growth.from())
              .forEach(partition -> readings.add(new Reading(reader.group(), partition)));
        }
      }
    }
    groups.follow(readings);
  }

  /** Waits until every producer has seen the partitions, and running groups have taken them. */
  void awaitProducers(Reporter reporter) {
    long start = run.now();
    long wait = request.waitWithMargin().toMillis();
    for (long waited = 0; waited < wait; waited = run.now() - start) {
      reporter.onProgress(waited / 1_000, Math.max(1, wait / 1_000), "seconds");
      observe(wait - waited < SAMPLING, reporter);
    }
    // Their offsets are set, so this only spares moved keys a wait for a group's next refresh.
    long limit = run.now() + patience();
    for (Optional<String> late = lateGroup();
        late.isPresent() && run.now() < limit;
        late = lateGroup()) {
      say(
          "Group '" + Printable.text(late.get()) + "' has yet to take up the new partitions.",
          reporter);
      observe(true, reporter);
    }
  }

  /** Returns when a pause should begin, with the time that it should take. */
  long awaitMoment(Reporter reporter) {
    checkDue = listingDue = 0;
    long hopefulAt = run.now();
    long readyAt = -1;
    while (true) {
      boolean learning = observe(true, reporter);
      long now = run.now();
      Optional<PauseTiming> timing =
          groups
              .timing(now)
              .filter(known -> known.shortestLength(now) < request.maxPause().toMillis());
      if (silent.isPresent()) {
        say(
            "Producer '%s' has fallen silent. Waiting up to %d s, until nothing that it sent can arrive."
                .formatted(
                    Printable.text(silent.get().client()), silent.get().silence().toSeconds()),
            reporter);
      } else if (timing.isPresent()) {
        readyAt = readyAt < 0 ? now : readyAt;
        long length = timing.get().length(now);
        if (length <= timing.get().shortestLength(now) + SLACK + (now - readyAt) / 50) {
          return length;
        }
      } else if (now - hopefulAt > patience()) {
        throw CutoverRefusals.groupBehind(
            groups.describeSlowest(now)
                + groups
                    .timing(now)
                    .map(
                        known ->
                            " All groups together need "
                                + (known.shortestLength(now) / 1_000 + 1)
                                + " s.")
                    .orElse(""),
            request);
      }
      hopefulAt = learning || timing.isPresent() || silent.isPresent() ? now : hopefulAt;
    }
  }

  /** Refuses if an uncoordinated producer has just written to a new partition. */
  void checkNewPartitions() {
    writers.forEach(WriterCheck::checkNewPartitions);
  }

  /** Takes one look, and outlasts a broker's failure. Returns whether a rhythm became clearer. */
  private boolean observe(boolean closely, Reporter reporter) {
    Blocking.sleep(closely ? TICK : TICK.multipliedBy(10));
    return Blocking.retrying(
        () -> {
          if (closely && run.now() >= listingDue) {
            long began = run.now();
            listReaders(reporter);
            // With thousands of groups, a listing is too slow to repeat often.
            listingDue = run.now() + Math.max(LISTING_PERIOD, 10 * (run.now() - began));
          }
          boolean learning = closely && groups.sample(run::now);
          if (run.now() >= checkDue) {
            check();
            checkDue = run.now() + CHECK_PERIOD;
          }
          return learning;
        });
  }

  private void check() {
    run.requireInCharge();
    writers.forEach(WriterCheck::checkArrivals);
    ProducerRoster roster = run.producers(true);
    Optional<Registration> faulty = roster.faulty();
    if (faulty.isPresent()) {
      throw CutoverRefusals.producerFaulty(faulty.get());
    }
    silent = roster.silent();
    groups.passEmptyGaps(run.now());
  }

  private void seed(Reader reader, GrowthRecord growth, Reporter reporter) {
    String failure =
        "Could not set where group '"
            + Printable.text(reader.group())
            + "' starts in the new partitions";
    try {
      if (!said.contains(failure)) {
        run.seed(reader.group(), growth);
      }
    } catch (InterruptException | RetriableException e) {
      throw e;
    } catch (KafkaException e) {
      if (request.waitsFor(reader)) {
        throw new KafkaException(failure + ": " + e.getMessage(), e);
      }
      // The operator has accepted the risk for this group.
      said.add(failure);
      reporter.onResult(failure + ": " + e.getMessage());
    }
  }

  private Optional<String> lateGroup() {
    return readers.entrySet().stream()
        .flatMap(
            entry ->
                entry.getValue().stream()
                    .filter(reader -> !request.ungatedGroups().contains(reader.group()))
                    .filter(reader -> reader.lacksAnyOf(TopicSteps.added(entry.getKey()))))
        .map(Reader::group)
        .findFirst();
  }

  private long patience() {
    return PATIENCE * request.maxPause().toMillis();
  }

  private void say(String sentence, Reporter reporter) {
    if (said.add(sentence)) {
      reporter.onResult(sentence);
    }
  }

  @Override
  public void close() {
    writers.forEach(WriterCheck::close);
    groups.close();
  }
}
