package io.keystay.kafka.growth.internal.cutover;

import io.keystay.kafka.growth.internal.plan.PlanDraft;
import io.keystay.kafka.growth.internal.plan.Reporter;
import io.keystay.kafka.growth.internal.topic.Readers.Gating;
import io.keystay.kafka.growth.internal.topic.Readers.Reader;
import io.keystay.kafka.growth.internal.topic.TopicSteps;
import io.keystay.kafka.growth.plan.GrowthStep;
import io.keystay.kafka.internal.client.Blocking;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.ControlWriter;
import io.keystay.kafka.internal.client.CutProbe;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.RunRecord;
import io.keystay.kafka.internal.text.Printable;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * The checks and steps of a cutover. Until its switch nothing depends on the command: coordinated
 * producers keep to the old count, and the new partitions stay empty. So it can be killed at any
 * point, and a later run begins again from the top.
 */
public final class Cutover {
  private static final Duration STILLNESS = Duration.ofSeconds(1);
  private static final Duration GATE_PERIOD = Duration.ofMillis(200);

  private final CutoverRequest request;
  private final Map<GrowthRecord, List<Reader>> readers;
  private final PlanDraft plan;
  private @Nullable CutoverRun run;
  private @Nullable PauseScheduler scheduler;
  private List<GrowthRecord> cuts = List.of();

  private Cutover(CutoverRequest request, Map<GrowthRecord, List<Reader>> readers, PlanDraft plan) {
    this.request = request;
    this.readers = readers;
    this.plan = plan;
  }

  /** Checks what only a cutover needs, and adds its steps to the plan. */
  public static PlanDraft plan(
      Connection kafka,
      CutoverRequest request,
      Map<GrowthRecord, List<Reader>> readers,
      PlanDraft plan) {
    var cutover = new Cutover(request, readers, plan);
    cutover.check(kafka);
    cutover.addSteps(kafka);
    return plan.finallyDo(cutover::close);
  }

  /** Adds the step that finishes a run which died just after it had switched the producers. */
  public static void planPublication(List<GrowthRecord> switches, PlanDraft plan) {
    if (!switches.isEmpty()) {
      plan.finding(
          "An earlier run switched the producers, and stopped before it had recorded the cut for every gate.");
      plan.step(
          GrowthStep.Kind.RECORD,
          "Record the cut of that run.",
          (kafka, reporter) -> {
            try (var writer = new ControlWriter(kafka)) {
              CutoverRun.publish(writer, switches);
              switches.forEach(cut -> writer.delete(RunRecord.key(cut.run())));
            }
          });
    }
  }

  private void check(Connection kafka) {
    if (!request.producerWait().isZero()) {
      for (GrowthRecord growth : request.growths()) {
        try (var writers = new WriterCheck(kafka, growth)) {
          writers.checkRecent(
              kafka.topics().partitionCount(growth.topic()), request.producerWait(), plan);
        }
      }
    }
    CutoverChecks.requireTransactions(kafka, request);
    CutoverChecks.requireProducersVisible(kafka);
    List<Reader> awaited = allReaders().filter(request::waitsFor).toList();
    if (!awaited.isEmpty()) {
      CutoverChecks.requireCommittable(kafka, awaited);
      plan.note(
          "A group without a gate keeps its order only if it commits a record after processing it. Auto-commit with worker threads does not.");
    }
    if (awaited.stream().anyMatch(reader -> reader.gating() == Gating.STOPPED)) {
      plan.note(
          "A reader that assigns itself partitions, as Flink does, must discover the new ones within the wait, or it gets their"
              + " records late. Until the switch they are empty, which holds back the watermark of a source that allows no idleness.");
    }
  }

  private void addSteps(Connection planning) {
    if (request.producerWait().isZero()) {
      Map<TopicPartition, Long> ends = planning.topics().endOffsets(request.oldPartitions());
      plan.step(
          GrowthStep.Kind.CHECK,
          "Check that no producer is writing.",
          (kafka, reporter) -> requireStill(kafka, ends));
      plan.note("Keep the producers closed until the growth has ended, and then create them anew.");
    }
    plan.step(
        GrowthStep.Kind.RECORD,
        "Record the growth in "
            + ControlTopic.NAME
            + ". Coordinated producers keep to the old partitions until the switch.",
        (kafka, reporter) -> begin(kafka));
    for (GrowthRecord growth : request.growths()) {
      if (planning.topics().partitionCount(growth.topic()) < growth.to()) {
        step(
            GrowthStep.Kind.ADD_PARTITIONS,
            "Add " + TopicSteps.describeAdded(growth) + " to '" + growth.topic() + "'.",
            (kafka, reporter) -> kafka.topics().growTo(growth.topic(), growth.to()));
      }
    }
    if (allReaders().anyMatch(reader -> reader.gating() != Gating.GATED)) {
      step(
          GrowthStep.Kind.COMMIT_OFFSETS,
          "Make the groups without a gate start the new partitions at the beginning.",
          (kafka, reporter) -> scheduler().listReaders(reporter));
    }
    if (!request.producerWait().isZero()) {
      step(
          GrowthStep.Kind.WAIT,
          "Wait "
              + TopicSteps.describe(request.producerWait())
              + " and a tenth more, until every producer has seen the new partitions. This delays nobody.",
          (kafka, reporter) -> scheduler().awaitProducers(reporter));
      plan.note(
          "The wait must cover metadata.max.age.ms plus delivery.timeout.ms of every producer.");
    }
    step(
        GrowthStep.Kind.SWITCH,
        "Pause the producers for at most "
            + TopicSteps.describe(request.maxPause())
            + ", let the groups without a gate commit all that was written, and switch.",
        (kafka, reporter) ->
            cuts = new Switchover(kafka, request, run(), scheduler(), reporter).run());
    if (allReaders().anyMatch(reader -> reader.gating() == Gating.GATED)) {
      step(GrowthStep.Kind.WAIT, "See whether every gate opens.", this::awaitGates);
    }
  }

  private void step(
      GrowthStep.Kind kind, String description, BiConsumer<Connection, Reporter> work) {
    plan.step(
        kind,
        description,
        (kafka, reporter) -> {
          run().setStep(description);
          work.accept(kafka, reporter);
        });
  }

  private void begin(Connection kafka) {
    CutoverRun begun = new CutoverRun(kafka, request);
    run = begun;
    begun.begin();
    scheduler = new PauseScheduler(kafka, request, begun);
  }

  private static void requireStill(Connection kafka, Map<TopicPartition, Long> endsWhenPlanned) {
    Blocking.sleep(STILLNESS);
    TopicSteps.requireUnwritten(kafka, endsWhenPlanned);
  }

  /** The growth has ended by now, so a gate that stays shut is reported and is no failure. */
  private void awaitGates(Connection kafka, Reporter reporter) {
    long limit = run().now() + request.maxPause().toMillis();
    Set<String> holding = new TreeSet<>();
    try (var probe = new CutProbe(kafka, "read_committed")) {
      for (int i = 0; i < cuts.size(); i++) {
        Map<TopicPartition, Long> cut = CutProbe.cutOf(cuts.get(i));
        for (Reader reader : scheduler().readers(request.growths().get(i))) {
          while (reader.gating() == Gating.GATED
              && probe.unread(kafka.groups().committed(reader.group()), cut).isPresent()) {
            if (run().now() > limit) {
              holding.add("'" + Printable.text(reader.group()) + "'");
              break;
            }
            Blocking.sleep(GATE_PERIOD);
          }
        }
      }
    }
    reporter.onResult(
        holding.isEmpty()
            ? "Every gate is open."
            : "Still holding the new partitions: "
                + String.join(", ", holding)
                + ". Each gate opens by itself when its group has committed up to the cut.");
  }

  private Stream<Reader> allReaders() {
    return readers.values().stream().flatMap(List::stream);
  }

  private CutoverRun run() {
    return Objects.requireNonNull(run);
  }

  private PauseScheduler scheduler() {
    return Objects.requireNonNull(scheduler);
  }

  private void close() {
    Utils.closeQuietly(run, "the run");
    Utils.closeQuietly(scheduler, "the growth's readers");
  }
}
