package io.keystay.cli.plan;

import io.keystay.cli.audit.Adoption;
import io.keystay.cli.report.Advice;
import io.keystay.kafka.Base;
import io.keystay.kafka.KeystayConfig;
import io.keystay.kafka.Placement;
import io.keystay.kafka.internal.audit.PlacementCheck;
import io.keystay.kafka.internal.audit.TopicAudit;
import io.keystay.kafka.internal.audit.TopicSample;
import io.keystay.kafka.internal.audit.Writer;
import java.util.LinkedHashMap;
import java.util.Map;

/** The settings that carry out a plan, and those to add for bounded load. */
record PlanAdvice(Advice strict, Advice bounded) {
  private static final String APPLY =
      "Give every producer these settings, then add partitions with 'keystay grow':";

  /** Returns the advice for a topic that was not looked at. */
  static PlanAdvice of(Growth growth, String topic) {
    String caution =
        "Base new is for a topic that only Keystay writes. If Kafka's default partitioner has"
            + " written yours, plan with --base %d. ".formatted(growth.from());
    return withBase(growth, topic, growth.base(), (growth.base().isNew() ? caution : "") + APPLY);
  }

  /** Returns the advice for a live topic, which never has a base that would move its keys. */
  static PlanAdvice of(Growth growth, TopicSample sample) {
    Base base = growth.base();
    TopicAudit audit = TopicAudit.of(sample);
    if (follows(audit, base)) {
      return withBase(growth, sample.topic(), base, APPLY);
    }
    String mismatch =
        "Topic %s does not follow base %s, so the figures are for another topic with its keys. "
            .formatted(sample.topic(), base);
    Base found = audit.adoptionBase().orElse(null);
    if (found == null) {
      return new PlanAdvice(Advice.none(mismatch + Adoption.advise(audit).text()), Advice.none(""));
    }
    String instead = "For this topic itself, plan with --base " + found + ". ";
    return withBase(growth, sample.topic(), found, mismatch + instead + APPLY);
  }

  /**
   * A few keys can pass by luck for records that Keystay placed at an earlier count. That does not
   * outweigh a client whose hash puts them where they are at the present count.
   */
  private static boolean follows(TopicAudit audit, Base base) {
    int partitions = audit.sample().partitions();
    if (base.partitions() > partitions) {
      return false;
    }
    var check = PlacementCheck.of(audit.sample(), Placement.of(base, partitions));
    boolean hashedByClient =
        audit.findings().stream()
            .anyMatch(f -> f.writer() instanceof Writer.Modulo m && m.partitions() == partitions);
    return check.follows()
        && (check.earlier() == 0 || base.partitions() == partitions || !hashedByClient);
  }

  private static PlanAdvice withBase(Growth growth, String topic, Base base, String text) {
    Map<String, String> bounded = new LinkedHashMap<>();
    bounded.put(KeystayConfig.BOUNDED_TOPICS_CONFIG, topic);
    bounded.put(KeystayConfig.LOAD_FACTOR_CONFIG, String.valueOf(growth.loadFactor()));
    return new PlanAdvice(
        Advice.useBase(topic, base, text),
        new Advice("For bounded load add these. A key that spills loses its order:", bounded));
  }

  boolean hasSettings() {
    return !strict.settings().isEmpty();
  }
}
