package io.keystay.cli.audit;

import static java.time.temporal.ChronoUnit.SECONDS;
import static java.util.stream.Collectors.joining;

import io.keystay.cli.report.Advice;
import io.keystay.cli.report.Figure;
import io.keystay.cli.report.Json;
import io.keystay.cli.report.Paragraph;
import io.keystay.cli.report.Table;
import io.keystay.kafka.internal.audit.TopicAudit;
import io.keystay.kafka.internal.audit.TopicAudit.Finding;
import io.keystay.kafka.internal.audit.TopicSample;
import io.keystay.kafka.internal.audit.Writer;
import io.keystay.kafka.internal.text.Printable;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** An audit, for a person or for a program. */
final class AuditReport {
  private static final int KEYS_SHOWN = 10;
  private static final int PARTITIONS_SHOWN = 6;

  private final TopicAudit audit;
  private final TopicSample sample;
  private final Advice advice;
  private final boolean partial;
  private final long keyed;
  private final List<Finding> findings;
  private final List<TopicAudit.Key> keys;
  private final List<TopicAudit.Key> scattered;
  private final double[] load;

  AuditReport(TopicAudit audit, String brokerOptions) {
    this.advice = AuditAdvice.of(audit, brokerOptions);
    this.audit = audit;
    this.sample = audit.sample();
    this.partial = !sample.isWholeTopic();
    this.keyed = sample.records() - sample.keylessRecords();
    this.findings = audit.findings();
    this.keys = audit.keys();
    this.scattered = keys.stream().filter(key -> key.partitions().size() > 1).toList();
    double[] records = Arrays.copyOf(sample.load(), sample.partitionsInUse());
    double total = Math.max(1, Arrays.stream(records).sum());
    this.load = Arrays.stream(records).map(count -> count / total).toArray();
  }

  String text() {
    var text = new StringBuilder(Paragraph.of(summary()).toString());
    if (keyed > 0) {
      text.append("\nWritten by").append(isMix() ? " a mix of placements\n" : "\n");
      text.append(writers());
      text.append(sample.stampedRecords() == 0 ? "" : "\n" + Paragraph.of(stamps()));
      text.append("\nKeys in several partitions: ")
          .append(scattered.isEmpty() ? "none" : Figure.exact(scattered.size()).count())
          .append(partial ? " in the sample\n" : "\n")
          .append(scattered.isEmpty() ? "" : table(scattered));
      text.append("\nHottest keys\n").append(table(keys));
    }
    if (sample.records() > 0) {
      text.append("\nSkew: the fullest partition holds ")
          .append(Figure.peakOverMean(load, partial).ratio())
          .append(" times the mean\n")
          .append(
              new Table("partition", "records", "")
                  .partitionRows(
                      load.length, p -> load[p], p -> new Object[] {p, share(load[p]), ""}));
    }
    return text.append('\n').append(advice).toString();
  }

  String json() {
    return new Json()
        .put("topic", sample.topic())
        .put("partitions", sample.partitions())
        .put("activePartitions", sample.recorded().active())
        .put("sampled", partial)
        .put("records", keyed)
        .put("keylessRecords", sample.keylessRecords())
        .put("stampedRecords", sample.stampedRecords())
        .put("bounded", sample.isBounded())
        .put("distinctKeys", keys.size())
        .put("placement", verdict())
        .objects("writers", findings, AuditReport::putFinding)
        .objects("alsoFits", audit.alternatives(), AuditReport::putWriter)
        .put("unexplainedRecords", audit.unexplained())
        .put("keysInSeveralPartitions", scattered.size())
        .objects("hottestInSeveralPartitions", first(scattered), this::putKey)
        .objects("hottest", first(keys), this::putKey)
        .put("peakOverMean", Figure.peakOverMean(load, partial))
        .put("load", load, partial)
        .put("base", audit.adoptionBase().map(Object::toString).orElse(null))
        .put("recorded", sample.recorded().base().isPresent())
        .put("advice", advice.text())
        .put("command", advice.command())
        .put("settings", advice.settings())
        .putEstimates()
        .finish();
  }

  private String summary() {
    return "Topic %s has %s. Read %s%s, with %s%s.%s"
        .formatted(
            sample.topic(),
            Figure.count(sample.partitions(), "partition"),
            partial ? "its newest " : "all of it: ",
            Figure.count(sample.records(), "record"),
            Figure.count(keys.size(), "distinct key"),
            keyed == sample.records()
                ? ""
                : " and " + Figure.count(sample.keylessRecords(), "keyless record"),
            partial ? " A ~ marks an estimate for the whole topic." : "");
  }

  private String stamps() {
    return "Coordinated producers stamped %s of the records with a key.%s"
        .formatted(
            share((double) sample.stampedRecords() / keyed),
            sample.isBounded()
                ? " They say that the topic is bounded, so its keys may spill."
                : "");
  }

  private boolean isMix() {
    return findings.size() + (audit.unexplained() > 0 ? 1 : 0) > 1;
  }

  private String verdict() {
    if (findings.isEmpty()) {
      return keyed == 0 ? "none" : "unknown";
    }
    return isMix() ? "mix" : id(findings.get(0).writer());
  }

  private String writers() {
    var table = new Table("records", "newest", "placement");
    for (Finding finding : findings) {
      String share = share((double) finding.records() / keyed);
      table.row(share, finding.newest().truncatedTo(SECONDS), finding.writer());
    }
    if (audit.unexplained() > 0) {
      table.row(share((double) audit.unexplained() / keyed), "", "no known placement");
    }
    audit.alternatives().forEach(writer -> table.row("or", "", writer));
    return table.toString();
  }

  private Table table(List<TopicAudit.Key> keys) {
    var table = new Table("records", "partitions", "key");
    for (TopicAudit.Key key : first(keys)) {
      int more = key.partitions().size() - PARTITIONS_SHOWN;
      String partitions =
          key.partitions().stream()
              .limit(PARTITIONS_SHOWN)
              .map(Object::toString)
              .collect(joining(",", "", more > 0 ? " +" + more : ""));
      table.row(share(key.share()), partitions, Printable.key(key.bytes()));
    }
    return table;
  }

  private String share(double fraction) {
    return new Figure(fraction, partial).percent();
  }

  private void putKey(Json json, TopicAudit.Key key) {
    json.putKey(key.bytes()).put("share", key.share(), partial).put("partitions", key.partitions());
  }

  private static void putFinding(Json json, Finding finding) {
    putWriter(json, finding.writer());
    json.put("records", finding.records()).put("newest", finding.newest().toString());
  }

  private static void putWriter(Json json, Writer writer) {
    json.put("placement", id(writer));
    if (writer instanceof Writer.Modulo modulo) {
      json.put("partitions", modulo.partitions());
    } else if (writer instanceof Writer.Keystay keystay) {
      json.put("base", keystay.base().toString());
    }
  }

  private static String id(Writer writer) {
    return writer instanceof Writer.Modulo modulo
        ? modulo.hash().name().toLowerCase(Locale.ROOT)
        : "keystay";
  }

  private static List<TopicAudit.Key> first(List<TopicAudit.Key> keys) {
    return keys.subList(0, Math.min(KEYS_SHOWN, keys.size()));
  }
}
