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
      "                    (--topic=NAME --base=B|new | --application-id=ID)"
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
      description = "The live topic to grow.")
  private @Nullable String topic;

  @Option(
      names = "--base",
      paramLabel = "B|new",
      description = "The topic's base, as in its producers' keystay.base.partitions.")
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
              + " Moved keys wait this long. Default: 420, which suits Kafka's defaults.")
  private @Nullable Integer waitSeconds;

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

  @Override
  public void run() {
    GrowthPlan plan = plan();
    PrintWriter out = command.commandLine().getOut();
    plan.toString().lines().map(Printable::text).forEach(out::println);
    if (plan.steps().isEmpty()) {
      out.println("Nothing is left to do.");
      return;
    }
    out.println();
    if (execute) {
      execute(plan, out);
    } else {
      out.println("Nothing has been changed. Add --execute to run this plan.");
    }
  }

  private GrowthPlan plan() {
    if (topic != null && application == null) {
      return growthOfTopic(topic).plan(broker.connect());
    }
    if (application != null && topic == null) {
      try (var reading = new StepPrinter(command.commandLine().getOut(), 0)) {
        return growthOfApplication(application).plan(broker.connect(), reading);
      }
    }
    throw usage("Give either --topic or --application-id");
  }

  private TopicGrowth growthOfTopic(String name) {
    refuseWith("--topic", "--resend-misplaced");
    if (base == null) {
      throw usage("--topic needs --base: the base that the topic's producers use, or 'new'");
    }
    TopicGrowth growth = TopicGrowth.of(name, base, partitions).allowingUngated(ungatedGroups);
    if (movesValues) {
      refuseWith("--move-values", "--wait-seconds");
      return growth.movingValues();
    }
    if (waitSeconds != null && waitSeconds < 0) {
      throw usage("--wait-seconds cannot be negative");
    }
    return waitSeconds == null ? growth : growth.waitingFor(Duration.ofSeconds(waitSeconds));
  }

  private ApplicationGrowth growthOfApplication(String id) {
    refuseWith("--application-id", "--base", "--wait-seconds");
    ApplicationGrowth growth = ApplicationGrowth.of(id, partitions).allowingUngated(ungatedGroups);
    growth = movesValues ? growth.movingValues() : growth;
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
    try (var printer = new StepPrinter(out, plan.steps().size())) {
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
