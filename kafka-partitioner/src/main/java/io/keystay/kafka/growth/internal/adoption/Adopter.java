package io.keystay.kafka.growth.internal.adoption;

import io.keystay.kafka.Base;
import io.keystay.kafka.Placement;
import io.keystay.kafka.growth.internal.plan.Refusal;
import io.keystay.kafka.growth.internal.topic.TopicChecks;
import io.keystay.kafka.growth.plan.GrowthOption;
import io.keystay.kafka.growth.plan.RefusalCode;
import io.keystay.kafka.internal.audit.PlacementCheck;
import io.keystay.kafka.internal.audit.TopicAudit;
import io.keystay.kafka.internal.audit.TopicSample;
import io.keystay.kafka.internal.client.Connection;
import io.keystay.kafka.internal.client.ControlTopic;
import io.keystay.kafka.internal.client.ControlWriter;
import io.keystay.kafka.internal.control.ControlState;
import io.keystay.kafka.internal.control.TopicHistory;
import io.keystay.kafka.internal.control.TopicRecord;
import io.keystay.ring.SlotRing;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.errors.AuthorizationException;

/** Records the bases of some topics, once every one of them has passed its checks. */
public final class Adopter {
  /**
   * A topic that has passed.
   *
   * @param isNew false if the control topic has this adoption already
   */
  public record Checked(TopicRecord record, int partitions, boolean isNew) {}

  private final Connection kafka;
  private final Map<String, ?> clientConfig;
  private final Optional<Base> given;

  public Adopter(Connection kafka, Map<String, ?> clientConfig, Optional<Base> given) {
    this.kafka = kafka;
    this.clientConfig = clientConfig;
    this.given = given;
  }

  public List<Checked> adopt(List<String> topics) {
    try {
      ControlState control = ControlTopic.read(kafka);
      List<Checked> checked = topics.stream().map(topic -> check(control, topic)).toList();
      if (checked.stream().anyMatch(Checked::isNew)) {
        try (var writer = new ControlWriter(kafka)) {
          checked.stream()
              .filter(Checked::isNew)
              .forEach(topic -> writer.put(topic.record().toControlRecord()));
        }
      }
      return checked;
    } catch (AuthorizationException e) {
      var refusal =
          new Refusal(
              RefusalCode.NOT_PERMITTED,
              "The cluster denies a request: " + e.getMessage(),
              "Adoption needs the permission Read on the topic, and Read, Write, DescribeConfigs"
                  + " and at first Create on %s.".formatted(ControlTopic.NAME));
      refusal.initCause(e);
      throw refusal;
    }
  }

  private Checked check(ControlState control, String name) {
    TopicDescription topic = describe(name);
    int count = topic.partitions().size();
    TopicHistory history = TopicHistory.of(control, topic);
    TopicSample sample = TopicSample.read(clientConfig, name);
    Base base = given.orElseGet(() -> evidentBase(sample));
    TopicChecks.requireSameBase(name, history, count, base);
    int active =
        history.base(count).isPresent()
            ? history.activeCount(count)
            : firstActiveCount(sample, base, TopicHistory.ofNamesakes(control, topic));
    requirePossible(sample, base, active);
    var check = PlacementCheck.of(sample, Placement.of(base, active));
    if (!check.follows()) {
      throw new Refusal(
          RefusalCode.WRONG_BASE,
          check.problem(),
          "Every producer of the topic must follow the base that is given.",
          GrowthOption.BASE);
    }
    var record = new TopicRecord(name, TopicHistory.idOf(topic), base.toString(), active);
    return new Checked(record, count, history.adoption().isEmpty());
  }

  private TopicDescription describe(String name) {
    TopicDescription topic =
        kafka
            .topics()
            .describe(name)
            .orElseThrow(
                () ->
                    new Refusal(
                        RefusalCode.NO_SUCH_TOPIC,
                        "There is no topic '" + name + "'.",
                        "Create it first."));
    if (topic.isInternal() || name.equals(ControlTopic.NAME)) {
      throw new Refusal(
          RefusalCode.INTERNAL_TOPIC,
          "Topic '" + name + "' is internal to Kafka or Keystay.",
          "Leave it as it is.");
    }
    return topic;
  }

  private static Base evidentBase(TopicSample sample) {
    TopicAudit audit = TopicAudit.of(sample);
    Optional<Base> base = audit.adoptionBase();
    if (base.isEmpty()) {
      throw new Refusal(
          RefusalCode.WRONG_BASE,
          "No base places the keys of topic '%s' where they are.".formatted(sample.topic()),
          "Run 'keystay audit' to see what wrote them, and what to do.");
    }
    if (!audit.isCertain()) {
      throw new Refusal(
          RefusalCode.UNKNOWN_BASE,
          "Topic '%s' has too few keys or partitions to show its base.".formatted(sample.topic()),
          ("Give the base that its producers use if they have Keystay, %d if Kafka's default"
                  + " partitioner writes it, or new if it has never held data.")
              .formatted(sample.partitions()),
          GrowthOption.BASE);
    }
    return base.get();
  }

  /** A mirror has its source's unused partitions too, and keys would move if they came into use. */
  private static int firstActiveCount(TopicSample sample, Base base, TopicHistory namesake) {
    int count = sample.partitions();
    int atSource = namesake.activeCount(count);
    boolean isMirror =
        namesake.base(count).equals(Optional.of(base.toString()))
            && sample.hasKeyFrom(0)
            && !sample.hasKeyFrom(atSource);
    return isMirror ? Math.min(atSource, count) : count;
  }

  private static void requirePossible(TopicSample sample, Base base, int active) {
    String topic = sample.topic();
    if (base.isDefault()) {
      throw new Refusal(
          RefusalCode.WRONG_BASE,
          "The base default is not recorded: a topic that has no record stays on Kafka's placement.",
          "To adopt '%s' with no key moving, give its partition count.".formatted(topic),
          GrowthOption.BASE);
    }
    if (base.partitions() > sample.partitions()) {
      throw new Refusal(
          RefusalCode.WRONG_BASE,
          "Topic '%s' has %d partitions, so its base cannot be %s."
              .formatted(topic, sample.partitions(), base),
          "Give the count that it had when Keystay first wrote it, or else the present one.",
          GrowthOption.BASE);
    }
    if (active > SlotRing.MAX_SLOTS) {
      throw new Refusal(
          RefusalCode.IMPOSSIBLE_COUNT,
          "Keystay places keys in at most %d partitions.".formatted(SlotRing.MAX_SLOTS),
          "Leave '%s' on Kafka's placement.".formatted(topic));
    }
    if (sample.hasKeyFrom(active)) {
      throw new Refusal(
          RefusalCode.UNFINISHED_GROWTH,
          "Topic '%s' is recorded with %d partitions in use, but has keys in later ones."
              .formatted(topic, active),
          "Grow it to its %d partitions first.".formatted(sample.partitions()));
    }
  }
}
