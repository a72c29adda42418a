package io.keystay.kafka.growth.internal.application;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.joining;

import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.plan.GrowthOption;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.control.Manifest.Obstacle;
import io.keystay.kafka.internal.control.Manifest.Source;
import io.keystay.kafka.internal.text.Printable;
import io.keystay.ring.SlotRing;
import java.util.Collections;
import java.util.List;

/** What an application's manifest and partition counts alone rule out. */
final class TopologyChecks {
  private TopologyChecks() {}

  /** All internal topics may be missing, after a reset. If only some are, state would be missed. */
  static void requireTopics(Application application) {
    List<String> internal = application.internalTopics();
    boolean reset = internal.stream().noneMatch(application.topics()::containsKey);
    for (String topic : application.manifest().topics()) {
      if (!application.topics().containsKey(topic) && !(reset && internal.contains(topic))) {
        throw new Refusal(
            RefusalCode.NO_SUCH_TOPIC,
            "Application '%s' uses the topic '%s', which does not exist."
                .formatted(application.id(), topic),
            "Run the application's present version once, and let it catch up.");
      }
    }
    if (application.inputs().isEmpty()) {
      throw new Refusal(
          RefusalCode.UNMOVABLE_STATE,
          "Application '" + application.id() + "' has no input that is split between tasks.",
          "Grow each of its topics on its own.",
          GrowthOption.TOPIC);
    }
  }

  static void requirePossibleCounts(Application application, int to) {
    if (application.to() != to) {
      throw new Refusal(
          RefusalCode.UNFINISHED_GROWTH,
          "The growth of '%s' to %s partitions has not ended."
              .formatted(application.id(), application.to()),
          "Finish it first, by growing to " + application.to() + ".");
    }
    String largest = Collections.max(application.topics().keySet(), comparing(application::count));
    int least = application.count(largest);
    if (to < least || to > SlotRing.MAX_SLOTS) {
      throw new Refusal(
          RefusalCode.IMPOSSIBLE_COUNT,
          "All of an application's topics grow to one count, and '%s' has %s partitions."
              .formatted(largest, least),
          "Ask for %s to %s in all.".formatted(least, SlotRing.MAX_SLOTS));
    }
  }

  static void requireNoObstacle(Application application) {
    List<Obstacle> obstacles = application.manifest().obstacles();
    if (!obstacles.isEmpty()) {
      throw new Refusal(
          RefusalCode.UNMOVABLE_STATE,
          Printable.text(obstacles.stream().map(Obstacle::reason).collect(joining(" "))),
          Printable.text(
              obstacles.stream().map(Obstacle::remedy).distinct().collect(joining(" "))));
    }
    for (Source source : application.sources()) {
      if (source.fixedPartitions() != 0 && source.fixedPartitions() != application.to()) {
        throw new Refusal(
            RefusalCode.IMPOSSIBLE_COUNT,
            "The topology fixes '%s' at %s partitions."
                .formatted(source.topic(), source.fixedPartitions()),
            "Remove its numberOfPartitions and run the application once, or grow to that count.");
      }
    }
  }
}
