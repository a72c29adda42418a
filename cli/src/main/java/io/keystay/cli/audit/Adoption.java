package io.keystay.cli.audit;

import io.keystay.cli.report.Advice;
import io.keystay.cli.report.Figure;
import io.keystay.kafka.Base;
import io.keystay.kafka.internal.audit.ClientHash;
import io.keystay.kafka.internal.audit.TopicAudit;
import io.keystay.kafka.internal.audit.TopicSample;
import io.keystay.kafka.internal.audit.Writer;
import java.util.List;

/** Puts an audit's conclusion into words. */
public final class Adoption {
  private static final String NO_SETTINGS = "No settings adopt this topic without moving a key: ";
  private static final String START_AFRESH = "copy the records to a new topic with base new.";

  /** The chance of a fit by luck above which the user is told to check the producers. */
  private static final double LUCK = 1e-4;

  private Adoption() {}

  /** Returns the settings that adopt the topic without moving a key, or why there are none. */
  public static Advice advise(TopicAudit audit) {
    return audit
        .adoptionBase()
        .map(base -> Advice.useBase(audit.sample().topic(), base, assurance(audit, base)))
        .orElseGet(() -> Advice.none(NO_SETTINGS + obstacle(audit)));
  }

  private static String assurance(TopicAudit audit, Base base) {
    if (audit.findings().isEmpty()) {
      return "No sampled record has a key. These settings place keys as Kafka's default would:";
    }
    boolean stock = base.partitions() == audit.sample().partitions();
    if (!audit.alternatives().isEmpty() || couldBeLuck(audit)) {
      return "These settings move no sampled key. Those keys leave other placements possible, so"
          + " first check that the producers use "
          + (stock ? "Kafka's default partitioner:" : "Keystay with this base:");
    }
    return stock
        ? "These settings adopt the topic without moving a key:"
        : "Keystay already writes this topic. Every producer needs these settings:";
  }

  /** Partition 0 proves little, as every key was there if the topic began with one. */
  private static boolean couldBeLuck(TopicAudit audit) {
    long telling = audit.keys().stream().filter(key -> !isOnlyInPartitionZero(key)).count();
    return Math.pow(audit.sample().partitions(), (double) -telling) > LUCK;
  }

  private static boolean isOnlyInPartitionZero(TopicAudit.Key key) {
    return key.partitions().equals(List.of(0));
  }

  private static String obstacle(TopicAudit audit) {
    TopicSample sample = audit.sample();
    List<Writer> writers = audit.findings().stream().map(TopicAudit.Finding::writer).toList();
    if (writers.isEmpty() && audit.keys().stream().allMatch(Adoption::isOnlyInPartitionZero)) {
      return "every sampled key is in partition 0. Its producers choose that partition themselves,"
          + " or have not written since the topic had only one. Audit again once they have.";
    }
    if (writers.isEmpty()) {
      return "no known placement fits it. Its producers choose partitions themselves, or hash"
          + " something other than the key's bytes. To use Keystay, "
          + START_AFRESH;
    }
    if (writers.stream().allMatch(writer -> usesForeignHash(writer, writers.get(0)))) {
      return ("it was written by %s, and Keystay can only take over from Kafka's default"
              + " (murmur2). To use Keystay, %s")
          .formatted(((Writer.Modulo) writers.get(0)).hash().description(), START_AFRESH);
    }
    if (writers.size() > 1) {
      return "it holds a mix of placements, which disagree on where keys belong. Bring every"
          + " producer to one placement, and audit again once the sample holds only its records.";
    }
    if (audit.unexplained() > 0) {
      return ("%s explains all but %s. Those were spilled by bounded load, or come from a producer"
              + " that chooses partitions itself. If the topic is bounded, keep its settings.")
          .formatted(writers.get(0), Figure.count(audit.unexplained(), "sampled record"));
    }
    return ("it has grown to %d partitions since %s wrote the sample. If its producers use"
            + " Keystay, keep their base. If not, base %1$d matches them, and most keys move at"
            + " their next record with or without it.")
        .formatted(sample.partitions(), writers.get(0));
  }

  private static boolean usesForeignHash(Writer writer, Writer first) {
    return writer instanceof Writer.Modulo modulo
        && first instanceof Writer.Modulo other
        && modulo.hash() == other.hash()
        && modulo.hash() != ClientHash.MURMUR2;
  }
}
