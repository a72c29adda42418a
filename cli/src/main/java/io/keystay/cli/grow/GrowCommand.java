package io.keystay.cli.grow;

import io.keystay.cli.support.BrokerOptions;
import io.keystay.cli.support.CommandException;
import io.keystay.cli.support.Converters;
import io.keystay.kafka.Base;
import io.keystay.kafka.growth.ApplicationGrowth;
import io.keystay.kafka.growth.GrowthPlan;
import io.keystay.kafka.growth.GrowthRefusedException;
import io.keystay.kafka.growth.TopicGrowth;
import io.keystay.kafka.internal.text.Printable;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** Prints the plan of a growth, and on request runs it. */
@Command(
    name = "grow",
    customSynopsis = {
      "keystay grow --bootstrap-server=HOST:PORT --to=N [--execute] [OPTION...]",
      "                    (--topic=NAME... | --application-id=ID)"
    },
    description = {
      "Adds partitions to a live topic or a stopped Kafka Streams application, without losing order or state.",
      "Without --execute it prints the plan and changes nothing. If it is killed or fails, run the same command again."
    })
public final class GrowCommand implements Runnable {
  @Spec private CommandSpec command;
  @Mixin private BrokerOptions broker;

  @Option(
      names = "--topic",
      paramLabel = "NAME",
      converter = Converters.Topic.class,
      description = "The live topic to grow. Repeat it for topics that must switch together.")
  private List<String> topics = new ArrayList<>();

  @Option(
      names = "--base",
      paramLabel = "B|new",
      description =
          "The topic's base. Needed only if it is not recorded, and no coordinated producer shows it.")
  private @Nullable Base base;

  @Option(
      names = "--application-id",
      paramLabel = "ID",
      description = "The stopped application to grow, with all its topics and state.")
  private @Nullable String application;

  @Option(
      names = "--to",
      paramLabel = "N",
      required = true,
      converter = Converters.Partitions.class,
      description = "The number of partitions afterwards.")
  private int partitions;

  @Option(names = "--execute", description = "Run the plan.")
  private boolean execute;

  @Option(
      names = "--wait-seconds",
      paramLabel = "S",
      description =
          "The largest metadata.max.age.ms plus delivery.timeout.ms among the topic's producers."
              + " 0 says that all are closed. Default: 420, which suits Kafka's defaults.")
  private @Nullable Integer waitSeconds;

  @Option(
      names = "--max-pause",
      paramLabel = "S",
      description = "The longest that producers may be paused, in seconds. Default: 30.")
  private @Nullable Integer maxPause;

  @Option(
      names = "--allow-uncoordinated",
      description =
          "Make a timed growth, for producers without KeystayInterceptor. The order between two"
              + " producers of one key is not kept, and every group needs a gate.")
  private boolean allowsUncoordinated;

  @Option(
      names = "--allow-ungated",
      paramLabel = "GROUP",
      description = "Accept that this group may see moved keys out of order. Repeatable.")
  private List<String> ungatedGroups = new ArrayList<>();

  @Option(
      names = "--move-values",
      description = "Grow a compacted topic or input by moving its values. Close its producers.")
  private boolean movesValues;

  @Option(
      names = "--resend-misplaced",
      description = "Append what a producer misplaced in an application's input to its key's home.")
  private boolean resends;

  @Option(
      names = "--allow-reordering",
      description = "With --resend-misplaced: accept that a resent record follows a newer one.")
  private boolean reorders;

  @Option(
      names = "--json",
      description =
          "Print the plan, its outcome and any refusal as JSON. Progress goes to standard error.")
  private boolean json;

  @Override
  public void run() {
    PrintWriter out = command.commandLine().getOut();
    if (!json) {
      grow(out, plan -> {});
      return;
    }
    var report = new GrowthJson();
    try {
      report.outcome(grow(command.commandLine().getErr(), report::plan));
    } catch (KafkaException | CommandException failure) {
      report.failure(failure);
      throw failure;
    } finally {
      out.print(report.finish());
    }
  }

  private GrowthJson.Outcome grow(PrintWriter out, Consumer<GrowthPlan> planned) {
    GrowthPlan plan = plan(out);
    planned.accept(plan);
    plan.toString().lines().map(Printable::text).forEach(out::println);
    if (plan.steps().isEmpty()) {
      out.println("Nothing is left to do.");
      return GrowthJson.Outcome.DONE;
    }
    out.println();
    if (!execute) {
      out.println("Nothing has been changed. Add --execute to run this plan.");
      return GrowthJson.Outcome.PLANNED;
    }
    execute(plan, out);
    return GrowthJson.Outcome.DONE;
  }

  private GrowthPlan plan(PrintWriter out) {
    if (!topics.isEmpty() && application == null) {
      return growthOfTopics().plan(broker.connect());
    }
    if (application != null && topics.isEmpty()) {
      try (var reading = new StepPrinter(out, 0)) {
        return growthOfApplication(application).plan(broker.connect(), reading);
      }
    }
    throw usage("Give either --topic or --application-id");
  }

  private TopicGrowth growthOfTopics() {
    refuseWith("--topic", "--resend-misplaced", "--allow-reordering");
    TopicGrowth growth = TopicGrowth.of(topics, partitions).allowingUngated(ungatedGroups);
    growth = base == null ? growth : growth.withBase(base);
    if (movesValues) {
      refuseWith("--move-values", "--wait-seconds", "--max-pause", "--allow-uncoordinated");
      return growth.movingValues();
    }
    if (allowsUncoordinated) {
      refuseWith("--allow-uncoordinated", "--max-pause");
      growth = growth.allowingUncoordinated();
    }
    growth = withSeconds(growth, "--wait-seconds", waitSeconds, TopicGrowth::waitingFor);
    return withSeconds(growth, "--max-pause", maxPause, TopicGrowth::pausingAtMost);
  }

  private TopicGrowth withSeconds(
      TopicGrowth growth,
      String option,
      @Nullable Integer seconds,
      BiFunction<TopicGrowth, Duration, TopicGrowth> setter) {
    try {
      return seconds == null ? growth : setter.apply(growth, Duration.ofSeconds(seconds));
    } catch (IllegalArgumentException e) {
      throw usage(option + ": " + e.getMessage());
    }
  }

  private ApplicationGrowth growthOfApplication(String id) {
    refuseWith(
        "--application-id", "--base", "--wait-seconds", "--max-pause", "--allow-uncoordinated");
    ApplicationGrowth growth = ApplicationGrowth.of(id, partitions).allowingUngated(ungatedGroups);
    growth = movesValues ? growth.movingValues() : growth;
    growth = reorders ? growth.allowingReordering() : growth;
    return resends ? growth.resendingMisplaced() : growth;
  }

  private void refuseWith(String given, String... idleOptions) {
    for (String option : idleOptions) {
      if (command.commandLine().getParseResult().hasMatchedOption(option)) {
        throw usage(option + " has no meaning with " + given);
      }
    }
  }

  private static void execute(GrowthPlan plan, PrintWriter out) {
    try (var printer = new StepPrinter(out, plan.steps().size());
        var interrupt = new InterruptNotice(plan, printer::step, out)) {
      plan.execute(printer);
    } catch (GrowthRefusedException withItsOwnRemedy) {
      throw withItsOwnRemedy;
    } catch (KafkaException e) {
      throw new CommandException(
          "The growth has not ended; run the same command again once this is mended: "
              + e.getMessage());
    }
    out.println("Done.");
  }

  private ParameterException usage(String problem) {
    return new ParameterException(command.commandLine(), problem);
  }
}
