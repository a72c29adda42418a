package io.keystay.cli.report;

import static java.util.stream.Collectors.joining;
import static org.apache.kafka.clients.producer.ProducerConfig.PARTITIONER_CLASS_CONFIG;

import io.keystay.kafka.Base;
import io.keystay.kafka.KeystayConfig;
import io.keystay.kafka.KeystayPartitioner;
import java.util.LinkedHashMap;
import java.util.Map;

/** Settings for a topic's producers and what to know about them, or why there are none. */
public record Advice(String text, Map<String, String> settings) {
  private static final String UP_TO_A_LINE = "(.{1,79}|\\S+)(?: |$)";

  public static Advice none(String reason) {
    return new Advice(reason, Map.of());
  }

  public static Advice useBase(String topic, Base base, String text) {
    Map<String, String> settings = new LinkedHashMap<>();
    settings.put(PARTITIONER_CLASS_CONFIG, KeystayPartitioner.class.getName());
    settings.put(KeystayConfig.BASE_PARTITIONS_CONFIG, topic + ":" + base);
    return new Advice(text, settings);
  }

  /** Breaks a paragraph into lines that fit a terminal. */
  public static String wrap(String paragraph) {
    return paragraph.replaceAll(UP_TO_A_LINE, "$1\n");
  }

  /** Returns the settings as the lines of a properties file. */
  public String properties() {
    return settings.entrySet().stream()
        .map(setting -> setting.getKey() + "=" + setting.getValue() + "\n")
        .collect(joining());
  }

  @Override
  public String toString() {
    return wrap(text) + (settings.isEmpty() ? "" : "\n" + properties().indent(2));
  }
}
