package io.keystay.cli.status;

import static java.time.temporal.ChronoUnit.SECONDS;
import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.joining;

import io.keystay.cli.report.Figure;
import io.keystay.kafka.growth.TopicStatus;
import io.keystay.kafka.growth.status.GroupStatus;
import io.keystay.kafka.growth.status.GroupStatus.Gap;
import io.keystay.kafka.growth.status.GrowthUnderWay;
import io.keystay.kafka.growth.status.PastGrowth;
import io.keystay.kafka.internal.text.Printable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Topics' statuses for a terminal, a fact on each line. */
final class StatusText {
  private static final int PARTITIONS_SHOWN = 8;

  private StatusText() {}

  static String of(List<TopicStatus> topics) {
    return topics.isEmpty()
        ? "No topic has a recorded base. 'keystay adopt' records one.\n"
        : topics.stream().map(StatusText::topic).collect(joining("\n"));
  }

  private static String topic(TopicStatus topic) {
    List<String> facts = new ArrayList<>();
    topic.growths().forEach(growth -> facts.add(past(growth)));
    topic.underWay().ifPresent(growth -> addUnderWay(growth, facts));
    boolean unused = topic.activePartitions() < topic.partitions();
    if (unused && topic.underWay().isEmpty()) {
      facts.add(
          "Partitions were added by hand. 'keystay grow --to %d' brings them into use."
              .formatted(topic.partitions()));
    }
    topic.groups().forEach(group -> facts.add("Group '" + group.group() + "' " + gate(group)));
    return "%s: %s, %s%s\n"
            .formatted(
                topic.topic(),
                topic.base().map(base -> "base " + base).orElse("no recorded base"),
                Figure.count(topic.partitions(), "partition"),
                unused ? ", of which " + topic.activePartitions() + " in use" : "")
        + facts.stream().map(fact -> "  " + Printable.text(fact) + "\n").collect(joining());
  }

  private static String past(PastGrowth growth) {
    return "Grew from %d to %d, %s.".formatted(growth.from(), growth.to(), way(growth.cutover()));
  }

  private static String way(boolean cutover) {
    return cutover ? "by cutover" : "with no cutover";
  }

  private static void addUnderWay(GrowthUnderWay growth, List<String> facts) {
    facts.add(
        "Growing from %d to %d, %s.".formatted(growth.from(), growth.to(), way(growth.cutover())));
    facts.add(
        switch (growth.command()) {
          case RUNNING -> "  Its command is running.";
          case SILENT -> "  Its command has missed its heartbeat. If it has died, run it again.";
          case STOPPED -> "  Its command has stopped. Run it again to finish the growth.";
          case UNKNOWN -> "  Its command shows no heartbeat. If it has stopped, run it again.";
        });
    growth
        .heartbeat()
        .ifPresent(
            beat -> facts.add("  At " + beat.time().truncatedTo(SECONDS) + ": " + beat.step()));
    if (growth.paused()) {
      facts.add("  Producers are paused.");
    }
    for (GrowthUnderWay.Producers process : growth.producers()) {
      facts.add(
          "  Registered: %s in the process of '%s'%s.%s"
              .formatted(
                  Figure.count(process.count(), "producer"),
                  process.client(),
                  process.drained() ? ", with nothing in flight" : "",
                  process.problem().map(problem -> " It cannot drain: " + problem).orElse("")));
    }
  }

  private static String gate(GroupStatus group) {
    return switch (group.kind()) {
      case GATED -> group.heldPartitions().isEmpty() ? "has a gate, which is open." : hold(group);
      case UNGATED -> "has a consumer without a gate.";
      case STOPPED -> "is not running.";
      case STREAMS -> "is a Kafka Streams application.";
      case HIDDEN -> "may read the topic, but you may not describe it.";
    };
  }

  private static String hold(GroupStatus group) {
    List<Integer> held = group.heldPartitions();
    String holds =
        held.stream()
            .limit(PARTITIONS_SHOWN)
            .map(Object::toString)
            .collect(
                joining(
                    ", ",
                    held.size() == 1 ? "holds partition " : "holds partitions ",
                    held.size() > PARTITIONS_SHOWN ? " and more" : ""));
    if (group.behind().isEmpty()) {
      return holds
          + (group.awaitsSwitch() ? " until the producers switch." : ", but has passed the cut.");
    }
    Gap widest = Collections.max(group.behind(), comparingLong(StatusText::length));
    return "%s until it has committed %s more, of which %,d in partition %d%s."
        .formatted(
            holds,
            Figure.count(group.behind().stream().mapToLong(StatusText::length).sum(), "offset"),
            length(widest),
            widest.partition(),
            group.awaitsSwitch() ? ", and the producers have switched" : "");
  }

  private static long length(Gap gap) {
    return gap.cut() - gap.position();
  }
}
