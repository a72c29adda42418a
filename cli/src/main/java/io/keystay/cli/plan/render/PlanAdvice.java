package io.keystay.cli.plan.render;

import io.keystay.cli.audit.AuditAdvice;
import io.keystay.cli.plan.engine.Growth;
import io.keystay.cli.report.Advice;
import io.keystay.cli.report.Paragraph;
import io.keystay.kafka.Base;
import io.keystay.kafka.KeystayConfig;
import io.keystay.kafka.internal.audit.PlacementCheck;
import io.keystay.kafka.internal.audit.TopicAudit;
import io.keystay.kafka.internal.audit.TopicSample;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** How to carry out a plan, and the settings to add for bounded load. */
public record PlanAdvice(Advice strict, Map<String, String> bounded) {
  /** Returns the advice for a topic that was not looked at. */
  public static PlanAdvice of(Growth growth, String topic, String brokerOptions) {
    String text =
        growth.base().isNew()
            ? ("Base new is for a topic that only Keystay writes. If Kafka's default partitioner"
                    + " has written yours, plan with --base %d.")
                .formatted(growth.from())
            : "Base %s is for a topic that Kafka's default partitioner wrote on that many partitions."
                .formatted(growth.base());
    return of(growth, topic, Advice.adopt(text, topic, growth.base(), brokerOptions));
  }

  /** Returns the advice for a live topic, which never has a base that would move its keys. */
  public static PlanAdvice of(Growth growth, TopicAudit audit, String brokerOptions) {
    TopicSample sample = audit.sample();
    Base base = growth.base();
    Optional<Base> found = audit.adoptionBase();
    Advice ofAudit = AuditAdvice.of(audit, brokerOptions);
    if (found.equals(Optional.of(base))) {
      return of(growth, sample.topic(), ofAudit);
    }
    if (sample.recorded().base().isEmpty() && PlacementCheck.follows(sample, base)) {
      String text =
          "No sampled record rules out base %s, nor do they show it. Check that no producer has"
                  .formatted(base)
              + " written the topic in another way.";
      return of(growth, sample.topic(), Advice.adopt(text, sample.topic(), base, brokerOptions));
    }
    String mismatch =
        "Topic %s does not follow base %s, so the figures are for another topic with its keys."
                .formatted(sample.topic(), base)
            + found.map(" For this topic itself, plan with --base %s."::formatted).orElse("");
    return of(growth, sample.topic(), ofAudit.after(mismatch));
  }

  private static PlanAdvice of(Growth growth, String topic, Advice strict) {
    Map<String, String> bounded = new LinkedHashMap<>();
    if (strict.bases() != null) {
      bounded.put(KeystayConfig.BOUNDED_TOPICS_CONFIG, topic);
      bounded.put(KeystayConfig.LOAD_FACTOR_CONFIG, String.valueOf(growth.loadFactor()));
    }
    return new PlanAdvice(strict, bounded);
  }

  List<Paragraph> paragraphs() {
    List<Paragraph> paragraphs = new ArrayList<>(strict.paragraphs());
    if (!bounded.isEmpty()) {
      String text =
          "Then add partitions with 'keystay grow'. For bounded load, under which a key that spills"
              + " loses its order, add these settings:";
      paragraphs.add(Paragraph.of(text, bounded));
    }
    return paragraphs;
  }
}
