package io.keystay.cli.audit;

import io.keystay.cli.report.Advice;
import io.keystay.cli.report.Figure;
import io.keystay.kafka.Base;
import io.keystay.kafka.internal.audit.ClientHash;
import io.keystay.kafka.internal.audit.PlacementCheck;
import io.keystay.kafka.internal.audit.RecordedPlacement;
import io.keystay.kafka.internal.audit.TopicAudit;
import io.keystay.kafka.internal.audit.TopicSample;
import io.keystay.kafka.internal.audit.Writer;
import io.keystay.kafka.internal.client.ControlTopic;
import java.util.List;
import java.util.Map;

/** Puts an audit's conclusion into words. */
public final class AuditAdvice {
  private static final String NO_SETTINGS = "No settings adopt this topic without moving a key: ";
  private static final String START_AFRESH =
      "adopt a new topic with base new, and send the records to it through"
          + " Keystay's producers. A copy by MirrorMaker would keep their partitions.";
  private static final String AUDIT_AGAIN =
      "audit again once the newest %s are all theirs, or the others have expired."
          .formatted(Figure.count(TopicSample.DEFAULT_RECORDS, "record"));

  private AuditAdvice() {}

  /**
   * Returns how to adopt the topic without moving a key, or why that cannot be done.
   *
   * @param brokerOptions the options with which a command reaches the cluster
   */
  public static Advice of(TopicAudit audit, String brokerOptions) {
    TopicSample sample = audit.sample();
    RecordedPlacement recorded = sample.recorded();
    if (recorded.base().isPresent()) {
      Base base = recorded.base().get();
      return Advice.recorded(ofRecord(sample, base), Map.of(sample.topic(), base));
    }
    Advice advice =
        audit
            .adoptionBase()
            .map(base -> Advice.adopt(assurance(audit, base), sample.topic(), base, brokerOptions))
            .orElseGet(() -> Advice.none(NO_SETTINGS + obstacle(audit)));
    if (!recorded.readable()) {
      return advice.after(
          "You may not read %s, so any base that is recorded there was not seen, and it would win."
              .formatted(ControlTopic.NAME));
    }
    return recorded
        .namesakeBase()
        .map(
            ("Base %s is recorded for another topic of this name, which was deleted or is the"
                    + " source of this mirror. This one has to be adopted again.")
                ::formatted)
        .map(advice::after)
        .orElse(advice);
  }

  private static String ofRecord(TopicSample sample, Base base) {
    String text = "The topic is recorded with base " + base + ".";
    int active = sample.recorded().active();
    if (active < sample.partitions()) {
      text +=
          " Coordinated producers use its first %d partitions until 'keystay grow' has taken it to %d."
              .formatted(active, sample.partitions());
    }
    if (!PlacementCheck.follows(sample, base)) {
      return text
          + " Some sampled records do not follow that base, and the topic cannot grow while they"
          + " are among the newest. Correct the producer that wrote them.";
    }
    return sample.hasKeyFrom(active)
        ? text + " Some producer already uses the others, so moved keys may be out of order."
        : text;
  }

  private static String assurance(TopicAudit audit, Base base) {
    if (audit.findings().isEmpty()) {
      return ("No sampled record has a key, so nothing shows a base. Base %s places keys as Kafka's"
              + " default would. If producers already use Keystay here, give their base instead.")
          .formatted(base);
    }
    boolean stock = base.partitions() == audit.sample().partitions();
    if (!audit.isCertain()) {
      return ("Base %s moves no sampled key. Those keys leave other placements possible, so check"
              + " that the producers use %s.")
          .formatted(base, stock ? "Kafka's default partitioner" : "Keystay with this base");
    }
    return stock
        ? "Base " + base + " adopts the topic without moving a key."
        : "Keystay already writes this topic, with base " + base + ".";
  }

  private static String obstacle(TopicAudit audit) {
    TopicSample sample = audit.sample();
    List<Writer> writers = audit.findings().stream().map(TopicAudit.Finding::writer).toList();
    if (writers.isEmpty() && !sample.hasKeyFrom(1)) {
      return "every sampled key is in partition 0. Its producers choose that partition themselves,"
          + " or have not written since the topic had only one. Audit again once they have.";
    }
    if (writers.isEmpty()) {
      return "no known placement fits it. Its producers choose partitions themselves, or hash"
          + " something other than the key's bytes. If Kafka Streams writes windowed results to it, start the"
          + " application with KeystayStreams, and audit again once it has written some. Otherwise, "
          + START_AFRESH;
    }
    if (writers.stream().allMatch(writer -> usesForeignHash(writer, writers.get(0)))) {
      return "it was written by %s, and Keystay can only take over from Kafka's default (murmur2). To use Keystay, %s"
          .formatted(((Writer.Modulo) writers.get(0)).hash().description(), START_AFRESH);
    }
    if (writers.size() > 1) {
      return "it holds a mix of placements, which disagree on where keys belong. Bring every"
          + " producer to one placement, and "
          + AUDIT_AGAIN;
    }
    if (audit.unexplained() > 0 && !sample.isBounded()) {
      return ("%s explains all but %s. If bounded load spilled those, keep the producers' settings"
              + " and add Keystay's interceptor, which marks the topic as bounded, then audit"
              + " again. If not, some producer chooses partitions itself: correct it, and %s")
          .formatted(
              writers.get(0), Figure.count(audit.unexplained(), "sampled record"), AUDIT_AGAIN);
    }
    return ("it has grown to %d partitions since %s wrote the sample. If its producers use"
            + " Keystay, adopt it with their base. If not, base %1$d matches them, and most keys"
            + " move at their next record with or without it.")
        .formatted(sample.partitions(), writers.get(0));
  }

  private static boolean usesForeignHash(Writer writer, Writer first) {
    return writer instanceof Writer.Modulo modulo
        && first instanceof Writer.Modulo other
        && modulo.hash() == other.hash()
        && modulo.hash() != ClientHash.MURMUR2;
  }
}
