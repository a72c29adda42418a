package io.keystay.kafka.growth.internal.live;

import io.keystay.kafka.Base;
import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.topic.TopicChecks;
import io.keystay.kafka.growth.plan.GrowthOption;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.control.GrowthRecord;
import io.keystay.kafka.internal.control.TopicHistory;
import io.keystay.ring.SlotRing;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * Where one topic stands, and what is left of growing it. It is worked out from plain values.
 *
 * @param count the partitions that it has
 * @param growths what is left to do, oldest first; more than one only where someone added
 *     partitions during a timed growth
 */
record GrowingTopic(String name, int count, Base base, Stage stage, List<GrowthRecord> growths) {
  enum Stage {
    /** It uses as many partitions as were asked for. */
    DONE,
    /** Its producers have not moved yet. It may have partitions that they do not use. */
    FRESH,
    /** Its producers follow partitions that exist already, and only the cut is missing. */
    FOLLOWED
  }

  /**
   * Refuses a request that the topic's size or its history rules out.
   *
   * @param unusedHoldRecords whether partitions beyond the recorded ones have been written to
   */
  static GrowingTopic of(
      String name,
      String id,
      int count,
      TopicHistory history,
      Base base,
      int to,
      boolean unusedHoldRecords) {
    requirePossible(name, count, base, to);
    TopicChecks.requireSameBase(name, history, count, base);
    int active = history.activeCount(count);
    List<GrowthRecord> followed = new ArrayList<>();
    for (GrowthRecord growth : history.growths()) {
      if (!growth.hasCut() && !growth.isCutover() && growth.from() < count) {
        followed.add(
            0,
            GrowthRecord.hold(
                name, id, base.toString(), growth.from(), Math.min(growth.to(), count)));
      }
    }
    // Without an adoption, the producers are those of a timed growth, and follow any partition.
    if (active < count
        && (!followed.isEmpty() || (unusedHoldRecords && history.adoption().isEmpty()))) {
      followed.add(GrowthRecord.hold(name, id, base.toString(), active, count));
    }
    if (!followed.isEmpty() && to != count) {
      throw new Refusal(
          RefusalCode.UNFINISHED_GROWTH,
          "The growth of '%s' from %d to %d partitions has not ended."
              .formatted(name, followed.get(0).from(), count),
          "Finish it first, by growing to " + count + ".");
    }
    if (!followed.isEmpty()) {
      return new GrowingTopic(name, count, base, Stage.FOLLOWED, followed);
    }
    return active == to
        ? new GrowingTopic(name, count, base, Stage.DONE, List.of())
        : new GrowingTopic(
            name,
            count,
            base,
            Stage.FRESH,
            List.of(GrowthRecord.hold(name, id, base.toString(), active, to)));
  }

  /** Returns all that is left as one growth. */
  GrowthRecord whole() {
    GrowthRecord first = growths.get(0);
    return GrowthRecord.hold(
        name, first.topicId(), first.base(), first.from(), growths.get(growths.size() - 1).to());
  }

  String summary() {
    if (stage == Stage.DONE) {
      return "Topic '" + name + "' has " + count + " partitions already.";
    }
    GrowthRecord growth = whole();
    return String.format(
        Locale.ROOT,
        "%s topic '%s' from %d to %d partitions, with base %s. About %.1f%% of its keys move.",
        growth.from() < count ? "Finish growing" : "Grow",
        name,
        growth.from(),
        growth.to(),
        base,
        100.0 * (growth.to() - growth.from()) / growth.to());
  }

  private static void requirePossible(String name, int count, Base base, int to) {
    if (to < count) {
      throw new Refusal(
          RefusalCode.IMPOSSIBLE_COUNT,
          "Topic '%s' has %d partitions, and Kafka cannot remove any.".formatted(name, count),
          "Ask for at least " + count + " in all.");
    }
    if (to > SlotRing.MAX_SLOTS) {
      throw new Refusal(
          RefusalCode.IMPOSSIBLE_COUNT,
          "Keystay places keys in at most " + SlotRing.MAX_SLOTS + " partitions.",
          "Ask for fewer.");
    }
    if (base.isDefault()) {
      throw new Refusal(
          RefusalCode.WRONG_BASE,
          "Under the base 'default', nearly every key of '" + name + "' would move.",
          "Adopt the topic first, which records its base.");
    }
    if (base.partitions() > count) {
      throw new Refusal(
          RefusalCode.WRONG_BASE,
          "Topic '%s' has %d partitions, so its base cannot be %s.".formatted(name, count, base),
          "Give the base that its producers have in keystay.base.partitions.",
          GrowthOption.BASE);
    }
  }
}
