package io.keystay.cli.status;

import io.keystay.cli.support.BrokerOptions;
import io.keystay.cli.support.Converters;
import io.keystay.kafka.growth.TopicStatus;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code keystay status}. It succeeds whatever it finds. */
@Command(
    name = "status",
    description = {
      "Shows each topic's base and growths, and what its groups' gates wait for.",
      "It joins no group and writes nothing."
    })
public final class StatusCommand implements Runnable {
  @Spec private CommandSpec command;
  @Mixin private BrokerOptions broker;

  @Option(
      names = "--topic",
      paramLabel = "NAME",
      converter = Converters.Topic.class,
      description = "The topic to show (default: all that have a record).")
  private @Nullable String topic;

  @Option(names = "--json", description = "Print one JSON object.")
  private boolean json;

  @Override
  public void run() {
    Map<String, Object> config = broker.connect();
    List<TopicStatus> topics =
        topic == null ? TopicStatus.readAll(config) : List.of(TopicStatus.read(config, topic));
    command.commandLine().getOut().print(json ? StatusJson.of(topics) : StatusText.of(topics));
  }
}
