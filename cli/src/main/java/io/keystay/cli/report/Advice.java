package io.keystay.cli.report;

import static java.util.stream.Collectors.joining;
import static org.apache.kafka.clients.producer.ProducerConfig.INTERCEPTOR_CLASSES_CONFIG;
import static org.apache.kafka.clients.producer.ProducerConfig.PARTITIONER_CLASS_CONFIG;

import io.keystay.kafka.Base;
import io.keystay.kafka.KeystayConfig;
import io.keystay.kafka.KeystayInterceptor;
import io.keystay.kafka.KeystayPartitioner;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How to put a topic on Keystay, or why that cannot be done.
 *
 * @param command the command that records the base, unless there is none or it is recorded
 * @param bases the value of {@code keystay.base.partitions}, which leaves other topics as they are
 */
public record Advice(String text, @Nullable String command, @Nullable String bases) {
  public static Advice none(String reason) {
    return new Advice(reason, null, null);
  }

  /** Returns advice that starts with {@code adopt}, given the options that reach the cluster. */
  public static Advice adopt(String text, String topic, Base base, String brokerOptions) {
    String command = "keystay adopt %s --topic %s --base %s".formatted(brokerOptions, topic, base);
    return new Advice(text, command, recorded(text, Map.of(topic, base)).bases);
  }

  public static Advice recorded(String text, Map<String, Base> topics) {
    String entries =
        topics.entrySet().stream().map(t -> t.getKey() + ":" + t.getValue()).collect(joining(","));
    return new Advice(text, null, entries + ",*:" + Base.DEFAULT);
  }

  public Advice after(String sentences) {
    return new Advice(sentences + " " + text, command, bases);
  }

  /** Returns settings that place keys rightly whether or not the base has been recorded. */
  public Map<String, String> settings() {
    if (bases == null) {
      return Map.of();
    }
    Map<String, String> settings = coordinatedProducer();
    settings.put(KeystayConfig.BASE_PARTITIONS_CONFIG, bases);
    return settings;
  }

  public List<Paragraph> paragraphs() {
    List<Paragraph> paragraphs = new ArrayList<>();
    paragraphs.add(
        command == null
            ? Paragraph.of(text)
            : new Paragraph(text + " First record the base:", List.of(command)));
    if (bases != null) {
      String intro =
          ("A producer that has only the partitioner needs %s=%s merged with any entries that it"
                  + " has. Give every other producer these two settings:")
              .formatted(KeystayConfig.BASE_PARTITIONS_CONFIG, bases);
      paragraphs.add(Paragraph.of(intro, coordinatedProducer()));
    }
    return paragraphs;
  }

  @Override
  public String toString() {
    return paragraphs().stream().map(Paragraph::toString).collect(joining("\n"));
  }

  private static Map<String, String> coordinatedProducer() {
    Map<String, String> settings = new LinkedHashMap<>();
    settings.put(PARTITIONER_CLASS_CONFIG, KeystayPartitioner.class.getName());
    settings.put(INTERCEPTOR_CLASSES_CONFIG, KeystayInterceptor.class.getName());
    return settings;
  }
}
