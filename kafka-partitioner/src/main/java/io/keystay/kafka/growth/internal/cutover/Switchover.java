package io.keystay.kafka.growth.internal.cutover;

import io.keystay.kafka.growth.internal.cutover.AwaitedGroups.Reading;
import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.plan.Reporter;
import io.keystay.kafka.growth.internal.topic.Readers.Reader;
import io.keystay.kafka.growth.internal.topic.TopicSteps;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.Topics;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.text.Printable;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;

/**
 * The pause: producers drain, the cut is taken, groups without a gate commit up to it, and
 * producers switch. A pause that overruns its forecast is given up early and tried again, since
 * that costs producers less than waiting for a commit that was just missed. For one thread.
 */
final class Switchover {
  private static final int ATTEMPTS = 3;

  /** Attempts that a broker's failure ended say nothing about producers or groups. */
  private static final int FAILURES = 5;

  private static final Set<RefusalCode> OVERRUNS =
      Set.of(RefusalCode.PRODUCER_NOT_DRAINED, RefusalCode.GROUP_BEHIND);
  private static final long FIRST_OVERRUN = 6_000;
  private static final long FIRST_GRACE = 1_000;
  private static final long GAP_READ_PERIOD = 250;
  private static final Duration TICK = Duration.ofMillis(10);
  private static final Duration REST = Duration.ofSeconds(2);

  private final Connection kafka;
  private final CutoverRequest request;
  private final CutoverRun run;
  private final PauseScheduler scheduler;
  private final Reporter reporter;

  Switchover(
      Connection kafka,
      CutoverRequest request,
      CutoverRun run,
      PauseScheduler scheduler,
      Reporter reporter) {
    this.kafka = kafka;
    this.request = request;
    this.run = run;
    this.scheduler = scheduler;
    this.reporter = reporter;
  }

  /** Switches the producers, and returns the growths with their cuts. */
  List<GrowthRecord> run() {
    int attempt = 0;
    int failures = 0;
    while (true) {
      long forecast = scheduler.awaitMoment(reporter);
      long limit = request.maxPause().toMillis();
      long budget =
          attempt == ATTEMPTS - 1 ? limit : Math.min(limit, forecast + (FIRST_OVERRUN << attempt));
      long grace =
          scheduler.groups().isEmpty() ? 0 : Math.min(budget / 2, FIRST_GRACE << (2 * attempt));
      long began = run.now();
      List<GrowthRecord> cuts;
      try {
        cuts = attempt(began + budget, Duration.ofMillis(grace));
      } catch (InterruptException e) {
        throw e;
      } catch (KafkaException e) {
        Optional<List<GrowthRecord>> committed = run.resume();
        if (committed.isEmpty()) {
          boolean overran = e instanceof Refusal refusal && OVERRUNS.contains(refusal.code());
          if (overran ? ++attempt == ATTEMPTS : e instanceof Refusal || ++failures == FAILURES) {
            throw e;
          }
          String cause = e instanceof Refusal refusal ? refusal.reason() : e.getMessage();
          reporter.onResult(
              "Gave up a pause after %d ms, and will try again. %s"
                  .formatted(run.now() - began, cause));
          Blocking.sleep(REST);
          continue;
        }
        cuts = committed.get();
      }
      long length = run.now() - began;
      run.publish(cuts);
      reporter.onResult(String.format(Locale.ROOT, "Switched, after a pause of %,d ms.", length));
      return cuts;
    }
  }

  private List<GrowthRecord> attempt(long deadline, Duration grace) {
    long pause = run.pause(grace);
    ProducerRoster roster = run.producers(true);
    // Nothing is reported before the pause is written, as a listener may be slow.
    reporter.onProgress(0, Math.max(1, roster.producers()), "producers");
    for (var busy = roster.undrained(pause);
        busy.isPresent();
        busy = run.producers(false).undrained(pause)) {
      if (run.now() > deadline) {
        throw CutoverRefusals.producerUndrained(busy.get());
      }
      Blocking.sleep(TICK);
    }
    run.requireInCharge();
    Map<TopicPartition, Long> cut = kafka.topics().endOffsets(request.oldPartitions());
    reporter.onProgress(roster.producers(), roster.producers(), "producers");
    awaitGroups(cut, deadline);
    scheduler.checkNewPartitions();
    List<GrowthRecord> cuts =
        request.growths().stream().map(growth -> withCut(growth, cut)).toList();
    run.switchTo(cuts);
    return cuts;
  }

  private void awaitGroups(Map<TopicPartition, Long> cut, long deadline) {
    long gapReadDue = run.now() + GAP_READ_PERIOD;
    while (true) {
      boolean readGaps = run.now() >= gapReadDue;
      Optional<Reading> behind = scheduler.groups().behind(cut, readGaps);
      if (behind.isEmpty()) {
        return;
      }
      if (readGaps && run.now() > deadline) {
        throw CutoverRefusals.groupBehind(
            "Group '%s' did not commit %s up to offset %d."
                .formatted(
                    Printable.text(behind.get().group()),
                    behind.get().partition(),
                    cut.get(behind.get().partition())),
            request);
      }
      gapReadDue = readGaps ? run.now() + GAP_READ_PERIOD : gapReadDue;
      Blocking.sleep(TICK);
    }
  }

  private GrowthRecord withCut(GrowthRecord growth, Map<TopicPartition, Long> cut) {
    List<Long> offsets =
        Topics.partitions(growth.topic(), growth.from()).stream().map(cut::get).toList();
    List<Reader> readers = scheduler.readers(growth);
    return run.own(growth).withCut(offsets, TopicSteps.lackingStarts(growth, readers));
  }
}
