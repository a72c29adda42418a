package io.keystay.cli.plan;

import static java.util.Objects.requireNonNullElse;

import io.keystay.cli.keys.KeyFile;
import io.keystay.cli.plan.engine.Growth;
import io.keystay.cli.plan.engine.Plan;
import io.keystay.cli.plan.engine.Trial;
import io.keystay.cli.plan.engine.UniformKeys;
import io.keystay.cli.plan.render.PlanAdvice;
import io.keystay.cli.plan.render.PlanJson;
import io.keystay.cli.plan.render.PlanPage;
import io.keystay.cli.plan.render.PlanText;
import io.keystay.cli.support.BrokerOptions;
import io.keystay.cli.support.CommandException;
import io.keystay.cli.support.Converters;
import io.keystay.cli.support.Failures;
import io.keystay.cli.support.Progress;
import io.keystay.kafka.Base;
import io.keystay.kafka.internal.audit.TopicAudit;
import io.keystay.kafka.internal.audit.TopicSample;
import io.keystay.kafka.internal.client.RecentRecords;
import io.keystay.ring.BoundedLoad;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** {@code keystay plan}. */
@Command(
    name = "plan",
    description = {
      "Shows what a growth would move, what would get hot, and what to set.",
      "Keys come from a file or a topic. With neither, they are uniform."
    })
public final class PlanCommand implements Runnable {
  private static final String UNNAMED_TOPIC = "YOUR_TOPIC";

  @Spec private CommandSpec command;

  @Option(
      names = "--from",
      paramLabel = "COUNT",
      converter = Converters.Partitions.class,
      description = "The partition count now (default: those in use in the topic read).")
  private @Nullable Integer from;

  @Option(
      names = "--to",
      required = true,
      paramLabel = "COUNT",
      converter = Converters.Partitions.class,
      description = "The partition count after the growth.")
  private int to;

  @Option(
      names = "--base",
      paramLabel = "BASE",
      description =
          "The partition count at which Keystay adopts the topic (default: that of the topic read, or new).")
  private @Nullable Base base;

  @ArgGroup(exclusive = false, heading = "Keys from a file:%n")
  private @Nullable KeyFile keys;

  @Mixin private BrokerOptions broker;

  @Option(
      names = "--topic",
      paramLabel = "NAME",
      converter = Converters.Topic.class,
      description = "The topic to read. With --keys, only its name in the settings.")
  private @Nullable String topic;

  @Option(
      names = "--sample",
      paramLabel = "RECORDS",
      converter = Converters.Count.class,
      description = "How many of the topic's newest records to read (default: ${DEFAULT-VALUE}).")
  private long sample = 1_000_000;

  @Option(
      names = "--load-factor",
      paramLabel = "FACTOR",
      description = "The cap of bounded load, over the mean (default: ${DEFAULT-VALUE}).")
  private double loadFactor = BoundedLoad.DEFAULT_FACTOR;

  @Option(names = "--json", description = "Print one JSON object.")
  private boolean json;

  @Option(names = "--html", paramLabel = "FILE", description = "Also write a self-contained page.")
  private @Nullable Path html;

  @Override
  public void run() {
    checkOptions();
    if (keys != null) {
      planFile(keys);
    } else if (topic != null) {
      planTopic(topic);
    } else {
      Growth growth = givenGrowth();
      report(UniformKeys.plan(growth), PlanAdvice.of(growth, UNNAMED_TOPIC, broker.forShell()));
    }
  }

  private void planFile(KeyFile file) {
    Growth growth = givenGrowth();
    var trial = new Trial(growth, file.isWeighted());
    List<String> notes = file.read(trial::add);
    Plan plan =
        trial
            .plan(file.name(), false)
            .orElseThrow(
                () ->
                    new CommandException(
                        "There are no keys in "
                            + file.name()
                            + ". Without --keys, keys are uniform."));
    report(
        plan, PlanAdvice.of(growth, requireNonNullElse(topic, UNNAMED_TOPIC), broker.forShell()));
    notes.forEach(note -> Failures.print(command.commandLine().getErr(), note));
  }

  private void planTopic(String topic) {
    Map<String, Object> config = broker.connect();
    TopicAudit audit = TopicAudit.of(TopicSample.read(config, topic));
    int count = requireNonNullElse(from, audit.sample().partitionsInUse());
    Growth growth = growth(count, audit.adoptionBase().orElse(Base.NEW));
    Plan plan;
    try (var progress = Progress.of("Reading keys");
        var records = new RecentRecords(config, topic, sample, 0)) {
      var trial = new Trial(growth, false);
      records.forEach(record -> trial.add(audit.sample().placingKey(record), 1), progress::update);
      plan =
          trial
              .plan("topic " + topic, !records.isWholeTopic())
              .orElseGet(() -> UniformKeys.plan(growth));
    }
    report(plan, PlanAdvice.of(growth, audit, broker.forShell()));
  }

  private void report(Plan plan, PlanAdvice advice) {
    if (html != null) {
      try {
        Files.writeString(html, PlanPage.of(plan, advice));
      } catch (IOException e) {
        throw Failures.cannot("write " + html, e);
      }
    }
    String report = json ? PlanJson.of(plan, advice) : PlanText.of(plan, advice);
    command.commandLine().getOut().print(report);
  }

  private Growth givenGrowth() {
    if (from == null) {
      throw misuse("Missing required option: '--from=COUNT'");
    }
    return growth(from, Base.NEW);
  }

  private Growth growth(int count, Base unlessGiven) {
    Base base = requireNonNullElse(this.base, unlessGiven);
    if (to < count) {
      throw misuse("Kafka cannot shrink a topic from " + count + " to " + to + " partitions");
    }
    if (base.partitions() > count) {
      throw misuse("A topic with " + count + " partitions cannot have been adopted at " + base);
    }
    return new Growth(count, to, base, loadFactor);
  }

  /** Refuses what it can before any key is read, since that may take long. */
  private void checkOptions() {
    if (keys != null && broker.isPresent()) {
      throw misuse("Take keys from --keys or from --bootstrap-server, not from both");
    }
    if (broker.isPresent() && topic == null) {
      throw misuse("Missing required option: '--topic=NAME'");
    }
    try {
      BoundedLoad.checkFactor(loadFactor);
    } catch (IllegalArgumentException e) {
      throw misuse("--load-factor: " + e.getMessage());
    }
    if (Base.DEFAULT.equals(base)) {
      throw misuse("Every plan shows Kafka's default. Give --base a partition count, or new");
    }
    if (from != null) {
      growth(from, Base.NEW);
    }
    if (html != null) {
      checkPage(html);
    }
  }

  private void checkPage(Path page) {
    Path folder = page.toAbsolutePath().getParent();
    if (folder == null || !Files.isDirectory(folder)) {
      throw new CommandException("Cannot write " + page + ": its folder does not exist.");
    }
    try {
      if (keys != null
          && Files.exists(keys.path())
          && Files.exists(page)
          && Files.isSameFile(keys.path(), page)) {
        throw misuse("--html would overwrite the keys in " + keys.name());
      }
    } catch (IOException e) {
      throw Failures.cannot("write " + page, e);
    }
  }

  private ParameterException misuse(String problem) {
    return new ParameterException(command.commandLine(), problem);
  }
}
