package io.keystay.cli.audit;

import io.keystay.cli.support.BrokerOptions;
import io.keystay.cli.support.Converters;
import io.keystay.cli.support.Progress;
import io.keystay.kafka.internal.audit.TopicAudit;
import io.keystay.kafka.internal.audit.TopicSample;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code keystay audit}. It succeeds whatever it finds. */
@Command(
    name = "audit",
    description = {
      "Finds which placement wrote a topic, and how to adopt it.",
      "It joins no group and writes nothing."
    })
public final class AuditCommand implements Runnable {
  @Spec private CommandSpec command;
  @Mixin private BrokerOptions broker;

  @Option(
      names = "--topic",
      required = true,
      paramLabel = "NAME",
      converter = Converters.Topic.class,
      description = "The topic to sample.")
  private String topic = "";

  @Option(
      names = "--sample",
      paramLabel = "RECORDS",
      converter = Converters.Count.class,
      description = "How many of the newest records to read (default: ${DEFAULT-VALUE}).")
  private long records = TopicSample.DEFAULT_RECORDS;

  @Option(names = "--json", description = "Print one JSON object.")
  private boolean json;

  @Override
  public void run() {
    TopicSample sample;
    try (var progress = Progress.of("Sampling")) {
      sample = TopicSample.read(broker.connect(), topic, records, progress::update);
    }
    var report = new AuditReport(TopicAudit.of(sample), broker.forShell());
    command.commandLine().getOut().print(json ? report.json() : report.text());
  }
}
