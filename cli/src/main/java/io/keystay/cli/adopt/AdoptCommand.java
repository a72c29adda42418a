package io.keystay.cli.adopt;

import static java.util.stream.Collectors.joining;

import io.keystay.cli.report.Advice;
import io.keystay.cli.report.Figure;
import io.keystay.cli.support.BrokerOptions;
import io.keystay.cli.support.Converters;
import io.keystay.kafka.Base;
import io.keystay.kafka.growth.TopicAdoption;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code keystay adopt}. */
@Command(
    name = "adopt",
    description = {
      "Records a topic's base in the cluster, where producers find it.",
      "It first checks the base against the newest records. No key moves."
    })
public final class AdoptCommand implements Runnable {
  @Spec private CommandSpec command;
  @Mixin private BrokerOptions broker;

  @Option(
      names = "--topic",
      required = true,
      paramLabel = "NAME",
      converter = Converters.Topic.class,
      description = "The topic to adopt. Repeat it for several.")
  private String[] topics = {};

  @Option(
      names = "--base",
      paramLabel = "BASE",
      description = "A partition count, or new (default: the base that the records show).")
  private @Nullable Base base;

  @Override
  public void run() {
    TopicAdoption adoption = TopicAdoption.of(topics);
    List<TopicAdoption.Result> results =
        (base == null ? adoption : adoption.withBase(base)).execute(broker.connect());
    Map<String, Base> bases = new LinkedHashMap<>();
    results.forEach(result -> bases.put(result.topic(), result.base()));
    String text = results.stream().map(AdoptCommand::describe).collect(joining(" "));
    command.commandLine().getOut().print(Advice.recorded(text, bases));
  }

  private static String describe(TopicAdoption.Result result) {
    return "Topic %s %s recorded with base %s, on %s%s."
        .formatted(
            result.topic(),
            result.changed() ? "is now" : "was already",
            result.base(),
            result.activePartitions() < result.partitions()
                ? result.activePartitions() + " of its "
                : "",
            Figure.count(result.partitions(), "partition"));
  }
}
